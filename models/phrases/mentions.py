"""Which promoted phrases each page has. A page's mentions are stored together, as two arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Booleans, Integers

_USAGE_BITS = 4


@dataclass(frozen=True, slots=True)
class Mentions:
    """One entry for each phrase on each page, page after page."""

    owners: Integers  # What each page stands for: its place in a batch, unless the caller gave something else.
    phrases: Integers  # Ids.
    uses: Integers  # A hash of the surroundings of its first place, and then its `Usage` flags.

    @classmethod
    def of(cls, pages: Integers, phrases: Integers, contexts: Integers, usage: Integers) -> Self:
        """From entries in any order."""
        order = np.argsort(pages, kind="stable")
        uses = contexts.astype(np.uint32) << _USAGE_BITS | usage.astype(np.uint32)
        return cls(pages[order], phrases[order], uses[order])

    @classmethod
    def unpack(cls, phrases: Sequence[bytes], uses: Sequence[bytes], owners: Integers | None = None) -> Self:
        """From the stored arrays of some pages."""
        sizes = np.fromiter(map(len, phrases), np.int32, len(phrases)) // 4
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32) if owners is None else owners, sizes)
        return cls(owners, np.frombuffer(b"".join(phrases), "<u4"), np.frombuffer(b"".join(uses), "<u4"))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Several batches as one."""
        parts = [cls.unpack([], []), *parts]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__slots__))

    def pack(self, pages: int) -> tuple[list[bytes], list[bytes]]:
        """The reverse of `unpack`, for this many pages."""
        edges = (4 * np.searchsorted(self.owners, np.arange(pages + 1))).tolist()
        phrases, uses = (array.astype("<u4").tobytes() for array in (self.phrases, self.uses))
        spans = list(map(slice, edges, edges[1:]))
        return [phrases[span] for span in spans], [uses[span] for span in spans]

    @property
    def contexts(self) -> Integers:
        """The hashes of the surroundings."""
        return self.uses >> _USAGE_BITS

    @property
    def usage(self) -> Integers:
        """The `Usage` flags."""
        return self.uses & (1 << _USAGE_BITS) - 1

    def where(self, keep: Booleans) -> Self:
        """Some of the entries."""
        return type(self)(self.owners[keep], self.phrases[keep], self.uses[keep])
