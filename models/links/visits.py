"""Turn a round's fetched pages into evidence for their links, and into yields for their groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Booleans, Floats, Integers
from thresher.models.links import shark, traps, tunnels
from thresher.models.links.clusters import HOST, LEVELS, LISTING, LISTING_FEED, SERIES, listing_of, url_shape
from thresher.models.links.evidence import NAVIGATION_WEIGHT, NewLinks, parent_groups
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.outlinks import OUTLINK, Outlinks
from thresher.models.links.yields import Yields, link_group, page_tag
from thresher.models.parsing.document import Kind, Role
from thresher.models.web.urls import origin_of

# The first few links of a page are its closest subjects; this many in, a link counts half as early.
_EARLY_LINKS = 5
# On a listing with teasers, any other link is this much a part of the list.
_ASIDE = 0.25
PW = [2]
# An anchor has the first cosine with the topic by chance, and names it from the second.
_CHANCE_COSINE, _TELLING_COSINE = 0.2, 0.5


@dataclass(frozen=True, kw_only=True)
class Visits:
    """The URLs that a round fetched, what each turned out to be worth, and where it links."""

    urls: UrlBatch
    relevance: Floats  # What each was worth itself.
    topicality: Floats  # How far each is about the topic, even if it is a listing. This is what its links inherit.
    closeness: Floats
    naming: tuple[Floats, Floats]  # How far each is named after the topic: in terms, and under the prior.
    is_listing: Booleans  # Feeds and sitemaps too.
    speaks: Booleans  # It is in a language that the topic has words of.
    outlinks: Sequence[Outlinks]
    is_lesson: Booleans  # A page, or a failure to give one, seen for the first time.
    is_revisit: Booleans

    @cached_property
    def links(self) -> NDArray[np.void]:
        """All the links, page after page."""
        return np.frombuffer(b"".join(links.rows.tobytes() for links in self.outlinks), OUTLINK)

    @cached_property
    def sources(self) -> Integers:
        """For each link, the index of its page."""
        return np.repeat(np.arange(len(self.outlinks)), np.array([len(links.urls) for links in self.outlinks], int))

    @cached_property
    def link_urls(self) -> list[str]:
        """For each link, its URL."""
        return [url for links in self.outlinks for url in links.urls]

    @cached_property
    def link_anchors(self) -> list[str]:
        """For each link, its anchor."""
        return [anchor for links in self.outlinks for anchor in links.anchors]

    def new_links(self, *, is_hub: Booleans, is_unknown: Booleans) -> NewLinks:
        """What each link says about its target. `is_unknown` marks the links to URLs never seen before."""
        links, sources, own = self.links, self.sources, self.urls.field
        degrees = np.bincount(sources, minlength=len(self.urls))
        position = np.arange(len(links)) - np.searchsorted(sources, sources)
        weight = np.where(links["navigation"], NAVIGATION_WEIGHT, 1.0)
        relevance, closeness = self.topicality[sources], self.closeness[sources]
        is_chosen, continues = ~links["navigation"], self._continuations()
        fresh = np.bincount(sources, is_chosen & is_unknown, len(degrees)) / (np.bincount(sources, is_chosen, len(degrees)) + 1)
        _, block = np.unique(link_group(sources, links["block"]), return_inverse=True)
        values = {
            "links": np.ones(len(links)),
            "weight": weight,
            "relevance": weight * relevance,
            "closeness": weight * closeness,
            "context": weight * links["context"],
            "neighbours": weight * (np.bincount(block, links["anchor"]) / np.bincount(block))[block],
            "degree": weight * np.log(degrees[sources]),
            "best_relevance": weight * relevance,
            "best_closeness": closeness,
            "best_anchor": links["anchor"],
            "best_context": links["context"],
            "early": weight * relevance / (1 + position / _EARLY_LINKS),
            "published": links["published"],
            "inherited": shark.inherited(self.topicality, own("inherited"))[sources],
            "depth": shark.depth_left(self.topicality, own("depth"))[sources],
            "distance": tunnels.distance_below(self.topicality, own("distance"), is_hub)[sources],
            "hops": own("hops")[sources] + 1,
            "chain": self._chains(is_unknown),
            "in_text": links["role"] == Role.IN_TEXT,
            "entry": links["role"] == Role.ENTRY,
            "context_terms": links["context_terms"],
            "from_listing": weight * self.is_listing[sources],
            "continues": continues,
            "more_pages": continues * (np.bincount(sources, continues & (links["kind"] == Kind.PAGE)) > 0)[sources],
            "promise": (is_chosen | continues) * self._promise(is_unknown)[sources],
            "fresh": (is_chosen | continues) * fresh[sources],
            "in_language": links["in_language"],
            "other_language": links["other_language"],
            **self._listed(np.where(continues, 1, weight), continues),
        }
        return NewLinks(values, page_tag(self.urls.ids)[sources] * (is_chosen | continues), links["block"])

    def yields(
        self, target_relevance: Floats, target_weight: Floats, *, expected: Floats, is_unknown: Booleans, extends_chain: Booleans
    ) -> Yields:
        """What these visits add to the yields.

        Each visit counts for its clusters, and for the pages and blocks that led to it. Each page and block
        starts with its links that were fetched before: `target_relevance` is theirs, and NaN for the others.
        A page that everything links to says little about any one of them, so it counts for less.
        """
        is_feed = (self.urls.kinds != Kind.PAGE) & ~self.is_revisit
        lessons = np.flatnonzero(self.is_lesson | is_feed)
        evidence = self.urls.evidence[lessons]
        in_clusters = np.ones((len(lessons), LEVELS))
        in_clusters[:, LISTING] = self.is_listing[lessons]
        # A real section ends in leaves, so only the pages that carry a chain on count toward its share.
        carries_on = np.bincount(self.sources[extends_chain], minlength=len(self.urls))[lessons] > 0
        in_clusters[:, SERIES] = (evidence["chain"] >= traps.SUSPECT_CHAIN) & carries_on
        in_parents = (evidence["parents"] != 0) / np.sqrt(np.maximum(evidence["weight"], 1))[:, None]
        groups = np.hstack([self.urls.clusters[lessons], *parent_groups(evidence)])
        counts = np.hstack([in_clusters, in_parents, in_parents]) * ~is_feed[lessons, None]
        counts[:, LISTING_FEED] = is_feed[lessons]
        sources = Yields.of(self.urls.clusters[is_feed, HOST], listings=np.ones(is_feed.sum()), new_links=np.bincount(self.sources, is_unknown, len(self.urls))[is_feed])
        brought = {
            "total": self.relevance,
            "count": np.ones(len(self.urls)),
            "listings": self.is_listing,
            "speaks": self.speaks,
            "expected": np.nan_to_num(expected),
            "brought": self.relevance**PW[0] * ~np.isnan(expected),
            "seeds": self.urls.field("hops") == 0,
            "closeness": self.closeness,
            "new_links": np.bincount(self.sources, is_unknown, len(self.urls)),
            "promise": self._promise(is_unknown),
        }
        own = Yields.of(
            groups[counts > 0], **{name: (values[lessons, None] * counts)[counts > 0] for name, values in brought.items()}
        )
        known = np.flatnonzero(~np.isnan(target_relevance) & ~self.links["navigation"] & ~self.is_revisit[self.sources])
        tags, count = page_tag(self.urls.ids)[self.sources[known]], 1 / np.sqrt(np.maximum(target_weight[known], 1))
        return own + sources + Yields.of(
            np.append(link_group(tags), link_group(tags, self.links["block"][known])),
            total=np.tile(target_relevance[known] * count, 2),
            count=np.tile(count, 2),
        )

    def _promise(self, is_unknown: Booleans) -> Floats:
        """The log of how many of each page's new links name the topic."""
        telling = np.clip((self.links["anchor"] - _CHANCE_COSINE) / (_TELLING_COSINE - _CHANCE_COSINE), 0, 1)
        return np.log1p(np.bincount(self.sources, is_unknown * telling, len(self.urls)))

    def _continuations(self) -> Booleans:
        """Which links lead from a listing to another of its pages, or to its feed."""
        continues = np.zeros(len(self.links), bool)
        for page in np.flatnonzero(self.is_listing).tolist():
            own, start = listing_of(self.urls.rows[page].url), np.searchsorted(self.sources, page)
            urls = self.outlinks[page].urls
            continues[start : start + len(urls)] = [url.startswith(own) and listing_of(url) == own for url in urls]
        return continues

    def _listed(self, weight: Floats, continues: Booleans) -> dict[str, Floats]:
        """What each link inherits from a listing. A further page keeps the name of the page that it continues."""
        sources, own, is_entry = self.sources, self.urls.field, self.links["role"] == Role.ENTRY
        has_entries = np.bincount(sources, is_entry, len(self.urls)) > 0
        share = weight * self.is_listing[sources] * np.where(has_entries[sources] & ~is_entry & ~continues, _ASIDE, 1)
        return {
            name: share * np.maximum(value, own("continues") * own(name))[sources]
            for name, value in zip(
                ("listed_terms", "listed_wording", "listed_topicality"), (*self.naming, self.topicality), strict=True
            )
        }

    def _chains(self, is_unknown: Booleans) -> Floats:
        """The length of the suspect chain that each link continues, or zero."""
        sources, pages = self.sources, len(self.urls)
        origins = [origin_of(row.url) + "/" for row in self.urls.rows]
        is_local = np.array(
            [
                url.startswith(origin)
                for origin, links in zip(origins, self.outlinks, strict=True)
                for url in links.urls
            ],
            bool,
        )
        is_chosen = is_local & ~self.links["navigation"]
        # One known link, such as the way back, is let pass.
        new, known = (np.bincount(sources, is_chosen & side, pages) for side in (is_unknown, ~is_unknown))
        only_new = new >= traps.NEW_SHARE * (new + np.maximum(known - 1, 0))
        continues = is_local & only_new[sources]
        patterns = np.array([shape.pattern for shape in self.urls.shapes], np.int64)[sources]
        asked = np.flatnonzero(is_local & is_unknown & ~continues & (patterns != 0))
        continues[asked] = patterns[asked] == [url_shape(self.link_urls[link]).pattern for link in asked.tolist()]
        own = self.urls.field("chain")[sources]
        # A second link from within the same chain is no sign of a way out of it.
        return np.where(continues, own + 1, np.where(is_local & ~is_unknown, own, 0))
