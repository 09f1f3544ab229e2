"""The requests that each round owns, and how they ended."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, func, select

from thresher.models.fetching import Fetch, Request, WarcPlace
from thresher.models.outcomes import Outcome, State
from thresher.models.parsing.document import Kind
from thresher.models.web.urls import host_of
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.conditions import is_in
from thresher.storage.crawling import hosts
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.schema import fetches, rounds, urls, warc_files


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
    attempts: int
    due_at: float | None
    uses_cookie: bool


def unfetched(connection: Connection, number: int | None = None) -> list[Request]:
    """The URLs that a round owns and has no fetch for, revisits and then the best first.

    By default, those of all rounds but failed ones.
    """
    failed = select(rounds.c.number).where(rounds.c.state == RoundState.FAILED)
    owned = urls.c.round.not_in(failed) if number is None else urls.c.round == number
    query = select(*(urls.c[name] for name in Request.__slots__[1:]), urls.c.id).where(is_in(State.SELECTED), owned)
    query = query.where(~select(fetches.c.url_id).where(_own_fetch()).exists()).order_by(
        urls.c.due_at.is_(None), urls.c.priority.desc(), urls.c.id
    )
    return [Request(url_id, url, Kind(kind), *rest) for url, kind, *rest, url_id in connection.execute(query)]


def owners(connection: Connection, ids: Iterable[int]) -> dict[int, int]:
    """The round that owns each of those URLs that are selected."""
    query = select(urls.c.id, urls.c.round).where(among(connection, urls.c.id, ids), urls.c.state == State.SELECTED)
    return dict(connection.execute(query).all())


def record(connection: Connection, number: int, ended: Sequence[Fetch]) -> int:
    """Give fetches to a round, and return how many were a URL's first request.

    One that carried over from an earlier round changes owner with it.
    """
    made = {fetch.url_id: host_of(fetch.url) for fetch in ended if fetch.was_requested}
    earlier = select(fetches.c.url_id).where(among(connection, fetches.c.url_id, made), fetches.c.was_requested)
    repeats = set(connection.scalars(earlier))
    hosts.count_requests(connection, Counter(made.values()), Counter(made[url_id] for url_id in made.keys() - repeats))
    update_rows(connection, urls, id=[fetch.url_id for fetch in ended], round=[number] * len(ended))
    insert_rows(
        connection,
        fetches,
        round=[number] * len(ended),
        url_id=[fetch.url_id for fetch in ended],
        fetched_at=[fetch.fetched_at for fetch in ended],
        was_requested=[fetch.was_requested for fetch in ended],
        is_repeat=[fetch.url_id in repeats for fetch in ended],
        outcome=[fetch.failure for fetch in ended],
        detail=[fetch.detail for fetch in ended],
        file=[fetch.place and fetch.place.file for fetch in ended],
        start=[fetch.place and fetch.place.offset for fetch in ended],
        length=[fetch.place and fetch.place.length for fetch in ended],
    )
    return len(made) - len(repeats)


def record_outcomes(
    connection: Connection, number: int, ids: Sequence[int], outcomes: Sequence[Outcome], details: Sequence[str]
) -> None:
    """Record what each of a round's responses turned out to be."""
    update_rows(connection, fetches, round=[number] * len(ids), url_id=ids, outcome=outcomes, detail=details)


def drop(connection: Connection, number: int, ids: Iterable[int]) -> None:
    """Forget fetches whose responses are lost, so that the round makes them again."""
    connection.execute(delete(fetches).where(fetches.c.round == number, among(connection, fetches.c.url_id, ids)))


def awaiting_commit(connection: Connection, number: int) -> list[Fetched]:
    """The fetches of the URLs that a round still owns."""
    return _fetched(connection, _own_fetch(), is_in(State.SELECTED), urls.c.round == number)


def latest_documents(connection: Connection, batch: int) -> Iterator[list[Fetched]]:
    """The fetches that were a URL's latest to give a new document, in batches of whole rounds."""
    documents = [outcome for outcome in Outcome if outcome.is_document and outcome is not Outcome.UNCHANGED]
    later = fetches.alias()
    replaced = select(later.c.url_id).where(
        later.c.url_id == fetches.c.url_id, later.c.round > fetches.c.round, later.c.outcome.in_(documents)
    )
    is_latest = fetches.c.outcome.in_(documents), fetches.c.file.is_not(None), ~replaced.exists()
    found: list[Fetched] = []
    for number in connection.scalars(select(rounds.c.number).order_by(rounds.c.number)).all():
        found += _fetched(connection, fetches.c.round == number, *is_latest)
        if len(found) >= batch:
            yield found
            found = []
    if found:
        yield found


def outcome_counts(connection: Connection, number: int) -> dict[str, int]:
    """How many of a round's URLs ended each way."""
    query = select(fetches.c.outcome, func.count()).where(fetches.c.round == number).group_by(fetches.c.outcome)
    return dict(connection.execute(query.order_by(func.count().desc())).all())


def _fetched(connection: Connection, *conditions: ColumnElement[bool]) -> list[Fetched]:
    past = (urls.c[name] for name in Fetched.__slots__[3:])
    query = (
        select(*fetches.c["url_id", "fetched_at", "outcome", "detail", "file", "start", "length"])
        .add_columns(urls.c.url, warc_files.c.archived_to, urls.c.kind, *past)
        .join_from(urls, fetches, fetches.c.url_id == urls.c.id)
        .outerjoin(warc_files, warc_files.c.name == fetches.c.file)
        .where(*conditions)
        .order_by(fetches.c.fetched_at)
    )
    found = []
    for url_id, moment, outcome, detail, file, start, length, url, archived_to, kind, *rest in connection.execute(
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
