"""Recognise exact and near duplicates by MinHash over runs of three words."""

from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from thresher.models.arrays import Integers

_MIX = np.uint64(0x9E3779B97F4A7C15)
_BINS = 64
# Two pages that share 90% of their runs meet in one of four bands of three bins 99.5% of the time.
_BANDS, _BAND_BINS = 4, 3
# Shorter texts, such as "Loading" or "No comments yet", are the same without being copies.
_FEWEST_WORDS, _FEWEST_WORDS_FOR_NEAR = 12, 60
# Reference pages are often made from one template, so different titles need much more in common.
_NEAR_WITH_SAME_TITLE, _NEAR = 0.8, 0.96


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """A text in a few numbers."""

    exact: int
    title: int
    sketch: bytes  # Empty for a short text.

    def similarity(self, other: "Fingerprint") -> float:
        """The estimated share of their runs that two texts have in common. Short texts have all or none."""
        if self.exact == other.exact or not self.sketch or not other.sketch:
            return float(self.exact == other.exact)
        return float(np.mean(np.frombuffer(self.sketch, "<u2") == np.frombuffer(other.sketch, "<u2")))

    def matches(self, other: "Fingerprint") -> bool:
        """Whether two texts are one document."""
        return self.similarity(other) >= (_NEAR_WITH_SAME_TITLE if self.title == other.title else _NEAR)


def fingerprint(words: Integers, title: str) -> tuple[Fingerprint, list[int]]:
    """The fingerprint of a text given as word hashes, and the bands under which to look for its copies."""
    words = words[words != 0].astype(np.uint64)
    title_hash = xxh3_64_intdigest(title.encode("utf-8", "replace")) >> 1
    exact = xxh3_64_intdigest(words.tobytes()) >> 1
    if len(words) < _FEWEST_WORDS_FOR_NEAR:
        return Fingerprint(exact, title_hash, b""), [exact] * (len(words) >= _FEWEST_WORDS)
    runs = np.sort(((words[:-2] * _MIX + words[1:-1]) * _MIX + words[2:]) * _MIX)
    # One permutation, cut into bins; an empty bin borrows from the next.
    least = runs[np.searchsorted(runs, np.arange(_BINS, dtype=np.uint64) << np.uint64(58)) % len(runs)]
    spread = least[::5][: _BANDS * _BAND_BINS].reshape(_BANDS, _BAND_BINS)
    bands = [xxh3_64_intdigest(band.tobytes()) >> 1 for band in spread]
    return Fingerprint(exact, title_hash, (least >> np.uint64(24)).astype("<u2").tobytes()), bands
