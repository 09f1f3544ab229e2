"""All that is needed to score a page again without its text."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers
from thresher.models.relevance.prior import DIMENSIONS, load_prior
from thresher.models.relevance.stored_words import COUNTS, names_in, traits_in
from thresher.models.text.keywords import Keywords
from thresher.models.text.traits import NO_TRAITS, TRAIT, Traits

# Enough to show what a page is about, and to name the words that the topic has learned.
_WORDS_STORED = 16
# A page's best candidate phrases. The topic model knows those that were promoted, and ignores the rest.
_PHRASES_STORED = 24


@dataclass(frozen=True, slots=True)
class Profile:
    """A page's keywords, its best phrases as terms, its vector under the general prior, and its traits."""

    language: str
    keywords: Keywords
    phrases: Integers
    vector: Floats
    traits: Traits = field(default_factory=NO_TRAITS.view)
    is_listing: bool = False  # Not packed, as a page has a column for it.

    @classmethod
    def of(cls, keywords: Keywords, phrase_keys: Integers, language: str, traits: Traits = NO_TRAITS) -> Self:
        """The profile of a page or a topic."""
        vector = load_prior().embed_keywords(keywords.words, keywords.weights, language)
        return cls(language, keywords, phrase_terms(phrase_keys[:_PHRASES_STORED]), vector, traits)

    def pack(self) -> bytes:
        """About 1.5 kB."""
        keywords = self.keywords
        vector = np.round(self.vector * (127 / max(float(np.abs(self.vector).max()), 1e-9))).astype(np.int8)
        arrays = keywords.terms.astype("<u4"), self.phrases.astype("<u4"), keywords.weights.astype("<f2"), vector
        names = " ".join([self.language, *keywords.words[:_WORDS_STORED]]).encode()
        counts = COUNTS.pack(len(keywords.terms), len(self.phrases))
        return b"".join([counts, *(array.tobytes() for array in arrays), names, b"\0", self.traits.tobytes()])

    @classmethod
    def unpack(cls, packed: bytes, *, is_listing: bool = False) -> Self:
        """The reverse of `pack`. The vector's length is restored when profiles are batched."""
        terms, phrases = COUNTS.unpack_from(packed)
        hashes = np.frombuffer(packed, "<u4", terms + phrases, COUNTS.size)
        weights = np.frombuffer(packed, "<f2", terms, COUNTS.size + hashes.nbytes)
        start = COUNTS.size + hashes.nbytes + weights.nbytes
        language, *words = names_in(packed)
        vector = np.frombuffer(packed, np.int8, DIMENSIONS, start).astype(np.float32)
        traits = np.frombuffer(traits_in(packed), TRAIT)
        return cls(language, Keywords(hashes[:terms], weights, words), hashes[terms:], vector, traits, is_listing)


def phrase_terms(keys: Integers) -> Integers:
    """The terms under which phrases enter the topic model. Their top bit sets them apart from words."""
    return (keys >> 32 | 1 << 31).astype(np.uint32)
