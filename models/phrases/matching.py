"""A page's words as an array, and the phrases that occur in it.

Each word is 32 bits: its hash, then one bit for a capital and one for a stop word. A break is zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Integers, contains
from thresher.models.hashing import hash31
from thresher.models.phrases.usage import Usage
from thresher.models.text.lexicon import Tokens

LONGEST_PHRASE = 5
CAPITAL, STOP = 1, 2
# Breaks on both sides of a page, so that looking at a phrase's neighbours never leaves the array.
MARGIN = LONGEST_PHRASE + 2
_MIX = np.uint64(0x9E3779B97F4A7C15)


def word_code(word: str) -> int:
    """What `codes` gives for a folded word."""
    return hash31(word) >> 1


def page_words(tokens: Tokens) -> Integers:
    """The array that is stored for a page."""
    words = np.zeros(len(tokens) + 2 * MARGIN, "<u4")
    words[MARGIN:-MARGIN] = (
        tokens["word"] >> 1 << 2 | tokens["capital"] * np.uint32(CAPITAL) | tokens["stop"] * np.uint32(STOP)
    )
    return words


def codes(words: Integers) -> Integers:
    """The words without their flags."""
    return (words >> 2).astype(np.uint64)


def run_keys(word_codes: Integers) -> Iterator[tuple[int, Integers]]:
    """For each length from two to five, the key of the run of words that starts at each position."""
    rolling: NDArray[Any] = word_codes * _MIX
    for length in range(2, LONGEST_PHRASE + 1):
        rolling = ((rolling[:-1] ^ rolling[:-1] >> np.uint64(29)) + word_codes[length - 1 :]) * _MIX
        yield length, (rolling >> np.uint64(1)).view(np.int64)


def surroundings(words: Integers, starts: Integers, ends: Integers) -> Integers:
    """A hash of the two words on either side, within the clause. Copied and template text repeat it."""
    before, after = words[starts - 1] >> 2, words[ends] >> 2
    far_before, far_after = (words[starts - 2] >> 2) * (before != 0), (words[ends + 1] >> 2) * (after != 0)
    return np.asarray((((far_before * 31 + before) * 1_000_003 + after) * 31 + far_after) >> 1)


@dataclass(frozen=True, slots=True)
class Occurrences:
    """Where phrases occur: the first place of each phrase on each page."""

    keys: Integers
    pages: Integers  # Index into the pages that were searched.
    contexts: Integers
    usage: Integers  # `Usage` flags.


# Words that lead into a noun phrase, and into a verb. Other languages have no such cue, and rank by the remaining
# evidence.
_LEADS_TO_NOUN = list(map(word_code, "a an the my his her our their your 's of in at on for from with about".split()))
_LEADS_TO_VERB = list(
    map(word_code, "i we he she they you to was is are were am i'm be been just not will can had".split())
)


def find_runs(words: Integers, keys: Integers) -> tuple[Integers, Integers, Integers]:
    """The key, start and end of every occurrence of the phrases with these sorted keys."""
    found = []
    for length, runs in run_keys(codes(words)):
        starts = np.flatnonzero(contains(keys, runs))
        found.append((runs[starts], starts, starts + length))
    matched, starts, ends = map(np.concatenate, zip(*found, strict=True))
    return matched, starts, ends


def find_phrases(pages: Sequence[Integers], keys: Integers) -> Occurrences:
    """Find the phrases with these sorted keys in many pages at once."""
    words = np.concatenate(pages)
    matched, starts, ends = find_runs(words, keys)
    owners = np.searchsorted(np.cumsum([len(page) for page in pages]), starts, side="right")
    order = np.lexsort((owners, matched))
    is_first = np.ones(len(order), bool)
    is_first[1:] = (np.diff(matched[order]) != 0) | (np.diff(owners[order]) != 0)
    first = order[is_first]
    starts, ends = starts[first], ends[first]
    before = words[starts - 1]
    usage = (
        Usage.NAME * ((words[starts] & words[ends - 1] & CAPITAL) != 0)
        + Usage.NOUN * np.isin(before >> 2, _LEADS_TO_NOUN)
        + Usage.OPENS * (before == 0)
        + Usage.VERB * np.isin(before >> 2, _LEADS_TO_VERB)
    )
    return Occurrences(matched[first], owners[first], surroundings(words, starts, ends), usage)
