"""The general prior: WordLlama's static vectors, which know that "Allosaurus" is near "dinosaurs"."""

from array import array
from collections.abc import Sequence
from functools import cache, lru_cache
from hashlib import shake_128
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from thresher.models.arrays import Floats, Integers, floats, unit
from thresher.models.text.general import general_language
from thresher.models.text.stems import simplified

DIMENSIONS = 256
# About 15 MB, and nearly every keyword and anchor of a large crawl.
_TEXTS_KEPT = 80_000


class Prior:
    """Embeds text as the normalised sum of the vectors of its word pieces.

    The two files are read straight from the wheel. WordLlama's own loader can go online, and importing
    it reconfigures the root logger.
    """

    def __init__(self) -> None:
        files = distribution("wordllama")
        tokenizer = files.locate_file("wordllama/tokenizers/l2_supercat_tokenizer_config.json")
        weights = files.locate_file("wordllama/weights/l2_supercat_256.safetensors")
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._table: Floats = load_file(str(weights))["embedding.weight"].astype(np.float32)
        self._pieces = lru_cache(_TEXTS_KEPT)(self._encode)
        self._axes: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors of shape (texts, DIMENSIONS)."""
        pieces, lengths = self._split(texts)
        starts = np.concatenate([[0], np.cumsum(lengths)])
        counts = csr_array((np.ones(len(pieces), np.float32), pieces, starts), shape=(len(texts), len(self._table)))
        return unit(counts @ self._table)

    def embed_keywords(self, words: Sequence[str], weights: Floats, language: str) -> Floats:
        """The unit vector of a weighted bag of words.

        Without a word list, nothing says what all text in a language shares, and any two texts would look alike. Each
        term then gets a fixed random vector, so that a cosine approximates that of the weights.
        """
        general = general_language(language)
        if not general.has_word_list:
            digests = b"".join(shake_128(general.stem(word).encode()).digest(DIMENSIONS) for word in words)
            return unit(floats(weights @ (np.frombuffer(digests, np.int8).reshape(-1, DIMENSIONS) + 0.5)))
        if language == "zh":
            words = list(map(simplified, words))
        return self.centre(self._weighted_sum(words, weights), language)

    def centre(self, vectors: Floats, language: str) -> Floats:
        """Unit vectors without the direction that all text in a language shares, which is strong in Chinese."""
        if language not in self._axes:
            words, frequencies = general_language(language).common_words()
            self._axes[language] = self._weighted_sum(words, np.sqrt(frequencies))
        axis = self._axes[language]
        return unit(vectors - np.multiply.outer(vectors @ axis, axis))

    def _weighted_sum(self, words: Sequence[str], weights: Floats) -> Floats:
        pieces, lengths = self._split(words)
        # A word of many pieces is hardly more important for it.
        shares = np.repeat(weights / np.maximum(lengths, 1) ** 0.75, lengths).astype(np.float32)
        return unit(shares @ self._table[pieces])

    def _split(self, texts: Sequence[str]) -> tuple[Integers, Integers]:
        """The pieces of all the texts, one after another, and how many each text has."""
        pieces = list(map(self._pieces, texts))
        return np.frombuffer(b"".join(pieces), np.int32), np.fromiter(map(len, pieces), np.int32, len(pieces)) // 4

    def _encode(self, text: str) -> bytes:
        pieces = self._tokenizer.encode(text, add_special_tokens=False).ids if text else []
        return array("i", pieces).tobytes()


load_prior = cache(Prior)
