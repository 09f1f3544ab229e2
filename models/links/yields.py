"""What the fetched links of a group have brought. Its yield is their mean relevance.

A group is a URL cluster, the links of one page, or those of one DOM block.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, find, floats, sum_by

_WHOLE_PAGE = 0xFFFF
# What is summed over a group's fetched links.
SUMS = (
    "total",  # Their relevance.
    "count",
    "listings",
    "closeness",
    "speaks",  # Those in a language of the topic.
    "seeds",
    "new_links",
    "promise",  # The log of how many new links of each name the topic.
    "expected",  # The chance that the link model gave each,
    "brought",  # and how certainly it was then relevant.
)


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
    sums: dict[str, Floats]

    @classmethod
    def of(cls, ids: Integers, **sums: Floats) -> Self:
        """Add up entries that may repeat a group. A sum that is not given is zero."""
        groups, inverse = np.unique(ids, return_inverse=True)
        return cls(groups, {name: sum_by(inverse, sums.get(name, np.zeros(len(ids))), len(groups)) for name in SUMS})

    def __add__(self, other: Self) -> Self:
        sums = {name: np.append(self.sums[name], other.sums[name]) for name in SUMS}
        return self.of(np.append(self.ids, other.ids), **sums)

    def at(self, ids: Integers) -> "GroupSums":
        """The sums of these groups, in arrays of the shape of `ids`."""
        places, found = find(self.ids, ids)
        places = np.where(found, places, -1)
        return GroupSums({name: np.append(values, 0)[places] for name, values in self.sums.items()})


class GroupSums(dict[str, Floats]):
    """Each of `SUMS` for some groups."""

    def mean(self, name: str, prior: Floats | float, strength: float) -> Floats:
        """The mean over each group's links, as if it also had `strength` links of value `prior`."""
        return floats((self[name] + strength * prior) / (self["count"] + strength))
