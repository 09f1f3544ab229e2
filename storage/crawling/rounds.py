"""Runs, and the rounds that they are made of."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select, update

from thresher.storage.schema import rounds, runs


class RoundState(StrEnum):
    """Where a round stands."""

    RUNNING = "running"  # Or interrupted, in which case the next run finishes it.
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class StoredRound:
    """A row of the rounds table."""

    number: int
    run: int
    state: str
    size: int
    revisits: int
    is_selected: bool
    started_at: float
    flow_run: str | None
    error: str | None


def start_run(connection: Connection, limits: Mapping[str, Any], flow_run: str | None) -> int:
    """Record a new run, and return its number."""
    number = _next_number(connection, runs)
    connection.execute(
        insert(runs).values(number=number, started_at=time.time(), limits=json.dumps(limits), flow_run=flow_run)
    )
    return number


def finish_run(connection: Connection, number: int, reason: str) -> None:
    """Record why a run stopped."""
    connection.execute(update(runs).where(runs.c.number == number).values(finished_at=time.time(), stop_reason=reason))


def close_dead_runs(connection: Connection) -> list[str]:
    """End the runs that never ended themselves, and return the flow runs that they left open."""
    ended = (
        update(runs).where(runs.c.finished_at.is_(None)).values(finished_at=time.time(), stop_reason="it was killed")
    )
    left = [*connection.scalars(ended.returning(runs.c.flow_run))]
    left += connection.scalars(select(rounds.c.flow_run).where(rounds.c.state == RoundState.RUNNING))
    return [flow_run for flow_run in left if flow_run]


def limits_of_run(connection: Connection, number: int) -> dict[str, Any]:
    """The flags that held for one run."""
    return dict(json.loads(connection.execute(select(runs.c.limits).where(runs.c.number == number)).scalar_one()))


def plan_round(connection: Connection, run: int, *, size: int, revisits: int) -> int:
    """Record a new round, and return its number."""
    number = _next_number(connection, rounds)
    values = {"number": number, "run": run, "size": size, "revisits": revisits}
    connection.execute(insert(rounds).values(state=RoundState.RUNNING, started_at=time.time(), **values))
    return number


def get_round(connection: Connection, number: int) -> StoredRound | None:
    """One round."""
    row = connection.execute(select(rounds).where(rounds.c.number == number)).first()
    return StoredRound(*row) if row else None


def rounds_in(connection: Connection, state: RoundState) -> list[StoredRound]:
    """The rounds in one state, oldest first."""
    return [
        StoredRound(*row)
        for row in connection.execute(select(rounds).where(rounds.c.state == state).order_by(rounds.c.number))
    ]


def empty_unselected(connection: Connection) -> None:
    """Keep rounds that were interrupted before they selected from spending a later run's budget."""
    connection.execute(
        update(rounds).where(rounds.c.state == RoundState.RUNNING, ~rounds.c.is_selected).values(size=0, revisits=0)
    )


def update_round(connection: Connection, number: int, **values: object) -> None:
    """Change columns of a round."""
    connection.execute(update(rounds).where(rounds.c.number == number).values(**values))


def last_round(connection: Connection) -> int:
    """The highest round number, or zero."""
    return _next_number(connection, rounds) - 1


def _next_number(connection: Connection, table: Table) -> int:
    return int(connection.scalar(select(func.coalesce(func.max(table.c.number), 0))) or 0) + 1
