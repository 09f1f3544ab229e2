"""All that the pages linking to a URL say about it, in a record of fixed size.

Each new link updates the record, so ranking a URL never walks the link graph.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import Floats, Integers
from thresher.models.links.yields import link_group

Evidence: TypeAlias = NDArray[np.void]
PARENTS_KEPT = 4
# A link that a site repeats in its menus says this little, next to one that an author chose.
NAVIGATION_WEIGHT = 0.15
_SUMS = ("weight", "relevance", "context", "degree")
_MAXIMA = ("best_closeness", "best_anchor", "best_context", "inherited", "depth", "published")
_MINIMA = ("distance", "hops", "chain")
_FURTHER_MAXIMA = (
    "is_entry",
    "listed_terms",  # How far a listing that has it is named after the topic: in terms,
    "listed_cosine",  # and under the prior.
    "continues",  # It is a further page of a listing, or its feed.
    "more_pages",  # That listing has further pages.
    "fresh",  # The share of a parent's links that were new.
    "in_language",
    "other_language",
)
EVIDENCE = np.dtype(
    [(name, "<f4") for name in _SUMS]  # All but the first are weighted by each link's weight.
    + [(name, "<f8" if name == "published" else "<f2") for name in _MAXIMA + _MINIMA]
    # The most relevant pages that link here outside their menus, and the block in each.
    + [("parents", "<u4", PARENTS_KEPT), ("blocks", "<u2", PARENTS_KEPT), ("ranks", "<f2", PARENTS_KEPT)]
    + [(name, "<f2") for name in _FURTHER_MAXIMA]
)
_FAR = 60_000  # The largest round number that a half-precision float holds.


@dataclass(frozen=True, slots=True)
class NewLinks:
    """The links that a round found, one entry each."""

    values: dict[str, Floats]  # For each scalar field of the evidence.
    parents: Integers  # Tags; zero for a navigation link.
    blocks: Integers


def no_evidence(count: int) -> Evidence:
    """Records for URLs that nothing links to yet."""
    evidence = np.zeros(count, EVIDENCE)
    for name in _MINIMA:
        evidence[name] = _FAR
    return evidence


def seed_evidence(*, depth: float) -> bytes:
    """The record of a URL that starts a path."""
    evidence = np.zeros(1, EVIDENCE)
    evidence["depth"] = depth
    return evidence.tobytes()


def path_only(evidence: Evidence, *, depth: float) -> Evidence:
    """The records without anything that depended on the topic. Every tunnel starts afresh."""
    kept = np.zeros(len(evidence), EVIDENCE)
    for name in ("hops", "chain", "published"):
        kept[name] = evidence[name]
    kept["depth"] = depth
    return kept


def parent_groups(evidence: Evidence) -> tuple[Integers, Integers]:
    """The groups of the pages that link to each URL, and of its block in each, of shape (urls, PARENTS_KEPT)."""
    return link_group(evidence["parents"]), link_group(evidence["parents"], evidence["blocks"])


def unpack_evidence(records: list[bytes]) -> Evidence:
    """Stored records as one array that can be changed."""
    return np.frombuffer(bytearray(b"".join(records)), EVIDENCE)


def pack_evidence(evidence: Evidence) -> list[bytes]:
    """Each record as it is stored."""
    packed, size = evidence.tobytes(), EVIDENCE.itemsize
    return [packed[start : start + size] for start in range(0, len(packed), size)]


def add_links(evidence: Evidence, targets: Integers, links: NewLinks, chosen: Integers) -> None:
    """Fold the `chosen` links into the evidence, in place. `targets` gives each one's record."""
    if not len(chosen):
        return
    order = np.lexsort((-links.values["relevance"][chosen] * (links.parents[chosen] != 0), targets))
    targets, chosen = targets[order], chosen[order]
    touched, starts, sizes = np.unique(targets, return_index=True, return_counts=True)
    for names, combine in ((_SUMS, np.add), (_MAXIMA + _FURTHER_MAXIMA, np.maximum), (_MINIMA, np.minimum)):
        for name in names:
            evidence[name][touched] = combine(
                evidence[name][touched], combine.reduceat(links.values[name][chosen], starts)
            )
    for place in range(PARENTS_KEPT):
        rows, offered = touched[sizes > place], chosen[starts[sizes > place] + place]
        rank = np.where(links.parents[offered] != 0, 1 + links.values["relevance"][offered], 0)
        weakest = evidence["ranks"][rows].argmin(axis=1)
        better = rank > evidence["ranks"][rows, weakest]
        slots = rows[better], weakest[better]
        evidence["ranks"][slots] = rank[better]
        evidence["parents"][slots] = links.parents[offered[better]]
        evidence["blocks"][slots] = links.blocks[offered[better]]
