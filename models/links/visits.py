"""A round's fetched pages, and their links, column by column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Booleans, Floats, Integers, sum_by
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.outlinks import OUTLINK, Outlinks


@dataclass(frozen=True, kw_only=True)
class Visits:
    """The URLs that a round fetched, what each turned out to be worth, and where it links."""

    urls: UrlBatch
    relevance: Floats  # What each was worth itself.
    topicality: Floats  # How far each is about the topic, even if it is a listing. This is what its links inherit.
    closeness: Floats
    naming: tuple[Floats, Floats]  # How far each is named after the topic: in terms, and under the prior.
    speaks: Booleans  # It is in a language that the topic has words of.
    is_listing: Booleans  # Feeds and sitemaps too.
    outlinks: Sequence[Outlinks]
    is_lesson: Booleans  # A page, or a failure to give one, seen for the first time.
    is_revisit: Booleans

    @property
    def certainty(self) -> Floats:
        """Relevance squared. Estimates are corrected toward it, so that passable pages do not hold a crawl."""
        return self.relevance**2

    @cached_property
    def is_new_seed(self) -> Booleans:
        """Which are seeds that answer for the first time, as a page, a feed or a sitemap."""
        is_seed = np.array([row.is_seed for row in self.urls.rows], bool)
        return np.asarray(is_seed & (self.is_lesson | (self.is_listing & ~self.is_revisit)))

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

    def count_links(self, values: Floats | Booleans) -> Floats:
        """For each page, the sum of a value over its links."""
        return sum_by(self.sources, values, len(self.urls))
