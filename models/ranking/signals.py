"""Every signal about a batch of waiting links. Strategies compose these, and pay only for those they read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, floats, look_up
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.hits import LinkAnalysis
from thresher.models.links.yields import Yields
from thresher.models.parsing.document import Kind
from thresher.models.ranking.group_signals import GroupSignals
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.word_signals import WordSignals
from thresher.models.ranking.wording import Wording
from thresher.models.relevance.scorer import Scorer

# The link models were fitted on short crawls. Past this many relevant pages, all crawls are alike to them.
_MOST_FOUND = 100


@dataclass(frozen=True)
class Signals:
    """Each signal has one value for each URL, or one for the whole crawl."""

    urls: UrlBatch
    scorer: Scorer
    learner: Learner
    yields: Yields
    links: LinkAnalysis

    @cached_property
    def words(self) -> WordSignals:
        """Those of the link's own words."""
        return WordSignals(Wording(self.urls, self.scorer.language), self.scorer, self.learner)

    @cached_property
    def groups(self) -> GroupSignals:
        """Those of the links beside it."""
        return GroupSignals(self.urls, self.yields, self.learner.mean_relevance)

    def table(self, names: Sequence[str]) -> Floats:
        """Signals side by side, of shape (urls, names). A name may start with words., groups., evidence. or form."""
        table = np.empty((len(names), len(self.urls)), np.float32)
        for row, (source, _, name) in zip(table, (name.rpartition(".") for name in names), strict=True):
            if source in {"evidence", "form"}:
                row[:] = getattr(self.urls, source)[name]
            else:
                row[:] = getattr(getattr(self, source) if source else self, name)
        return table.T

    # The pages that link there.

    @property
    def best_anchor(self) -> Floats:
        """The best similarity to the topic among their anchors."""
        return np.maximum(self.urls.field("best_anchor"), 0)

    @property
    def context(self) -> Floats:
        """The mean similarity of the words around the link, or of its teaser."""
        return self._mean("context")

    @property
    def parents_mean(self) -> Floats:
        """Their mean topicality."""
        return self.urls.field("relevance") / (self.urls.field("weight") + 0.5)

    @property
    def parent_gap(self) -> Floats:
        """Their best closeness to the topic, as a share of the best that the crawl has met."""
        return self.urls.field("best_closeness") / max(self.best_found, 0.1)

    @property
    def relevant_inlinks(self) -> Floats:
        """The log of the number of those on topic."""
        return np.log1p(self.urls.field("relevance"))

    @property
    def irrelevant_inlinks(self) -> Floats:
        """The log of the number of the others."""
        return np.log1p(np.maximum(self.urls.field("weight") - self.urls.field("relevance"), 0))

    @property
    def crowding(self) -> Floats:
        """The log of how many other links they have."""
        return self._mean("degree") / 4

    @property
    def authority(self) -> Floats:
        """Its HITS authority."""
        return look_up(self.links.targets, self.links.authorities, self.urls.ids)

    @property
    def distance(self) -> Floats:
        """How deep in a tunnel it lies."""
        return np.minimum(self.urls.field("distance"), 4) / 4

    @property
    def near_seed(self) -> Floats:
        """One over the steps from a seed."""
        return 1 / np.maximum(self.urls.field("hops"), 1)

    # What kind of page it seems to be.

    @property
    def is_feed(self) -> Floats:
        """Whether it was announced as a feed."""
        return floats(self.urls.kinds == Kind.FEED)

    @property
    def is_sitemap(self) -> Floats:
        """Whether it was announced as a sitemap."""
        return floats(self.urls.kinds == Kind.SITEMAP)

    @property
    def is_overview(self) -> Floats:
        """Whether it seems to list a whole site: its tags, its archive, its feed or its sitemap."""
        form = self.urls.form
        lists_all = form["is_directory"] + form["is_archive"] + (self.urls.kinds != Kind.PAGE) > 0
        return floats(lists_all * (1 - form["in_taxonomy"]) * (1 - form["is_further_page"]))

    @property
    def anchor_length(self) -> Floats:
        """The log of its anchor's bytes, which tell a headline from a tag in any script."""
        return np.log1p([len(row.anchor.encode(errors="replace")) for row in self.urls.rows])

    # The crawl so far.

    @property
    def found(self) -> float:
        """The log of how many relevant pages it has."""
        return float(np.log1p(min(self.learner.total_relevance, _MOST_FOUND)))

    @property
    def best_found(self) -> float:
        """How close to the topic it has come."""
        return self.learner.best_closeness

    @property
    def confidence(self) -> float:
        """Whether any of its pages is on topic in the user's own words."""
        return self.scorer.feedback.confidence if self.scorer.feedback else 0.0

    def _mean(self, name: str) -> Floats:
        return self.urls.field(name) / np.maximum(self.urls.field("weight"), 0.01)
