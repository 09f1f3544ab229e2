"""Turn a round's fetched pages into evidence for their links, and into yields for their groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Booleans, Floats, Integers
from thresher.models.links import shark, traps, tunnels
from thresher.models.links.clusters import SERIES, url_shape
from thresher.models.links.evidence import NAVIGATION_WEIGHT, NewLinks
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.outlinks import OUTLINK, Outlinks
from thresher.models.links.yields import Yields, link_group, page_tag
from thresher.models.web.urls import origin_of

# The first few links of a page are its closest subjects; this many in, a link counts half as early.
_EARLY_LINKS = 5


@dataclass(frozen=True)
class Visits:
    """The URLs that a round fetched, what each turned out to be worth, and where it links."""

    urls: UrlBatch
    relevance: Floats
    closeness: Floats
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

    def new_links(self, *, is_hub: Booleans, is_unknown: Booleans) -> NewLinks:
        """What each link says about its target. `is_unknown` marks the links to URLs never seen before."""
        links, sources, own = self.links, self.sources, self.urls.field
        degrees = np.bincount(sources, minlength=len(self.urls))
        position = np.arange(len(links)) - np.searchsorted(sources, sources)
        weight = np.where(links["navigation"], NAVIGATION_WEIGHT, 1.0)
        relevance, closeness = self.relevance[sources], self.closeness[sources]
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
            "inherited": shark.inherited(self.relevance, own("inherited"))[sources],
            "depth": shark.depth_left(self.relevance, own("depth"))[sources],
            "distance": tunnels.distance_below(self.relevance, own("distance"), is_hub)[sources],
            "hops": own("hops")[sources] + 1,
            "chain": self._chains(is_unknown),
        }
        return NewLinks(values, page_tag(self.urls.ids)[sources] * ~links["navigation"], links["block"])

    def yields(self, target_relevance: Floats, target_weight: Floats, *, extends_chain: Booleans) -> Yields:
        """What these visits add to the yields.

        Each visit counts for its clusters, and for the pages and blocks that led to it. Each page and block
        starts with its links that were fetched before: `target_relevance` is theirs, and NaN for the others.
        A page that everything links to says little about any one of them, so it counts for less.
        """
        lessons = np.flatnonzero(self.is_lesson)
        evidence, relevance = self.urls.evidence[lessons], self.relevance[lessons]
        cluster_counts = np.ones((len(lessons), SERIES + 1))
        # A real section ends in leaves, so only the pages that carry a chain on count toward its share.
        carries_on = np.bincount(self.sources[extends_chain], minlength=len(self.urls))[lessons] > 0
        cluster_counts[:, SERIES] = (evidence["chain"] >= traps.SUSPECT_CHAIN) & carries_on
        entries: list[tuple[NDArray[Any], ...]] = [
            (self.urls.clusters[lessons], relevance[:, None] * cluster_counts, cluster_counts)
        ]
        counts = (evidence["parents"] != 0) / np.sqrt(np.maximum(evidence["weight"], 1))[:, None]
        for groups in link_group(evidence["parents"]), link_group(evidence["parents"], evidence["blocks"]):
            entries.append((groups, relevance[:, None] * counts, counts))
        known = np.flatnonzero(~np.isnan(target_relevance) & ~self.links["navigation"] & ~self.is_revisit[self.sources])
        tags, counts = page_tag(self.urls.ids)[self.sources[known]], 1 / np.sqrt(np.maximum(target_weight[known], 1))
        for groups in link_group(tags), link_group(tags, self.links["block"][known]):
            entries.append((groups, target_relevance[known] * counts, counts))
        ids, totals, counts = (np.concatenate([entry[part].ravel() for entry in entries]) for part in range(3))
        return Yields.of(ids[counts > 0], totals[counts > 0], counts[counts > 0])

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
