"""The journal: each request that has ended or was imported, where its response is, and which round has claimed it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from thresher.models.fetching import Fetch, WarcPlace
from thresher.models.outcomes import Outcome, State
from thresher.models.parsing.document import Kind
from thresher.models.web.revisits import Settled
from thresher.models.web.urls import host_of
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.conditions import IS_REVISIT, is_in
from thresher.storage.crawling import hosts, runs
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.schema import fetches, pages, rounds, urls, warc_files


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
    is_imported: bool
    is_replayed: bool = False  # It is read again, and counts as its URL's first.
    is_reread: bool = False  # It gave a stored page its text, and is read again to replace that.


class Backlog(NamedTuple):
    """The URLs between the frontier and a commit. Those of failed rounds are left out."""

    leased: int
    unclaimed: int
    claimed: int

    @property
    def unranked(self) -> int:
        """Those that have been fetched."""
        return self.unclaimed + self.claimed


_UNCLAIMED = 0  # In place of a round's number.
_IS_IMPORTED = ~fetches.c.was_requested & fetches.c.file.is_not(None)
_RUNNING = select(rounds.c.number).where(rounds.c.state == RoundState.RUNNING)
UNDER_WAY = (  # The conditions for each part of a `Backlog`.
    [is_in(State.QUEUED)],
    [is_in(State.SELECTED), urls.c.round == _UNCLAIMED],
    [is_in(State.SELECTED), urls.c.round.in_(_RUNNING)],
)
_BACKLOG = select(*(select(func.count()).select_from(urls).where(*stage).scalar_subquery() for stage in UNDER_WAY))


def backlog(connection: Connection) -> Backlog:
    """Count it."""
    return Backlog(*connection.execute(_BACKLOG).one())


def append(connection: Connection, ended: Sequence[Fetch], *, run: int | None) -> None:
    """Record the fetches of leased URLs, and count them for their hosts and for a run."""
    leased = select(urls.c.id, IS_REVISIT).where(is_in(State.QUEUED))
    is_revisit = dict(
        connection.execute(leased.where(among(connection, urls.c.id, [one.url_id for one in ended]))).all()
    )
    if not (ended := list({fetch.url_id: fetch for fetch in ended if fetch.url_id in is_revisit}.values())):
        return
    made = {one.url_id: host_of(one.url) for one in ended if one.was_requested}
    earlier = select(fetches.c.url_id).where(among(connection, fetches.c.url_id, made), fetches.c.was_requested)
    repeats = set(connection.scalars(earlier))
    hosts.count_requests(connection, Counter(made.values()), Counter(made[url_id] for url_id in made.keys() - repeats))
    if run:
        revisits = sum(bool(is_revisit[url_id]) for url_id in made)
        runs.count(connection, run, requests=len(made), revisits=revisits)
    insert(connection, ended, requested=made, repeats=repeats)


def insert(
    connection: Connection, ended: Sequence[Fetch], *, requested: Container[int], repeats: Container[int]
) -> None:
    """Leave fetches, one for each URL, for a round to claim."""
    ids = [fetch.url_id for fetch in ended]
    connection.execute(
        update(urls).where(among(connection, urls.c.id, ids)).values(state=State.SELECTED, round=_UNCLAIMED)
    )
    insert_rows(
        connection,
        fetches,
        round=[_UNCLAIMED] * len(ended),
        url_id=ids,
        fetched_at=[fetch.fetched_at for fetch in ended],
        was_requested=[fetch.url_id in requested for fetch in ended],
        is_repeat=[fetch.url_id in repeats for fetch in ended],
        outcome=[fetch.failure for fetch in ended],
        detail=[fetch.detail for fetch in ended],
        file=[fetch.place and fetch.place.file for fetch in ended],
        start=[fetch.place and fetch.place.offset for fetch in ended],
        length=[fetch.place and fetch.place.length for fetch in ended],
    )


def claim(connection: Connection, number: int, most: int) -> None:
    """Give a round the oldest unclaimed fetches, unless it has made its claim."""
    first = update(rounds).where(rounds.c.number == number, ~rounds.c.has_claimed).values(has_claimed=True)
    if connection.execute(first).rowcount:
        oldest = select(fetches.c.url_id).where(fetches.c.round == _UNCLAIMED).order_by(fetches.c.fetched_at)
        ids = connection.scalars(oldest.limit(most)).all()
        own = fetches.c.round == _UNCLAIMED, among(connection, fetches.c.url_id, ids)
        connection.execute(update(fetches).where(*own).values(round=number))
        connection.execute(update(urls).where(among(connection, urls.c.id, ids)).values(round=number))


def record_outcomes(connection: Connection, number: int, settled: Sequence[Settled]) -> None:
    """Record what each of a round's responses turned out to be."""
    columns: dict[str, list[object]] = {name: [getattr(url, name) for url in settled] for name in ("outcome", "detail")}
    update_rows(connection, fetches, round=[number] * len(settled), url_id=[url.id for url in settled], **columns)


def lease_again(connection: Connection, number: int, ids: Sequence[int]) -> None:
    """Forget a round's fetches whose responses are lost, and let it claim again once they have been made anew."""
    connection.execute(delete(fetches).where(fetches.c.round == number, among(connection, fetches.c.url_id, ids)))
    connection.execute(update(urls).where(among(connection, urls.c.id, ids)).values(state=State.QUEUED))
    connection.execute(update(rounds).where(rounds.c.number == number).values(has_claimed=False))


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
        found += (replace(one, is_replayed=True) for one in _fetched(connection, fetches.c.round == number, *is_latest))
        if len(found) >= batch:
            yield found
            found = []
    if found:
        yield found


def behind_pages(connection: Connection, url_ids: Iterable[int]) -> list[Fetched]:
    """The fetches that gave some pages their stored versions."""
    changed_at = select(pages.c.changed_at).where(pages.c.url_id == fetches.c.url_id).scalar_subquery()
    # An archive may have another response of the same moment, such as a redirect.
    gave_text = fetches.c.outcome.in_([Outcome.OUT_OF_SCOPE, *(outcome for outcome in Outcome if outcome.is_document)])
    conditions = among(connection, fetches.c.url_id, url_ids), fetches.c.file.is_not(None), gave_text
    found = _fetched(connection, fetches.c.fetched_at == changed_at, *conditions)
    return list({one.fetch.url_id: replace(one, is_reread=True) for one in found}.values())


def feed_versions(connection: Connection) -> list[list[Fetched]]:
    """Every stored version of every feed: each feed's first, then each one's second, and so on."""
    versions: dict[int, list[Fetched]] = defaultdict(list)
    for one in _fetched(connection, fetches.c.outcome == Outcome.FEED, fetches.c.file.is_not(None)):
        versions[one.fetch.url_id].append(replace(one, is_reread=True))
    return [list(filter(None, layer)) for layer in zip_longest(*versions.values())]


def has_imports(connection: Connection) -> bool:
    """Whether any stored response was imported."""
    return connection.scalar(select(fetches.c.url_id).where(_IS_IMPORTED).limit(1)) is not None


def outcome_counts(connection: Connection, number: int) -> dict[str, int]:
    """How many of a round's URLs ended each way."""
    query = select(fetches.c.outcome, func.count()).where(fetches.c.round == number).group_by(fetches.c.outcome)
    return dict(connection.execute(query.order_by(func.count().desc())).all())


def _fetched(connection: Connection, *conditions: ColumnElement[bool]) -> list[Fetched]:
    past = (urls.c[name] for name in Fetched.__slots__[3:-3])
    query = (
        select(*fetches.c["url_id", "fetched_at", "outcome", "detail", "file", "start", "length"])
        .add_columns(urls.c.url, warc_files.c.archived_to, urls.c.kind, *past, _IS_IMPORTED)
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
