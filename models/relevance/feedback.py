"""What a crawl has learned about its topic, in the form in which it is stored."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, look_up, pack_arrays, unit, unpack_arrays
from thresher.models.relevance.batch import Profiles

# Terms past these add nothing to a cosine, and would only make the stored scorer large.
_TERMS_KEPT = 4_000


@dataclass(frozen=True, slots=True)
class Direction:
    """A vector in each of the spaces that pages live in."""

    terms: Integers  # Sorted.
    lexical: Floats
    prior: Floats
    topical: Floats

    @classmethod
    def of(cls, pages: Profiles, topical: Floats, weights: Floats) -> Self:
        """The weighted sum of pages, with unit length in each space."""
        lexical = unit(pages.term_sum(weights))
        kept = np.sort(np.argsort(-np.abs(lexical))[:_TERMS_KEPT])
        weights = weights.astype(np.float32)
        return cls(pages.vocabulary[kept], lexical[kept], unit(weights @ pages.vectors), unit(weights @ topical))

    def weights_of(self, terms: Integers) -> Floats:
        """The lexical weight of each term."""
        return look_up(self.terms, self.lexical, terms)


@dataclass(frozen=True, slots=True)
class Feedback:
    """What a crawl has learned about its topic."""

    extension: Direction
    contrast: Direction  # Relevant pages less irrelevant ones; links are read against it.
    confidence: float  # From 0 to 1: whether any page is on topic in the user's own words.
    trust: float
    level: float  # The match of the best pages.
    member_ids: Integers  # The pages in the extension, sorted,
    member_bias: Floats  # and what each gains by matching itself.
    similar: Floats  # Regression from a page's vectors to the verdicts on the sample.

    def pack(self) -> bytes:
        """The feedback as an .npz file."""
        fields = asdict(self)
        nested = {
            f"{name}.{part}": array for name in ("extension", "contrast") for part, array in fields.pop(name).items()
        }
        return pack_arrays(fields | nested)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        arrays = unpack_arrays(packed)
        directions = {
            name: Direction(*(arrays.pop(f"{name}.{part}") for part in Direction.__slots__))
            for name in ("extension", "contrast")
        }
        scalars = {name: float(arrays.pop(name)) for name in ("confidence", "trust", "level")}
        arrays |= directions | scalars
        return cls(**arrays)
