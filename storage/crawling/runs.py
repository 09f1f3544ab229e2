"""The runs of a crawl, and how far each has come."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from thresher.storage.schema import runs


@dataclass(frozen=True, slots=True)
class Progress:
    """What one run has done."""

    requests: int
    revisits: int  # Those that count toward the share for revisits.
    pages: int  # New ones, without copies.
    harvest: float | None = None  # The whole crawl's, as `status` gives it. It is costly, so only displays get it.


def start(connection: Connection, limits: Mapping[str, Any], flow_run: str | None) -> int:
    """Record a new run, and return its number."""
    number = int(connection.scalar(select(func.max(runs.c.number))) or 0) + 1
    connection.execute(
        insert(runs).values(number=number, started_at=time.time(), limits=json.dumps(limits), flow_run=flow_run)
    )
    return number


def count(connection: Connection, number: int, **more: int) -> None:
    """Add to the fields of a run's `Progress`."""
    totals = {name: runs.c[name] + value for name, value in more.items()}
    connection.execute(update(runs).where(runs.c.number == number).values(totals))


def progress(connection: Connection, number: int) -> Progress:
    """How far a run has come."""
    return Progress(*connection.execute(select(*runs.c[Progress.__slots__[:-1]]).where(runs.c.number == number)).one())


def finish(connection: Connection, number: int, reason: str) -> None:
    """Record why a run stopped."""
    connection.execute(update(runs).where(runs.c.number == number).values(finished_at=time.time(), stop_reason=reason))


def close_own(connection: Connection, flow_run: str, reason: str) -> None:
    """End a flow run's run, unless it has ended."""
    own = runs.c.flow_run == flow_run, runs.c.finished_at.is_(None)
    connection.execute(update(runs).where(*own).values(finished_at=time.time(), stop_reason=reason))


def close_dead(connection: Connection) -> list[str]:
    """End the runs that never ended themselves, and return their flow runs."""
    ended = (
        update(runs).where(runs.c.finished_at.is_(None)).values(finished_at=time.time(), stop_reason="it was killed")
    )
    return [flow_run for flow_run in connection.scalars(ended.returning(runs.c.flow_run)) if flow_run]


def limits_of(connection: Connection, number: int) -> dict[str, Any]:
    """The flags that held for one run."""
    return dict(json.loads(connection.execute(select(runs.c.limits).where(runs.c.number == number)).scalar_one()))
