"""Every signal about a batch of waiting links. Strategies compose these, and pay only for those they read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, Integers, floats, look_up
from thresher.models.links import clusters
from thresher.models.links.evidence import parent_groups
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.hits import LinkAnalysis
from thresher.models.links.matching import topic_terms
from thresher.models.links.yields import GroupSums, Yields
from thresher.models.parsing.document import Kind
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
    return np.unique(np.hstack([urls.clusters, *parent_groups(urls.evidence)]))


@dataclass(frozen=True)
class Signals:
    """Each signal is an array with one value for each URL, mostly between 0 and 1."""

    urls: UrlBatch
    scorer: Scorer
    learner: Learner
    yields: Yields
    links: LinkAnalysis

    def table(self, names: Sequence[str]) -> Floats:
        """Some signals side by side, of shape (urls, names)."""
        table = np.empty((len(names), len(self.urls)), np.float32)
        for row, name in zip(table, names, strict=True):
            row[:] = getattr(self, name)
        return table.T

    @cached_property
    def wording(self) -> Floats:
        return self._against_topic[:, 0]

    @property
    def facet(self) -> Floats:
        best: Floats = self._against_topic[:, 1:].max(axis=1, initial=-1)
        return best

    lead = property(lambda s: s._against_topic[:, min(1, s._against_topic.shape[1] - 1)])
    best_anchor = property(lambda s: np.maximum(s.urls.field("best_anchor"), 0))
    _anchor_terms = cached_property(lambda s: s._topic_terms(s._words.anchor_words))
    _name_terms = cached_property(lambda s: s._topic_terms(s._words.name_words))
    anchor_terms = property(lambda s: s._anchor_terms[0])
    anchor_precision = property(lambda s: s._anchor_terms[1])
    name_terms = property(lambda s: s._name_terms[0])
    name_precision = property(lambda s: s._name_terms[1])
    url_terms = property(lambda s: s._topic_terms(s._words.url_words)[0])
    anchor_rarity = property(lambda s: s._words.anchor_words.mean_idf() / _HIGHEST_IDF)

    @property
    def learned_wording(self) -> Floats:
        feedback = self.scorer.feedback
        return feedback.confidence * self._words.whole @ feedback.contrast.prior if feedback else self._zeros

    learned_anchor_terms = property(lambda s: s._learned_terms(s._words.anchor_words))
    learned_url_terms = property(lambda s: s._learned_terms(s._words.url_words))
    similar_links = property(lambda s: s.learner.judge_wording(s._words.whole))
    context = property(lambda s: s._mean("context"))
    best_context = property(lambda s: s.urls.field("best_context"))
    context_terms = property(lambda s: s.urls.field("context_terms"))
    neighbours = property(lambda s: s._mean("neighbours"))
    parents_mean = property(lambda s: s.urls.field("relevance") / (s.urls.field("weight") + 0.5))
    parents_best = property(lambda s: s.urls.field("best_relevance"))
    parents_closeness = property(lambda s: s._mean("closeness"))
    closest_parent = property(lambda s: s.urls.field("best_closeness"))
    parent_gap = property(lambda s: s.closest_parent / max(s.learner.best_closeness, 0.1))
    relevant_inlinks = property(lambda s: np.log1p(s.urls.field("relevance")))
    irrelevant_inlinks = property(lambda s: np.log1p(np.maximum(s.urls.field("weight") - s.urls.field("relevance"), 0)))
    early = property(lambda s: s.urls.field("early"))
    in_text = property(lambda s: s.urls.field("in_text"))
    navigation = property(lambda s: 1 - s.urls.field("weight") / np.maximum(s.urls.field("links"), 1))
    crowding = property(lambda s: s._mean("degree") / 4)
    repetition = property(lambda s: np.minimum(s.urls.field("links") / (s._clusters[clusters.HOST]["count"] + 2), 1))
    from_listing = property(lambda s: s.urls.field("from_listing"))
    is_entry = property(lambda s: s.urls.field("entry"))
    listed_terms = property(lambda s: s.urls.field("listed_terms"))
    listed_wording = property(lambda s: s.urls.field("listed_wording"))
    listed_topicality = property(lambda s: s.urls.field("listed_topicality"))
    continues = property(lambda s: s.urls.field("continues"))
    fresh = property(lambda s: s.urls.field("fresh"))
    hub_yield = property(lambda s: s._over_parents(s._hub_yields))
    hub_tried = property(lambda s: s._over_parents(np.log1p(s._hubs["count"])))
    block_yield = property(lambda s: s._over_parents(s._block_yields))
    best_block_yield = property(lambda s: (s._block_yields * (s.urls.evidence["parents"] != 0)).max(axis=1))
    block_tried = property(lambda s: s._over_parents(np.log1p(s._blocks["count"])))
    block_listings = property(lambda s: s._over_parents(s._blocks.mean("listings", 0, 1)))
    authority = property(lambda s: look_up(s.links.targets, s.links.authorities, s.urls.ids))

    @cached_property
    def cluster_yield(self) -> Floats:
        estimate = self._zeros + self.learner.mean_relevance
        for level in clusters.NESTED:
            estimate = self._clusters[level].mean("total", estimate, _CLUSTER_PRIOR)
        return estimate

    @property
    def cluster_closeness(self) -> Floats:
        estimate = self._zeros + self.learner.best_closeness / 2
        for level in clusters.NESTED:
            estimate = self._clusters[level].mean("closeness", estimate, _CLUSTER_PRIOR)
        return estimate

    log_cluster_yield = property(lambda s: np.log(s.cluster_yield + 0.02) / 3)
    host_yield = property(lambda s: s._clusters[clusters.HOST].mean("total", 0.1, 5))
    host_closeness = property(lambda s: s._clusters[clusters.HOST].mean("closeness", 0.1, 1))
    layout_yield = property(lambda s: s._clusters[clusters.LAYOUT].mean("total", s.learner.mean_relevance, 3) - s.learner.mean_relevance)
    template_yield = property(lambda s: s._clusters[clusters.TEMPLATE].mean("total", s.host_yield, 2) - s.host_yield)
    template_listings = property(lambda s: s._clusters[clusters.TEMPLATE].mean("listings", 0.3, 1))
    template_new_links = property(lambda s: np.log1p(s._clusters[clusters.TEMPLATE].mean("new_links", 7, 1)))
    more_pages = property(lambda s: s.urls.field("more_pages"))
    promise = property(lambda s: s.urls.field("promise"))
    listing_tried = property(lambda s: np.log1p(s._clusters[clusters.LISTING]["count"]))
    listing_promise = property(lambda s: s._clusters[clusters.LISTING].mean("promise", 0, 0.5))
    feed_read = property(lambda s: np.minimum(s._clusters[clusters.LISTING_FEED]["count"], 1))
    host_promise = property(lambda s: np.log1p(s._clusters[clusters.HOST]["promise"]))
    host_listings = property(lambda s: np.log1p(s._clusters[clusters.HOST]["listings"]))
    template_promise = property(lambda s: s._clusters[clusters.TEMPLATE].mean("promise", 0.3, 1))
    block_promise = property(lambda s: s._over_parents(s._blocks.mean("promise", 0.3, 1)))
    @cached_property
    def _telling(self):
        query = self.scorer.topic.query(self.scorer.language); keywords = query.profile.keywords; fb = self.scorer.feedback
        weights = keywords.weights * (fb.rarity.of_terms(keywords.terms) if fb and fb.rarity else 1)
        has = np.zeros((len(self.urls), len(weights)))
        for bags in self._words.anchor_words, self._words.name_words:
            for column, term in enumerate(keywords.terms.tolist()[:16]):
                has[:, column] += bags.total(bags.terms == term)
        items = query.items * weights**2; items = items / (items.sum(axis=1, keepdims=True) + 1e-9)
        return ((has > 0) @ items.T).max(axis=1, initial=0) ** 2, np.minimum((has > 0) @ (weights / weights.max(initial=1e-9))**2, 2), self._words.specific @ load_prior().embed_keywords(keywords.words, weights, self.scorer.language)
    item_match = property(lambda s: s._telling[0])
    telling_terms = property(lambda s: s._telling[1])
    telling_wording = property(lambda s: s._telling[2])
    host_speaks = property(lambda s: s._clusters[clusters.HOST].mean("speaks", 0.5, 0.5))
    host_known = property(lambda s: np.log1p(s._clusters[clusters.HOST]["new_links"]))
    is_overview = property(lambda s: ((s.urls.form["is_directory"] + s.urls.form["is_archive"] + (s.urls.kinds != Kind.PAGE)) > 0) * (1 - s.in_taxonomy) * (1 - s.is_further_page))
    is_feed = property(lambda s: s.urls.kinds == Kind.FEED)
    is_sitemap = property(lambda s: s.urls.kinds == Kind.SITEMAP)
    is_index = property(lambda s: s.urls.form["is_index"])
    is_further_page = property(lambda s: s.urls.form["page_number"] > 0)
    page_depth = property(lambda s: np.log1p(np.minimum(s.urls.form["page_number"], 20)))
    in_taxonomy = property(lambda s: s.urls.form["in_taxonomy"])
    is_directory = property(lambda s: s.urls.form["is_directory"])
    is_archive = property(lambda s: s.urls.form["is_archive"])
    is_dated = property(lambda s: s.urls.form["is_dated"])
    name_length = property(lambda s: np.log1p(s.urls.form["name_length"]))
    anchor_length = property(lambda s: np.log1p([len(row.anchor.encode(errors="replace")) for row in s.urls.rows]))
    new_folder = property(lambda s: s._untried(clusters.FOLDER))
    new_section = property(lambda s: s._untried(clusters.TOP_FOLDER))
    new_template = property(lambda s: s._untried(clusters.TEMPLATE))
    new_host = property(lambda s: s._untried(clusters.HOST))
    host_share = property(lambda s: np.minimum(s._clusters[clusters.HOST]["count"] / (s.learner.pages + 1), 1))
    shallowness = property(lambda s: 1 / (1 + s.urls.form["folders"]))
    distance = property(lambda s: np.minimum(s.urls.field("distance"), 4) / 4)
    near_seed = property(lambda s: 1 / np.maximum(s.urls.field("hops"), 1))
    crawl_size = property(lambda s: np.log1p(min(s.learner.pages, 200)))
    found = property(lambda s: np.log1p(min(s.learner.total_relevance, 100)))
    recent_yield = property(lambda s: s.learner.recent.sum() / max(len(s.learner.recent), 1))
    mean_yield = property(lambda s: s.learner.mean_relevance)
    confidence = property(lambda s: s.scorer.feedback.confidence if s.scorer.feedback else 0)
    best_found = property(lambda s: s.learner.best_closeness)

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
    def _clusters(self) -> list[GroupSums]:
        return [self.yields.at(level) for level in self.urls.clusters.T]

    @cached_property
    def _hubs(self) -> GroupSums:
        return self.yields.at(parent_groups(self.urls.evidence)[0])

    @cached_property
    def _blocks(self) -> GroupSums:
        return self.yields.at(parent_groups(self.urls.evidence)[1])

    @cached_property
    def _hub_yields(self) -> Floats:
        return self._hubs.mean("total", self.learner.mean_relevance / 2, 1)

    @cached_property
    def _block_yields(self) -> Floats:
        return self._blocks.mean("total", self._hub_yields, 1)

    def _untried(self, level: int) -> Floats:
        return floats(1 / np.sqrt(1 + self._clusters[level]["count"]))

    def _topic_terms(self, words: WordBags) -> tuple[Floats, Floats]:
        if not self.scorer.topic:
            return self._zeros, self._zeros
        return topic_terms(words, self.scorer.topic.profile(self.scorer.language).keywords)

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
