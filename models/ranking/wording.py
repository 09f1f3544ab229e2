"""A link's own words, its anchor and its URL, and how they match the topic."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, floats, unit
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.matching import topic_terms
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.scorer import Scorer
from thresher.models.text.bags import WordBags
from thresher.models.text.lexicon import lexicon


class Wording:
    """The words of a batch of links, as bags and as unit vectors of shape (urls, DIMENSIONS)."""

    def __init__(self, urls: UrlBatch, language: str = "en") -> None:
        self._urls, self._language = urls, language
        self._anchors = [row.anchor for row in urls.rows]

    @cached_property
    def anchor_words(self) -> WordBags:
        """The words of each anchor."""
        return WordBags(self._anchors, lexicon(self._language))

    @cached_property
    def url_words(self) -> WordBags:
        """The words of each URL."""
        return WordBags([shape.words for shape in self._urls.shapes], lexicon(self._language))

    @cached_property
    def name_words(self) -> WordBags:
        """The words at the end of each URL, which name the page and not its section."""
        return WordBags([shape.last_words for shape in self._urls.shapes], lexicon(self._language))

    @cached_property
    def whole(self) -> Floats:
        """The anchor and the whole URL as one vector."""
        return self._anchor_with([shape.words for shape in self._urls.shapes])

    @cached_property
    def specific(self) -> Floats:
        """The anchor and just the end of the URL."""
        return self._anchor_with([shape.last_words for shape in self._urls.shapes])

    @cached_property
    def _anchor_vectors(self) -> Floats:
        return load_prior().embed(self._anchors)

    def _anchor_with(self, texts: list[str]) -> Floats:
        return unit(self._anchor_vectors + load_prior().embed(texts))


def naming(urls: UrlBatch, titles: Sequence[str], scorer: Scorer) -> tuple[Floats, Floats]:
    """How far each page is named after the topic, by its title, URL or anchor: in terms, and under the prior."""
    if not scorer.topic or not len(urls):
        return np.zeros(len(urls)), np.zeros(len(urls))
    topic = scorer.topic.profile(scorer.language)
    names = [*titles, *(shape.last_words for shape in urls.shapes), *(row.anchor for row in urls.rows)]
    strength, precision = topic_terms(WordBags(names, lexicon(scorer.language)), topic.keywords)
    terms, cosines = precision * np.sqrt(np.minimum(strength, 1)), load_prior().embed(names) @ topic.vector
    return floats(terms.reshape(3, -1).max(axis=0)), floats(cosines.reshape(3, -1).max(axis=0))
