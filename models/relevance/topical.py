"""Topical word vectors: a word's word2vec vector joined to the vector of its LDA topic."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from thresher.models.arrays import Floats, Integers, find, pack_arrays, unit, unpack_arrays
from thresher.models.relevance.profile import Profile

# Fixed-point steps for P(z | d). They start from a uniform mixture, so a page always gets the same one.
_INFERENCE_STEPS = 3
# LDA topics are coarser than word vectors, and rank best at half their length.
_TOPIC_WEIGHT = 0.5
# A promoted phrase weighs what a middling keyword does.
_PHRASE_WEIGHTS = np.full(64, 0.08, np.float32)


@dataclass(frozen=True, slots=True)
class TopicalVectors:
    """What training on a crawl leaves behind: arrays only."""

    terms: Integers  # (V,), sorted.
    word_vectors: Floats  # (V, D), unit rows.
    word_given_topic: Floats  # (V, K): P(w | z).
    topic_vectors: Floats  # (K, D): the mean of each topic's word vectors, weighted by P(w | z).

    def pack(self) -> bytes:
        """The model as an .npz file."""
        return pack_arrays(asdict(self))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        return cls(**unpack_arrays(packed))

    def transform(self, texts: Sequence[Profile]) -> Floats:
        """The weighted mean of each text's topical keyword vectors, as unit rows of shape (texts, 2D).

        A keyword's topic is taken in the text's context: P(z | w, d) is proportional to P(w | z) P(z | d).
        """
        sizes = [len(text.keywords.terms) + len(text.phrases) for text in texts]
        terms = np.concatenate([part for text in texts for part in (text.keywords.terms, text.phrases)])
        parts = [part for text in texts for part in (text.keywords.weights, _PHRASE_WEIGHTS[: len(text.phrases)])]
        columns, known = find(self.terms, terms)
        rows, columns = np.repeat(np.arange(len(texts)), sizes)[known], columns[known]
        weights = np.concatenate(parts).astype(np.float32)[known]
        starts = np.searchsorted(rows, np.arange(len(texts) + 1))
        shape = (len(texts), len(self.terms))
        likelihood = self.word_given_topic[columns]
        mixture = np.ones((len(texts), len(self.topic_vectors)), np.float32)
        for _ in range(_INFERENCE_STEPS):
            evidence = np.einsum("ij,ij->i", likelihood, mixture[rows]) + 1e-20
            mixture *= csr_array((weights / evidence, columns, starts), shape=shape) @ self.word_given_topic
        words = csr_array((weights, columns, starts), shape=shape) @ self.word_vectors
        return unit(np.hstack([unit(words), _TOPIC_WEIGHT * unit(mixture @ self.topic_vectors)]))
