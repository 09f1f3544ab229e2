"""Turn a round's visits into evidence for their links."""

import numpy as np

from thresher.models.arrays import Booleans, Floats
from thresher.models.links import shark, traps, tunnels
from thresher.models.links.clusters import url_shape
from thresher.models.links.evidence import NAVIGATION_WEIGHT, NewLinks
from thresher.models.links.listings import continuations, listing_evidence
from thresher.models.links.visits import Visits
from thresher.models.links.yields import page_tag
from thresher.models.web.urls import origin_of


def new_links(visits: Visits, *, is_hub: Booleans, is_unknown: Booleans) -> NewLinks:
    """What each link says about its target. `is_unknown` marks the links to URLs never seen before."""
    links, sources, own, topicality = visits.links, visits.sources, visits.urls.field, visits.topicality
    is_chosen, continues = ~links["navigation"], continuations(visits)
    weight = np.where(is_chosen, 1.0, NAVIGATION_WEIGHT)
    fresh = visits.count_links(is_chosen & is_unknown) / (visits.count_links(is_chosen) + 1)
    values = {
        "weight": weight,
        "relevance": weight * topicality[sources],
        "context": weight * links["context"],
        "degree": weight * np.log(np.bincount(sources)[sources]),
        "best_closeness": visits.closeness[sources],
        "best_anchor": links["anchor"],
        "best_context": links["context"],
        "published": links["published"],
        "inherited": shark.inherited(topicality, own("inherited"))[sources],
        "depth": shark.depth_left(topicality, own("depth"))[sources],
        "distance": tunnels.distance_below(topicality, own("distance"), is_hub)[sources],
        "hops": own("hops")[sources] + 1,
        "chain": _chains(visits, is_unknown),
        "fresh": (is_chosen | continues) * fresh[sources],
        "in_language": links["in_language"],
        "other_language": links["other_language"],
        **listing_evidence(visits, continues),
    }
    return NewLinks(values, page_tag(visits.urls.ids)[sources] * (is_chosen | continues), links["block"])


def _chains(visits: Visits, is_unknown: Booleans) -> Floats:
    """The length of the suspect chain that each link continues, or zero."""
    sources, origins = visits.sources, [origin_of(row.url) + "/" for row in visits.urls.rows]
    is_local = np.array(
        [url.startswith(origin) for origin, links in zip(origins, visits.outlinks, strict=True) for url in links.urls],
        bool,
    )
    is_chosen = is_local & ~visits.links["navigation"]
    # One known link, such as the way back, is let pass.
    new, known = (visits.count_links(is_chosen & side) for side in (is_unknown, ~is_unknown))
    only_new = new >= traps.NEW_SHARE * (new + np.maximum(known - 1, 0))
    continues = is_local & only_new[sources]
    patterns = np.array([shape.pattern for shape in visits.urls.shapes], np.int64)[sources]
    asked = np.flatnonzero(is_local & is_unknown & ~continues & (patterns != 0))
    continues[asked] = patterns[asked] == [url_shape(visits.link_urls[link]).pattern for link in asked.tolist()]
    own = visits.urls.field("chain")[sources]
    # A second link from within the same chain is no sign of a way out of it.
    chains = np.where(continues, own + 1, np.where(is_local & ~is_unknown, own, 0))
    # A listing's pages may have no end, but each of its entries is one.
    is_entry = visits.links["is_entry"] & visits.is_listing[sources]
    return np.where(is_entry, np.minimum(chains, traps.SUSPECT_CHAIN - 1), chains)
