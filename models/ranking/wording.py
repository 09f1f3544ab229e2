"""A link's own words: its anchor and its URL."""

from functools import cached_property

from thresher.models.arrays import Floats, unit
from thresher.models.links.frontier import UrlBatch
from thresher.models.relevance.prior import load_prior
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
    def whole(self) -> Floats:
        """The anchor and the whole URL as one vector."""
        return self._anchor_with([shape.words for shape in self._urls.shapes])

    @cached_property
    def specific(self) -> Floats:
        """The anchor and just the end of the URL, which names the page and not its section."""
        return self._anchor_with([shape.last_words for shape in self._urls.shapes])

    @cached_property
    def _anchor_vectors(self) -> Floats:
        return load_prior().embed(self._anchors)

    def _anchor_with(self, texts: list[str]) -> Floats:
        return unit(self._anchor_vectors + load_prior().embed(texts))
