"""Pick one page's candidate phrases. This runs where the page is parsed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Booleans, Integers, runs_of_equals
from thresher.models.phrases.matching import CAPITAL, MARGIN, STOP, codes, run_keys, surroundings, word_code
from thresher.models.text.lexicon import Lexicon, Tokens

# A phrase that spreads is a candidate on enough pages at this cap; back-indexing finds the others.
CANDIDATES_PER_PAGE = 48
SIGHTING = np.dtype([("key", "<i8"), ("context", "<u4")])
# Candidates come from a page's first words, which bounds the work on a book.
_WORDS_READ = 2_000
# The stop words that may stand inside any phrase. Others may only inside a name: "Gone with the Wind".
_CONNECTORS = np.array(
    [word_code(word) for word in ("of", "'s", "de", "la", "del", "di", "du", "von", "der", "van")], np.uint64
)
# In units of IDF: what capitals and each doubling of the count are worth, and what each further word costs.
_NAME_BONUS, _REPEAT_BONUS, _LENGTH_COST = 4.0, 1.5, 1.5


@dataclass(frozen=True, slots=True)
class Candidates:
    """A page's candidate phrases, best first."""

    keys: Integers
    contexts: Integers
    spellings: list[str]

    def where(self, keep: Booleans) -> Self:
        """Some of the candidates."""
        spellings = [self.spellings[index] for index in np.flatnonzero(keep).tolist()]
        return type(self)(self.keys[keep], self.contexts[keep], spellings)

    def pack(self) -> bytes:
        """Their number in a byte, then a key and a context for each, then the spellings."""
        sightings = np.empty(len(self.keys), SIGHTING)
        sightings["key"], sightings["context"] = self.keys, self.contexts
        return bytes([len(self.keys)]) + sightings.tobytes() + "\n".join(self.spellings).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        sightings = np.frombuffer(packed_sightings(packed), SIGHTING)
        return cls(sightings["key"], sightings["context"], packed[1 + sightings.nbytes :].decode().split("\n"))


def packed_sightings(packed: bytes) -> bytes:
    """Just the keys and contexts of packed candidates, which is all that counting needs."""
    return packed[1 : 1 + packed[0] * SIGHTING.itemsize]


def extract_candidates(tokens: Tokens, words: Integers, lexicon: Lexicon) -> Candidates:
    """Runs of two to five words that cross no punctuation, and neither start nor end with a stop word."""
    words = words[: _WORDS_READ + 2 * MARGIN].copy()
    words[-MARGIN:] = 0
    word_codes = codes(words)
    idf = np.zeros(len(words))
    idf[MARGIN:-MARGIN] = tokens["idf"][:_WORDS_READ]
    is_word, is_stop, is_capital = words != 0, (words & STOP) != 0, (words & CAPITAL) != 0
    is_edge = is_word & ~is_stop
    is_plain = is_edge | (word_codes == _CONNECTORS[:, None]).any(axis=0)

    starts = np.flatnonzero(is_edge)
    plain = np.ones(len(starts), bool)
    found = []
    for length, runs in run_keys(word_codes):
        unbroken = is_word[starts + length - 1]
        starts, plain = starts[unbroken], plain[unbroken]
        lasts = starts + length - 1
        plain &= is_plain[lasts]
        # A number may end a name, as in "Apollo 13".
        is_name = is_capital[starts] & (is_capital[lasts] | ((idf[lasts] == 0) & (length == 2)))
        keep = is_edge[lasts] & (is_name | plain if length <= 4 else is_name)
        found.append((runs[starts[keep]], starts[keep], lasts[keep] + 1, is_name[keep]))
    keys, starts, ends, is_name = map(np.concatenate, zip(*found, strict=True))

    _, groups, first = runs_of_equals(keys)
    counts = np.append(groups[1:], len(keys)) - groups
    keys, starts, ends = keys[first], starts[first], ends[first]
    rarity = (idf[starts] + np.where(is_name[first] & (idf[ends - 1] == 0), idf[starts], idf[ends - 1])) / 2
    promise = rarity + _NAME_BONUS * is_name[first] + _REPEAT_BONUS * np.log2(counts) - _LENGTH_COST * (ends - starts)
    best = np.argsort(-promise, kind="stable")
    best = best[rarity[best] > 0][:CANDIDATES_PER_PAGE]
    starts, ends = starts[best], ends[best]
    entries = tokens["entry"][:_WORDS_READ].tolist()
    spans = zip((starts - MARGIN).tolist(), (ends - MARGIN).tolist(), strict=True)
    return Candidates(keys[best], surroundings(words, starts, ends), [lexicon.spell(entries[a:b]) for a, b in spans])
