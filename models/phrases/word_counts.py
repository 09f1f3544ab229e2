"""On how many of the crawl's pages each word stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, distinct, look_up, pack_arrays, unpack_arrays

# Past this many words the rarest are dropped, which keeps a night's cost flat.
_WORDS_KEPT = 400_000


@dataclass(frozen=True, slots=True)
class WordCounts:
    """A statistic for cohesion only, so pages that change later are not taken out of it."""

    codes: Integers  # Sorted.
    counts: Floats
    last_page: int = 0

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        """Stored counts, or empty ones."""
        if packed is None:
            return cls(np.zeros(0, np.uint32), np.zeros(0, np.float32))
        arrays = unpack_arrays(packed)
        return cls(arrays["codes"], arrays["counts"], int(arrays["last_page"]))

    def pack(self) -> bytes:
        """The counts as an .npz file."""
        return pack_arrays({"codes": self.codes, "counts": self.counts, "last_page": self.last_page})

    def with_pages(self, pages: Sequence[Integers], last_page: int) -> Self:
        """The counts with the words of more pages."""
        owners = np.repeat(np.arange(len(pages)), [len(page) for page in pages])
        seen = distinct((np.concatenate(pages) >> 2).astype(np.int64) << 32 | owners) >> 32
        codes = distinct(np.concatenate([self.codes, distinct(seen).astype(np.uint32)]))
        counts = np.diff(np.searchsorted(seen, np.append(codes.astype(np.int64), 1 << 32))).astype(np.float32)
        counts[np.searchsorted(codes, self.codes)] += self.counts
        kept = np.sort(np.argsort(-counts, kind="stable")[:_WORDS_KEPT]) if len(codes) > _WORDS_KEPT else slice(None)
        return type(self)(codes[kept], counts[kept], last_page)

    def of(self, codes: Integers) -> Floats:
        """The count of each word."""
        return look_up(self.codes, self.counts, codes)
