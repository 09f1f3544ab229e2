"""Prune tunnels, and work out which rows of the frontier have to be written."""

from dataclasses import dataclass

import numpy as np

from thresher.models.links.evidence import pack_evidence
from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import State
from thresher.models.ranking.strategies import Strategy
from thresher.tasks.round.evaluate import Evaluation
from thresher.tasks.step import step

# A priority that has moved by less than this share is not worth a write.
_NEGLIGIBLE = 0.01


@dataclass(frozen=True, slots=True)
class FrontierChanges:
    """The rows to write."""

    new: list[KnownUrl]
    changed: list[KnownUrl]


@step("prune tunnels")
def prune_tunnels(strategy: Strategy, evaluation: Evaluation) -> FrontierChanges:
    """Abandon links that lie too deep in a tunnel, and bring back those that a better path has reached."""
    urls, priority = evaluation.signals.urls, evaluation.priority
    if not len(urls):
        return FrontierChanges(evaluation.skipped, [])
    before, was_pruned, is_seed = np.array(
        [(row.priority, row.state == State.PRUNED, row.is_seed) for row in urls.rows]
    ).T
    is_pruned = strategy.prunes(evaluation.signals, priority) & (is_seed == 0)
    has_moved = np.abs(priority - before) > _NEGLIGIBLE * before
    written = np.flatnonzero(evaluation.is_new | evaluation.has_new_links | has_moved | (is_pruned != was_pruned))
    columns = (
        written.tolist(),
        pack_evidence(urls.evidence[written]),
        is_pruned[written].tolist(),
        priority[written].tolist(),
    )
    rows = []
    for index, evidence, pruned, value, shares in zip(*columns, evaluation.shares[written].astype("<f2"), strict=True):
        row = urls.rows[index]
        state = State.PRUNED if pruned else State.WAITING
        rows.append(row._replace(evidence=evidence, state=state, priority=value, shares=shares.tobytes()))
    new = int(evaluation.is_new.sum())  # They come first.
    return FrontierChanges(rows[:new] + evaluation.skipped, rows[new:])
