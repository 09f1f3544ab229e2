"""All that is needed to score a page again without its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, sum_by, unit
from thresher.models.relevance.prior import DIMENSIONS, load_prior
from thresher.models.relevance.stored_words import COUNTS, names_in
from thresher.models.text.keywords import Keywords

# Enough to show what a page is about, and to name the words that the topic has learned.
_WORDS_STORED = 16
# A page's best candidate phrases. The topic model knows those that were promoted, and ignores the rest.
_PHRASES_STORED = 24


@dataclass(frozen=True, slots=True)
class Profile:
    """A page's keywords, its best phrases as terms, and its vector under the general prior."""

    language: str
    keywords: Keywords
    phrases: Integers
    vector: Floats

    @classmethod
    def of(cls, keywords: Keywords, phrase_keys: Integers, language: str) -> Self:
        """The profile of a page or a topic."""
        vector = load_prior().embed_keywords(keywords.words, keywords.weights, language)
        return cls(language, keywords, phrase_terms(phrase_keys[:_PHRASES_STORED]), vector)

    def pack(self) -> bytes:
        """About 1.3 kB."""
        keywords = self.keywords
        vector = np.round(self.vector * (127 / max(float(np.abs(self.vector).max()), 1e-9))).astype(np.int8)
        arrays = keywords.terms.astype("<u4"), self.phrases.astype("<u4"), keywords.weights.astype("<f2"), vector
        names = " ".join([self.language, *keywords.words[:_WORDS_STORED]]).encode()
        return b"".join([COUNTS.pack(len(keywords.terms), len(self.phrases)), *(a.tobytes() for a in arrays), names])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`. The vector's length is restored when profiles are batched."""
        terms, phrases = COUNTS.unpack_from(packed)
        hashes = np.frombuffer(packed, "<u4", terms + phrases, COUNTS.size)
        weights = np.frombuffer(packed, "<f2", terms, COUNTS.size + hashes.nbytes)
        start = COUNTS.size + hashes.nbytes + weights.nbytes
        language, *words = names_in(packed)
        vector = np.frombuffer(packed, np.int8, DIMENSIONS, start).astype(np.float32)
        return cls(language, Keywords(hashes[:terms], weights, words), hashes[terms:], vector)


def phrase_terms(keys: Integers) -> Integers:
    """The terms under which phrases enter the topic model. Their top bit sets them apart from words."""
    return (keys >> 32 | 1 << 31).astype(np.uint32)


class Profiles:
    """A batch of at least one profile, laid out for whole-array arithmetic."""

    def __init__(self, ids: Sequence[int], profiles: Sequence[Profile]) -> None:
        self.ids = np.array(ids, np.int64)
        self.profiles = profiles
        self.languages = np.array([profile.language for profile in profiles])
        self.rows = np.repeat(np.arange(len(profiles)), [len(profile.keywords.terms) for profile in profiles])
        self.weights = np.concatenate([profile.keywords.weights for profile in profiles]).astype(np.float32)
        terms = np.concatenate([profile.keywords.terms for profile in profiles])
        self.vocabulary, self.columns = np.unique(terms, return_inverse=True)
        self.vectors = unit(np.array([profile.vector for profile in profiles], np.float32))

    def __len__(self) -> int:
        return len(self.profiles)

    @cached_property
    def main_language(self) -> str:
        """The language of most pages."""
        names, counts = np.unique(self.languages, return_counts=True)
        return str(names[counts.argmax()])

    def dot(self, term_weights: Floats) -> Floats:
        """Each page's keywords times a vector over `vocabulary`."""
        return sum_by(self.rows, self.weights * term_weights[self.columns], len(self))

    def term_sum(self, page_weights: Floats) -> Floats:
        """The weighted sum of the pages' keywords, as a vector over `vocabulary`."""
        return sum_by(self.columns, self.weights * page_weights[self.rows], len(self.vocabulary))
