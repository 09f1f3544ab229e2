"""Every signal about a batch of waiting links. Strategies compose these, and pay only for those they read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, Integers, floats, look_up
from thresher.models.links import clusters
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.hits import LinkAnalysis
from thresher.models.links.yields import Yields, link_group
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.wording import Wording
from thresher.models.relevance.prior import DIMENSIONS, load_prior
from thresher.models.relevance.scorer import Scorer
from thresher.models.text.bags import WordBags

# How many pages of its parent cluster's yield a cluster starts with.
_CLUSTER_PRIOR = 2.0
# The IDF of the rarest words, which scales rarity to about one.
_HIGHEST_IDF = 7.0


def groups_of(urls: UrlBatch) -> Integers:
    """The groups whose yields the signals of these URLs need."""
    parents, blocks = urls.evidence["parents"], urls.evidence["blocks"]
    return np.unique(np.hstack([urls.clusters, link_group(parents), link_group(parents, blocks)]))


@dataclass(frozen=True)
class Signals:
    """Each signal is an array with one value for each URL, mostly between 0 and 1."""

    urls: UrlBatch
    scorer: Scorer
    learner: Learner
    yields: Yields
    links: LinkAnalysis

    # The link's own words, against the topic.

    @cached_property
    def wording(self) -> Floats:
        """The cosine of the anchor and the end of the URL with the topic."""
        return self._against_topic[:, 0]

    @property
    def strong_wording(self) -> Floats:
        """The part of `wording` above what chance gives."""
        return floats(np.maximum(self.wording - 0.2, 0))

    @property
    def facet(self) -> Floats:
        """The best cosine with any one word of the topic."""
        best: Floats = self._against_topic[:, 1:].max(axis=1, initial=-1)
        return best

    @property
    def best_anchor(self) -> Floats:
        """The best similarity among the anchors of all links to the URL."""
        return np.maximum(self.urls.field("best_anchor"), 0)

    @property
    def anchor_terms(self) -> Floats:
        """The root of the anchor's TF-IDF cosine with the topic."""
        return self._topic_terms(self._words.anchor_words)

    @property
    def url_terms(self) -> Floats:
        """The same for the words of the URL."""
        return self._topic_terms(self._words.url_words)

    @property
    def anchor_rarity(self) -> Floats:
        """Rare words name specific pages; common ones name broad pages, which lead to many others."""
        return self._words.anchor_words.mean_idf() / _HIGHEST_IDF

    # The link's own words, against what the crawl has learned.

    @property
    def learned_wording(self) -> Floats:
        """The cosine with what sets the relevant pages apart."""
        feedback = self.scorer.feedback
        return feedback.confidence * self._words.whole @ feedback.contrast.prior if feedback else self._zeros

    @property
    def learned_anchor_terms(self) -> Floats:
        """The anchor's terms against those that set the relevant pages apart."""
        return self._learned_terms(self._words.anchor_words)

    @property
    def learned_url_terms(self) -> Floats:
        """The same for the words of the URL."""
        return self._learned_terms(self._words.url_words)

    @property
    def similar_links(self) -> Floats:
        """How links with similar words have done."""
        return self.learner.judge_wording(self._words.whole)

    # The text around the link.

    @property
    def context(self) -> Floats:
        """The similarity to the topic of the words on either side."""
        return self._mean("context")

    @property
    def neighbours(self) -> Floats:
        """The similarity to the topic of the anchors in the same DOM block."""
        return self._mean("neighbours")

    # The pages that link there.

    @property
    def parents_mean(self) -> Floats:
        """Their mean relevance."""
        return self.urls.field("relevance") / (self.urls.field("weight") + 0.5)

    @property
    def parents_best(self) -> Floats:
        """Their best relevance."""
        return self.urls.field("best_relevance")

    @property
    def parents_closeness(self) -> Floats:
        """Their mean closeness to the topic."""
        return self._mean("closeness")

    @property
    def closest_parent(self) -> Floats:
        """Their best closeness."""
        return self.urls.field("best_closeness")

    @property
    def relevant_inlinks(self) -> Floats:
        """The log of the number of relevant ones."""
        return np.log1p(self.urls.field("relevance"))

    @property
    def irrelevant_inlinks(self) -> Floats:
        """The log of the number of irrelevant ones."""
        return np.log1p(np.maximum(self.urls.field("weight") - self.urls.field("relevance"), 0))

    @property
    def early(self) -> Floats:
        """Whether a relevant page has it among its first links."""
        return self.urls.field("early")

    @property
    def navigation(self) -> Floats:
        """The share of its links that stand in menus."""
        return 1 - self.urls.field("weight") / np.maximum(self.urls.field("links"), 1)

    @property
    def crowding(self) -> Floats:
        """The log of how many other links those pages have."""
        return self._mean("degree") / 4

    # How the links beside it have done.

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
        best: Floats = (self._block_yields * (self.urls.evidence["parents"] != 0)).max(axis=1)
        return best

    @property
    def authority(self) -> Floats:
        """Its HITS authority."""
        return look_up(self.links.targets, self.links.authorities, self.urls.ids)

    # Where it stands.

    @cached_property
    def cluster_yield(self) -> Floats:
        """The yield of its narrowest cluster, smoothed toward each wider one in turn."""
        estimate = self._zeros + self.learner.mean_relevance
        for level in clusters.NESTED:
            estimate = self.yields.smoothed(self.urls.clusters[:, level], estimate, _CLUSTER_PRIOR)
        return estimate

    @property
    def log_cluster_yield(self) -> Floats:
        """The same on a scale that tells poor clusters from barren ones."""
        return floats(np.log(self.cluster_yield + 0.02) / 3)

    @property
    def host_yield(self) -> Floats:
        """The yield of its host, which a few pages do not yet prove."""
        return self.yields.smoothed(self.urls.clusters[:, clusters.HOST], 0.1, 5)

    @property
    def layout_yield(self) -> Floats:
        """How URLs with the same layout have done on all hosts, against the crawl's mean."""
        mean = self.learner.mean_relevance
        return self.yields.smoothed(self.urls.clusters[:, clusters.LAYOUT], mean, 3) - mean

    @property
    def new_folder(self) -> Floats:
        """How little its folder has been tried."""
        return floats(1 / np.sqrt(1 + self.yields.count(self.urls.clusters[:, clusters.FOLDER])))

    @property
    def new_host(self) -> Floats:
        """How little its host has been tried."""
        return floats(1 / np.sqrt(1 + self.yields.count(self.urls.clusters[:, clusters.HOST])))

    @property
    def is_index(self) -> Floats:
        """Whether it is the front page of a folder."""
        return np.array([shape.is_index for shape in self.urls.shapes], float)

    @property
    def shallowness(self) -> Floats:
        """How near its path is to the host's root."""
        return floats(1 / (1 + np.array([shape.depth for shape in self.urls.shapes], float)))

    @property
    def distance(self) -> Floats:
        """How deep in a tunnel it lies."""
        return np.minimum(self.urls.field("distance"), 4) / 4

    @property
    def near_seed(self) -> Floats:
        """One over the steps from a seed."""
        return 1 / np.maximum(self.urls.field("hops"), 1)

    @cached_property
    def _zeros(self) -> Floats:
        return np.zeros(len(self.urls))

    @cached_property
    def _words(self) -> Wording:
        return Wording(self.urls, self.scorer.language)

    @cached_property
    def _against_topic(self) -> Floats:
        prior, language = load_prior(), self.scorer.language
        queries: Floats = np.zeros((2, DIMENSIONS), np.float32)
        if self.scorer.topic:
            topic = self.scorer.topic.profile(language)
            queries = np.vstack([topic.vector, prior.centre(prior.embed(topic.keywords.words[:12]), language)])
        return self._words.specific @ queries.T

    @cached_property
    def _hub_yields(self) -> Floats:
        return self.yields.smoothed(link_group(self.urls.evidence["parents"]), self.learner.mean_relevance / 2, 1)

    @cached_property
    def _block_yields(self) -> Floats:
        return self.yields.smoothed(
            link_group(self.urls.evidence["parents"], self.urls.evidence["blocks"]), self._hub_yields, 1
        )

    def _topic_terms(self, words: WordBags) -> Floats:
        if not self.scorer.topic:
            return self._zeros
        return np.sqrt(words.cosine(self.scorer.topic.profile(self.scorer.language).keywords.weights_of(words.terms)))

    def _learned_terms(self, words: WordBags) -> Floats:
        if not (feedback := self.scorer.feedback):
            return self._zeros
        cosine = feedback.confidence * words.cosine(feedback.contrast.weights_of(words.terms))
        rooted: Floats = np.sign(cosine) * np.sqrt(np.abs(cosine))
        return rooted

    def _mean(self, name: str) -> Floats:
        return self.urls.field(name) / np.maximum(self.urls.field("weight"), 0.01)

    def _over_parents(self, values: Floats) -> Floats:
        is_filled = self.urls.evidence["parents"] != 0
        mean: Floats = (values * is_filled).sum(axis=1) / np.maximum(is_filled.sum(axis=1), 1)
        return mean
