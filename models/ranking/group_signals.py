"""How the other links of a link's groups have done: those of its clusters, its parents and its DOM blocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, Integers, floats
from thresher.models.links.clusters import HOST, LISTING, LISTING_FEED, NESTED, TEMPLATE, TOP_FOLDER
from thresher.models.links.evidence import parent_groups
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.yields import GroupSums, Yields

# How many pages of its parent cluster's yield a cluster starts with.
_CLUSTER_PRIOR = 2.0


def groups_of(urls: UrlBatch) -> Integers:
    """The groups whose yields the signals of these URLs need."""
    return np.unique(np.hstack([urls.clusters, *parent_groups(urls.evidence)]))


@dataclass(frozen=True)
class GroupSignals:
    """Each has one value for each link. A mean starts from a round guess, which a page or two outweigh."""

    urls: UrlBatch
    yields: Yields
    mean_relevance: float  # Of the whole crawl.

    @cached_property
    def clusters(self) -> list[GroupSums]:
        """The sums of each link's cluster at each level."""
        return [self.yields.at(level) for level in self.urls.clusters.T]

    @property
    def hub_yield(self) -> Floats:
        """The yield of the other links on the same pages."""
        return self._over_parents(self._hub_yields)

    @property
    def block_yield(self) -> Floats:
        """The yield of the other links in the same DOM blocks."""
        return self._over_parents(self._block_yields)

    @property
    def best_block_yield(self) -> Floats:
        """The yield of its best block."""
        return floats((self._block_yields * (self.urls.evidence["parents"] != 0)).max(axis=1))

    @property
    def block_tried(self) -> Floats:
        """The log of how many links of those blocks were fetched."""
        return self._over_parents(np.log1p(self._blocks["count"]))

    @property
    def block_listings(self) -> Floats:
        """The share of them that were listings."""
        return self._over_parents(self._blocks.mean("listings", 0, 1))

    @cached_property
    def cluster_yield(self) -> Floats:
        """The yield of its narrowest cluster, smoothed toward each wider one in turn."""
        estimate = np.full(len(self.urls), self.mean_relevance)
        for level in NESTED:
            estimate = self.clusters[level].mean("total", estimate, _CLUSTER_PRIOR)
        return estimate

    @property
    def surprise(self) -> Floats:
        """What its folder has brought, over what the link model expected of it, smoothed likewise."""
        ratio = np.ones(len(self.urls))
        for sums in (self.clusters[level] for level in NESTED[:-1]):
            ratio = (np.maximum(sums["brought"], 0) + _CLUSTER_PRIOR * ratio) / (sums["expected"] + _CLUSTER_PRIOR)
        return ratio

    @property
    def template_yield(self) -> Floats:
        """How much better than its host the URLs of the same form have done."""
        host_yield = self.clusters[HOST].mean("total", 0.1, 5)
        return self.clusters[TEMPLATE].mean("total", host_yield, _CLUSTER_PRIOR) - host_yield

    @property
    def template_listings(self) -> Floats:
        """The share of them that were listings."""
        return self.clusters[TEMPLATE].mean("listings", 0.3, 1)

    @property
    def new_template(self) -> Floats:
        """How little they have been tried."""
        return floats(1 / np.sqrt(1 + self.clusters[TEMPLATE]["count"]))

    @property
    def new_section(self) -> Floats:
        """How little its top folder has been tried."""
        return floats(1 / np.sqrt(1 + self.clusters[TOP_FOLDER]["count"]))

    @property
    def host_closeness(self) -> Floats:
        """The mean closeness of its host's pages to the topic."""
        return self.clusters[HOST].mean("closeness", 0.1, 1)

    @property
    def host_speaks(self) -> Floats:
        """The share of them that are in a language of the topic."""
        return self.clusters[HOST].mean("speaks", 0.5, 0.5)

    @property
    def host_listings(self) -> Floats:
        """The log of how many of the host's listings, feeds and sitemaps were read."""
        return np.log1p(self.clusters[HOST]["listings"])

    @property
    def host_known(self) -> Floats:
        """The log of how many URLs were found on the host."""
        return np.log1p(self.clusters[HOST]["new_links"])

    @property
    def listing_tried(self) -> Floats:
        """The log of how many pages were read of the listing that it continues."""
        return np.log1p(self.clusters[LISTING]["count"])

    @property
    def listing_promise(self) -> Floats:
        """How many new links that name the topic each of those had."""
        return self.clusters[LISTING].mean("promise", 0, 0.5)

    @property
    def feed_read(self) -> Floats:
        """Whether that listing's feed was read, which leaves little that is new on its pages."""
        return np.minimum(self.clusters[LISTING_FEED]["count"], 1)

    @cached_property
    def _blocks(self) -> GroupSums:
        return self.yields.at(parent_groups(self.urls.evidence)[1])

    @cached_property
    def _hub_yields(self) -> Floats:
        return self.yields.at(parent_groups(self.urls.evidence)[0]).mean("total", self.mean_relevance / 2, 1)

    @cached_property
    def _block_yields(self) -> Floats:
        return self._blocks.mean("total", self._hub_yields, 1)

    def _over_parents(self, values: Floats) -> Floats:
        is_filled = self.urls.evidence["parents"] != 0
        return floats((values * is_filled).sum(axis=1) / np.maximum(is_filled.sum(axis=1), 1))
