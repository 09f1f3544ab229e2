"""What a link's own words say: against the topic, and against what the crawl has learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, floats
from thresher.models.links.matching import topic_terms
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.wording import Wording
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.topic import Query, Topic
from thresher.models.text.bags import WordBags

# The IDF of the rarest words, which scales rarity to about one.
_HIGHEST_IDF = 7.0
# The topic's heaviest words are matched one by one. The rest still count in its vector.
_TOPIC_WORDS = 16


@dataclass(frozen=True)
class WordSignals:
    """Each has one value for each link. Its name is the end of its URL."""

    wording: Wording
    scorer: Scorer
    learner: Learner

    @cached_property
    def cosine(self) -> Floats:
        """The cosine of the anchor and the name with the topic."""
        return self.wording.specific @ self._query.profile.vector

    @property
    def facet(self) -> Floats:
        """Their best cosine with any one word of the topic."""
        prior, words = load_prior(), self._query.profile.keywords.words[:_TOPIC_WORDS]
        cosines = self.wording.specific @ prior.centre(prior.embed(words), self.scorer.language).T
        return floats(cosines.max(axis=1, initial=0))

    @property
    def telling_cosine(self) -> Floats:
        """Their cosine with the topic, in which words that most of the crawl's pages have count for little."""
        words = self._query.profile.keywords.words
        return self.wording.specific @ load_prior().embed_keywords(words, self._telling, self.scorer.language)

    @property
    def telling_terms(self) -> Floats:
        """How many of the topic's words they have, weighted likewise."""
        return floats(np.minimum(self._has_term @ (self._telling / self._telling.max(initial=1e-9)) ** 2, 2))

    @property
    def item_match(self) -> Floats:
        """How fully they have the words of one of the topic's items: "Gaussian processes" asks for both."""
        items = self._query.items * self._telling**2
        shares = items / (items.sum(axis=1, keepdims=True) + 1e-9)
        return floats((self._has_term @ shares.T).max(axis=1, initial=0) ** 2)

    @property
    def name_terms(self) -> Floats:
        """How many of the topic's words the name has."""
        return self._in_name[0]

    @property
    def name_precision(self) -> Floats:
        """Their share of the name, which is one for the topic's own tag page."""
        return self._in_name[1]

    @property
    def url_terms(self) -> Floats:
        """How many of the topic's words the whole URL has."""
        return topic_terms(self.wording.url_words, self._query.profile.keywords)[0]

    @property
    def anchor_rarity(self) -> Floats:
        """Rare words name specific pages; common ones name broad pages, which lead to many others."""
        return self.wording.anchor_words.mean_idf() / _HIGHEST_IDF

    @property
    def learned_cosine(self) -> Floats:
        """The cosine with what sets the relevant pages apart."""
        feedback, vectors = self.scorer.feedback, self.wording.whole
        return feedback.confidence * vectors @ feedback.contrast.prior if feedback else np.zeros(len(vectors))

    @property
    def learned_anchor_terms(self) -> Floats:
        """The anchor's terms against those that set the relevant pages apart."""
        return self._learned_terms(self.wording.anchor_words)

    @property
    def learned_url_terms(self) -> Floats:
        """The same for the words of the URL."""
        return self._learned_terms(self.wording.url_words)

    @property
    def similar_links(self) -> Floats:
        """How links with similar words have done."""
        return self.learner.judge_wording(self.wording.whole)

    @cached_property
    def _query(self) -> Query:
        return (self.scorer.topic or Topic("")).query(self.scorer.language)

    @cached_property
    def _telling(self) -> Floats:
        keywords, feedback = self._query.profile.keywords, self.scorer.feedback
        return keywords.weights * (feedback.rarity.of_terms(keywords.terms) if feedback and feedback.rarity else 1)

    @cached_property
    def _has_term(self) -> Floats:
        terms, bags = self._query.profile.keywords.terms, (self.wording.anchor_words, self.wording.name_words)
        found = np.zeros((len(self.cosine), len(terms)))
        for column, term in enumerate(terms[:_TOPIC_WORDS]):
            found[:, column] = sum(words.total(words.terms == term) for words in bags)
        return np.sign(found)

    @cached_property
    def _in_name(self) -> tuple[Floats, Floats]:
        return topic_terms(self.wording.name_words, self._query.profile.keywords)

    def _learned_terms(self, words: WordBags) -> Floats:
        feedback = self.scorer.feedback
        weights = feedback.confidence * feedback.contrast.weights_of(words.terms) if feedback else 0 * words.idf
        cosine = words.cosine(weights)
        return floats(np.sign(cosine) * np.sqrt(np.abs(cosine)))
