"""The rounds of a crawl."""

import time
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, func, insert, select, update

from thresher.storage.schema import rounds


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
    has_claimed: bool
    started_at: float
    flow_run: str | None
    error: str | None


def start(connection: Connection, run: int) -> int:
    """Record a new round, and return its number."""
    number = last_round(connection) + 1
    connection.execute(insert(rounds).values(number=number, run=run, state=RoundState.RUNNING, started_at=time.time()))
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


def update_round(connection: Connection, number: int, **values: object) -> None:
    """Change columns of a round."""
    connection.execute(update(rounds).where(rounds.c.number == number).values(**values))


def last_round(connection: Connection) -> int:
    """The highest round number, or zero."""
    return int(connection.scalar(select(func.max(rounds.c.number))) or 0)


def last_before_run(connection: Connection, run: int) -> int:
    """The highest round number of the earlier runs, or zero."""
    earlier = select(rounds.c.number).where(rounds.c.run < run).order_by(rounds.c.number.desc())
    return connection.scalar(earlier.limit(1)) or 0
