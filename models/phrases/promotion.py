"""Count candidates, and say which have spread. All of it works on the arrays that the parse step left."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Booleans, Integers, contains, count_distinct, distinct, find
from thresher.models.phrases.candidates import SIGHTING, packed_sightings

# Spellings compared for each phrase.
_SPELLINGS = 15


@dataclass(frozen=True, slots=True)
class Sightings:
    """One entry for each time that a page had a candidate."""

    keys: Integers
    contexts: Integers
    sources: Integers  # The site, or the page in a crawl of one or two sites.
    pages: Integers
    places: Integers  # Among the page's candidates.

    @classmethod
    def of(cls, pages: Sequence[int], sources: Sequence[int], packed: Sequence[bytes]) -> Self:
        """From the packed candidates of pages."""
        records = np.frombuffer(b"".join(map(packed_sightings, packed)), SIGHTING)
        sizes = np.array([candidates[0] for candidates in packed], np.int64)
        places = np.arange(len(records)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        by_source, by_page = (np.repeat(np.array(values, np.int32), sizes) for values in (sources, pages))
        return cls(records["key"], records["context"], by_source, by_page, places.astype(np.uint8))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Several batches as one."""
        return cls(
            *(np.concatenate([getattr(part, name) for part in [cls.of([], [], []), *parts]]) for name in cls.__slots__)
        )

    def where(self, keep: Booleans | Integers) -> Self:
        """Some of the entries."""
        return type(self)(*(getattr(self, name)[keep] for name in self.__slots__))

    def spread_to(self, needed: int) -> Integers:
        """The sorted keys seen in this many sources, and in as many different surroundings.

        One loud blog is a single source. A copied post or a template has a single surrounding.
        """
        keys = np.sort(self.keys)
        frequent = distinct(keys[needed - 1 :][keys[needed - 1 :] == keys[: max(len(keys) - needed + 1, 0)]])
        found = contains(frequent, self.keys)
        groups = find(frequent, self.keys[found])[0]
        sources, contexts = (count_distinct(groups, own[found], len(frequent)) for own in (self.sources, self.contexts))
        return frequent[np.minimum(sources, contexts) >= needed]

    def examples(self, keys: Integers) -> Self:
        """A few sightings of each of these sorted keys, grouped by key."""
        found = self.where(contains(keys, self.keys))
        found = found.where(np.argsort(found.keys, kind="stable"))
        return found.where(np.arange(len(found.keys)) - np.searchsorted(found.keys, found.keys) < _SPELLINGS)
