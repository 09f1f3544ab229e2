"""How far a phrase must spread to count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from thresher.models.hashing import hash31

# With fewer sites than this, distinct pages are counted instead.
_FEWEST_SITES = 3


@dataclass(frozen=True, slots=True)
class Spread:
    """The bar for promotion in one crawl."""

    counts_pages: bool
    needed: int

    @classmethod
    def of(cls, sites: int, pages: int) -> Self:
        """Three sources in a small crawl, and one more for each tenfold past a hundred, where chance repeats more."""
        counts_pages = sites < _FEWEST_SITES
        return cls(counts_pages, max(3, 2 + int(math.log10(max(pages if counts_pages else sites, 1)))))


def site_codes(sites: Sequence[str]) -> list[int]:
    """A number for each site, under which its pages count as one source."""
    return list(map({site: hash31(site) for site in set(sites)}.__getitem__, sites))
