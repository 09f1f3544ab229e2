"""A batch of the frontier's URLs, column by column."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from thresher.models.arrays import Floats, Integers
from thresher.models.links.clusters import FORM, LEVELS, UrlShape, cluster_names, url_shape
from thresher.models.links.evidence import Evidence, unpack_evidence
from thresher.models.outcomes import Outcome, State


class KnownUrl(NamedTuple):
    """One row of the frontier."""

    id: int
    url: str
    anchor: str  # That of the first link to it that had one.
    evidence: bytes
    kind: int = 0
    state: str = State.WAITING
    priority: float = 0.0
    attempts: int = 0
    is_seed: bool = False
    parent: int | None = None  # The page on which it was first found.
    outcome: Outcome | str | None = None
    shares: bytes | None = None


class UrlBatch:
    """Rows of the frontier, with the columns that ranking needs as arrays."""

    def __init__(self, rows: Iterable[KnownUrl]) -> None:
        self.rows = list(rows)
        self.ids: Integers = np.array([row.id for row in self.rows], np.int64)
        self.evidence: Evidence = unpack_evidence([row.evidence for row in self.rows])
        self.kinds: Integers = np.array([row.kind for row in self.rows], np.int64)

    def __len__(self) -> int:
        return len(self.rows)

    def field(self, name: str) -> Floats:
        """One field of the evidence."""
        return self.evidence[name].astype(np.float32)

    @cached_property
    def shapes(self) -> Sequence[UrlShape]:
        """What each URL's own text says."""
        return [url_shape(row.url) for row in self.rows]

    @cached_property
    def clusters(self) -> Integers:
        """The clusters of each URL, of shape (urls, LEVELS)."""
        return np.array([shape.clusters for shape in self.shapes], np.int64).reshape(-1, LEVELS)

    @cached_property
    def form(self) -> dict[str, Floats]:
        """What the form of each URL says of its kind."""
        columns = np.array([shape.form for shape in self.shapes], np.float32).reshape(-1, len(FORM)).T
        return dict(zip(FORM, columns, strict=True))

    def cluster_names(self, level: int) -> dict[int, str]:
        """The readable names of these URLs' clusters at one level."""
        rows = dict(zip(self.clusters[:, level].tolist(), self.rows, strict=True))
        return {cluster: cluster_names(row.url)[level] for cluster, row in rows.items()}
