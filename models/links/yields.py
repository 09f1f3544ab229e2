"""The yield of a group of links: the mean relevance of those fetched so far.

A group is a URL cluster, the links of one page, or those of one DOM block.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, floats, look_up, sum_by

_WHOLE_PAGE = 0xFFFF


def page_tag(url_ids: Integers) -> Integers:
    """A page's identity in 32 bits, which is how evidence remembers it. It is never zero."""
    return (url_ids & 0xFFFFFFFF | 1).astype(np.uint32)


def link_group(tags: Integers, blocks: Integers | int = _WHOLE_PAGE) -> Integers:
    """The group of the links in one block of a page or, by default, in the whole page."""
    return tags.astype(np.int64) << 16 | blocks


@dataclass(frozen=True, slots=True)
class Yields:
    """Sums for some groups. Any other group has nothing fetched."""

    ids: Integers  # Sorted.
    totals: Floats
    counts: Floats

    @classmethod
    def of(cls, ids: Integers, totals: Floats, counts: Floats) -> Self:
        """Add up entries that may repeat a group."""
        groups, inverse = np.unique(ids, return_inverse=True)
        return cls(groups, sum_by(inverse, totals, len(groups)), sum_by(inverse, counts, len(groups)))

    def __add__(self, other: Self) -> Self:
        ids, totals = np.append(self.ids, other.ids), np.append(self.totals, other.totals)
        return self.of(ids, totals, np.append(self.counts, other.counts))

    def count(self, ids: Integers) -> Floats:
        """How many links of each group were fetched."""
        return look_up(self.ids, self.counts, ids)

    def smoothed(self, ids: Integers, prior: Floats | float, strength: float) -> Floats:
        """Each group's yield, as if it also had `strength` pages of relevance `prior`."""
        return floats((look_up(self.ids, self.totals, ids) + strength * prior) / (self.count(ids) + strength))
