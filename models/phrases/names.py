"""Tell names by how pages write them."""

import re
from typing import NamedTuple

import numpy as np

from thresher.models.arrays import Integers
from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.usage import Usage

_NUMBERED = re.compile(r".*[ -]\d[\d.,:/]*")


class Capitals(NamedTuple):
    """How one phrase is written, in pages."""

    pages: int
    capitalised: int  # Its first and last words have capitals.
    opening: int  # Those of the capitalised where it opens a clause.

    def make_a_name(self, *, trust_last_word: bool) -> bool:
        """Whether most pages capitalise it, and not only in headings.

        At the start of a clause only the last word's capital tells anything, and not even that if it always has one.
        """
        unclear = 0 if trust_last_word else self.opening
        return self.capitalised > self.opening and 2 * (self.capitalised - unclear) > self.pages - unclear


def count_capitals(ids: Integers, mentions: Mentions) -> Integers:
    """The fields of `Capitals` for some phrases, of shape (phrases, 3)."""
    size, usage = int(ids.max(initial=0)) + 1, mentions.usage
    wanted = 0, Usage.NAME, Usage.NAME | Usage.OPENS
    return np.stack([np.bincount(mentions.phrases[usage & flags == flags], minlength=size)[ids] for flags in wanted], 1)


def is_numbered_name(spelling: str) -> bool:
    """Whether a phrase's usual spelling is that of "Apollo 13". A number has no capital, so `Usage` misses these."""
    return spelling[0].isupper() and bool(_NUMBERED.fullmatch(spelling))
