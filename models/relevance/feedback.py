"""What a crawl has learned about its topic, in the form in which it is stored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Self

from thresher.models.arrays import Floats, Integers, look_up, pack_arrays, unit, unpack_arrays
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.comparison import Rarity
from thresher.models.relevance.extension import Extension, heaviest
from thresher.models.relevance.marks import MarkClassifier


@dataclass(frozen=True, slots=True)
class Direction:
    """A unit vector among terms, and one under the prior."""

    terms: Integers  # Sorted.
    lexical: Floats
    prior: Floats

    @classmethod
    def between(cls, pages: Profiles, relevance: Floats) -> Self:
        """The mean of the relevant pages, less that of the others."""
        sides = relevance / (relevance.sum() + 1) - (1 - relevance) / ((1 - relevance).sum() + 1)
        prior = unit(sides.astype(pages.vectors.dtype) @ pages.vectors)
        return cls(*heaviest(pages, unit(pages.term_sum(sides))), prior)

    def weights_of(self, terms: Integers) -> Floats:
        """The lexical weight of each term."""
        return look_up(self.terms, self.lexical, terms)


@dataclass(frozen=True, slots=True)
class Feedback:
    """What a crawl has learned about its topic.

    That of release 0.1.0, and that from a user's own scorer, has only the first two parts.
    """

    contrast: Direction  # Links are read against it.
    confidence: float  # From 0 to 1: whether any page is on topic in the user's own words.
    rarity: Rarity | None = None
    sample: Extension | None = None
    marks: MarkClassifier | None = None

    def pack(self) -> bytes:
        """The feedback as an .npz file."""
        return pack_arrays(dict(_flattened(self, "")))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        arrays = unpack_arrays(packed)
        return cls(
            _nested(Direction, arrays, "contrast."),
            float(arrays["confidence"]),
            _nested(Rarity, arrays, "rarity."),
            _nested(Extension, arrays, "sample."),
            _nested(MarkClassifier, arrays, "marks."),
        )


def _flattened(record: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in fields(record):
        if is_dataclass(value := getattr(record, field.name)):
            yield from _flattened(value, f"{prefix}{field.name}.")
        elif value is not None:
            yield prefix + field.name, value


def _nested(kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
    if not any(name.startswith(prefix) for name in arrays):
        return None
    return kind(
        *(
            _nested(field.type, arrays, f"{prefix}{field.name}.")
            if is_dataclass(field.type)
            else arrays[prefix + field.name]
            for field in fields(kind)
        )
    )
