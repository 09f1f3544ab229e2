"""Turn a round's visits into yields for their groups."""

import numpy as np

from thresher.models.arrays import Booleans, Floats
from thresher.models.links import traps
from thresher.models.links.clusters import HOST, LEVELS, LISTING, LISTING_FEED, SERIES
from thresher.models.links.evidence import parent_groups
from thresher.models.links.visits import Visits
from thresher.models.links.yields import Yields, link_group, page_tag
from thresher.models.parsing.document import Kind

# An anchor has the first cosine with the topic by chance, and names it from the second.
_CHANCE_COSINE, _TELLING_COSINE = 0.2, 0.5


def yields_of_pages(visits: Visits, expected: Floats, *, is_unknown: Booleans, extends_chain: Booleans) -> Yields:
    """Each page counts for its clusters, and for the pages and blocks that led to it.

    `expected` is the chance that the link model gave each, or NaN. A page that everything links to says little about
    any one of its parents, so it counts for less there.
    """
    evidence = visits.urls.evidence
    in_clusters = np.ones((len(evidence), LEVELS))
    in_clusters[:, LISTING], in_clusters[:, LISTING_FEED] = visits.is_listing, 0
    # A real section ends in leaves, so only the pages that carry a chain on count toward its share.
    in_clusters[:, SERIES] = (evidence["chain"] >= traps.SUSPECT_CHAIN) & (visits.count_links(extends_chain) > 0)
    in_parents = (evidence["parents"] != 0) / np.sqrt(np.maximum(evidence["weight"], 1))[:, None]
    groups = np.hstack([visits.urls.clusters, *parent_groups(evidence)])
    counts = np.hstack([in_clusters, in_parents, in_parents]) * visits.is_lesson[:, None]
    telling = np.clip((visits.links["anchor"] - _CHANCE_COSINE) / (_TELLING_COSINE - _CHANCE_COSINE), 0, 1)
    brought = {
        "total": visits.relevance,
        "count": np.ones(len(evidence)),
        "listings": visits.is_listing,
        "closeness": visits.closeness,
        "speaks": visits.speaks,
        "new_links": visits.count_links(is_unknown),
        "promise": np.log1p(visits.count_links(is_unknown * telling)),
        "expected": np.nan_to_num(expected),
        "brought": visits.certainty * ~np.isnan(expected),
    }
    return Yields.of(groups[counts > 0], **{name: (own[:, None] * counts)[counts > 0] for name, own in brought.items()})


def yields_of_seeds(visits: Visits) -> Yields:
    """Note the hosts that have a seed."""
    hosts = visits.urls.clusters[visits.is_new_seed, HOST]
    return Yields.of(hosts, seeds=np.ones(len(hosts)))


def yields_of_feeds(visits: Visits, *, is_unknown: Booleans) -> Yields:
    """A feed or a sitemap is no harvest and no waste. It counts only as read, and for what it made known."""
    feeds = np.flatnonzero((visits.urls.kinds != Kind.PAGE) & ~visits.is_revisit)
    clusters, ones = visits.urls.clusters[feeds], np.ones(len(feeds))
    of_hosts = Yields.of(clusters[:, HOST], listings=ones, new_links=visits.count_links(is_unknown)[feeds])
    return of_hosts + Yields.of(clusters[:, LISTING_FEED], count=ones)


def yields_of_known_links(visits: Visits, target_relevance: Floats, target_weight: Floats) -> Yields:
    """Each page and block starts with its links that were fetched before. `target_relevance` is NaN for the others."""
    links, sources = visits.links, visits.sources
    known = np.flatnonzero(~np.isnan(target_relevance) & ~links["navigation"] & ~visits.is_revisit[sources])
    tags, count = page_tag(visits.urls.ids)[sources[known]], 1 / np.sqrt(np.maximum(target_weight[known], 1))
    return Yields.of(
        np.append(link_group(tags), link_group(tags, links["block"][known])),
        total=np.tile(target_relevance[known] * count, 2),
        count=np.tile(count, 2),
    )
