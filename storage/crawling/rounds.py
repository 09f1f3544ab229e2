"""Runs, rounds, and the fetches that each round owns."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, update

from models.fetching import Fetch, Request, WarcPlace
from models.outcomes import Outcome, State
from models.parsing.document import Kind
from models.web.urls import host_of
from storage.bulk import among, insert_rows, update_rows
from storage.conditions import is_in
from storage.crawling import hosts
from storage.schema import fetches, rounds, runs, urls, warc_files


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


@dataclass(frozen=True, slots=True)
class Fetched:
    """A stored fetch, and what the frontier knows of its URL's past."""

    fetch: Fetch
    archived_to: str | None
    kind: Kind
    is_seed: bool
    redirects: int
    revisit_every: float | None
    etag: str | None
    modified: str | None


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


def unfetched(connection: Connection, number: int | None = None) -> list[Request]:
    """The URLs that a round owns and has no fetch for, best first. By default, those of all rounds but failed ones."""
    failed = select(rounds.c.number).where(rounds.c.state == RoundState.FAILED)
    owned = urls.c.round.not_in(failed) if number is None else urls.c.round == number
    query = select(*(urls.c[name] for name in Request.__slots__[1:]), urls.c.id).where(is_in(State.SELECTED), owned)
    query = query.where(~select(fetches.c.url_id).where(_own_fetch()).exists()).order_by(
        urls.c.priority.desc(), urls.c.id
    )
    return [Request(url_id, url, Kind(kind), *rest) for url, kind, *rest, url_id in connection.execute(query)]


def owners(connection: Connection, ids: Iterable[int]) -> dict[int, int]:
    """The round that owns each of those URLs that are selected."""
    query = select(urls.c.id, urls.c.round).where(among(connection, urls.c.id, ids), urls.c.state == State.SELECTED)
    return dict(connection.execute(query).all())


def record_fetches(connection: Connection, number: int, ended: Sequence[Fetch]) -> None:
    """Give fetches to a round. One that carried over from an earlier round changes owner with it."""
    hosts.count_requests(connection, Counter(host_of(fetch.url) for fetch in ended if fetch.was_requested))
    update_rows(connection, urls, id=[fetch.url_id for fetch in ended], round=[number] * len(ended))
    insert_rows(
        connection,
        fetches,
        round=[number] * len(ended),
        url_id=[fetch.url_id for fetch in ended],
        fetched_at=[fetch.fetched_at for fetch in ended],
        was_requested=[fetch.was_requested for fetch in ended],
        outcome=[fetch.failure for fetch in ended],
        detail=[fetch.detail for fetch in ended],
        file=[fetch.place and fetch.place.file for fetch in ended],
        start=[fetch.place and fetch.place.offset for fetch in ended],
        length=[fetch.place and fetch.place.length for fetch in ended],
    )


def record_outcomes(
    connection: Connection, number: int, ids: Sequence[int], outcomes: Sequence[Outcome], details: Sequence[str]
) -> None:
    """Record what each of a round's responses turned out to be."""
    update_rows(connection, fetches, round=[number] * len(ids), url_id=ids, outcome=outcomes, detail=details)


def drop_fetches(connection: Connection, number: int, ids: Iterable[int]) -> None:
    """Forget fetches whose responses are lost, so that the round makes them again."""
    connection.execute(delete(fetches).where(fetches.c.round == number, among(connection, fetches.c.url_id, ids)))


def awaiting_commit(connection: Connection, number: int) -> list[Fetched]:
    """The fetches of the URLs that a round still owns."""
    return _fetched(connection, _own_fetch(), is_in(State.SELECTED), urls.c.round == number)


def responses_of_round(connection: Connection, number: int) -> list[Fetched]:
    """The fetches of a round that were a URL's latest to give a document."""
    documents = (
        Outcome.PAGE,
        Outcome.FEED,
        Outcome.SITEMAP,
        Outcome.NOINDEX,
        Outcome.OTHER_LANGUAGE,
        Outcome.DUPLICATE,
    )
    later = fetches.alias()
    replaced = select(later.c.url_id).where(
        later.c.url_id == fetches.c.url_id, later.c.round > number, later.c.outcome.in_(documents)
    )
    return _fetched(
        connection,
        fetches.c.round == number,
        fetches.c.outcome.in_(documents),
        fetches.c.file.is_not(None),
        ~replaced.exists(),
    )


def outcome_counts(connection: Connection, number: int) -> dict[str, int]:
    """How many of a round's URLs ended each way."""
    query = select(fetches.c.outcome, func.count()).where(fetches.c.round == number).group_by(fetches.c.outcome)
    return dict(connection.execute(query.order_by(func.count().desc())).all())


def last_round(connection: Connection) -> int:
    """The highest round number, or zero."""
    return _next_number(connection, rounds) - 1


def _fetched(connection: Connection, *conditions: ColumnElement[bool]) -> list[Fetched]:
    past = (urls.c[name] for name in Fetched.__slots__[3:])
    query = (
        select(fetches, urls.c.url, warc_files.c.archived_to, urls.c.kind, *past)
        .join_from(urls, fetches, fetches.c.url_id == urls.c.id)
        .outerjoin(warc_files, warc_files.c.name == fetches.c.file)
        .where(*conditions)
        .order_by(fetches.c.fetched_at)
    )
    found = []
    for _, url_id, moment, _, outcome, detail, file, start, length, url, archived_to, kind, *rest in connection.execute(
        query
    ):
        place = WarcPlace(file, start, length) if file else None
        found.append(
            Fetched(
                Fetch(url_id, url, moment, place, None if place else Outcome(outcome), detail),
                archived_to,
                Kind(kind),
                *rest,
            )
        )
    return found


def _own_fetch() -> ColumnElement[bool]:
    return (fetches.c.round == urls.c.round) & (fetches.c.url_id == urls.c.id)


def _next_number(connection: Connection, table: Table) -> int:
    return int(connection.scalar(select(func.coalesce(func.max(table.c.number), 0))) or 0) + 1
