"""Many short texts, such as anchors, as bags of IDF-weighted words."""

from collections.abc import Sequence

import numpy as np

from thresher.models.arrays import Floats, floats, sum_by
from thresher.models.text.lexicon import Lexicon


class WordBags:
    """The meaningful words of all the texts in one array. Methods take one value for each such word."""

    def __init__(self, texts: Sequence[str], lexicon: Lexicon) -> None:
        tokens, owners = lexicon.read_labels(texts)
        meaningful = np.flatnonzero(tokens["idf"])
        self.terms, self.entries = tokens["term"][meaningful], tokens["entry"][meaningful]
        self.idf, self._owners, self._texts = tokens["idf"][meaningful], owners[meaningful], len(texts)

    def total(self, values: Floats) -> Floats:
        """The sum over each text's words of IDF x value."""
        return sum_by(self._owners, self.idf * values, self._texts)

    def cosine(self, weights: Floats) -> Floats:
        """Each text's cosine with a unit vector that gives its words these weights."""
        return floats(self.total(weights) / np.sqrt(self.total(self.idf) + 1e-9))

    def mean_idf(self) -> Floats:
        """How rare each text's words are."""
        return self.total(np.ones(len(self.idf))) / np.maximum(np.bincount(self._owners, None, self._texts), 1)
