"""The frontier: which URLs wait, at what priority, and what became of the others."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import Outcome, State
from thresher.models.web.revisits import Settled
from thresher.models.web.urls import host_of
from thresher.storage import facts
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.conditions import is_in
from thresher.storage.crawling import hosts
from thresher.storage.schema import fetches, urls

_KNOWN = select(*(urls.c[name] for name in KnownUrl._fields))
# Hosts further down are rescored by the sweep.
_HEAD_HOSTS = 64
# A URL let back into the frontier starts in its middle, and the next rounds rank it.
UNRANKED = 0.3


IS_OPEN = is_in(State.WAITING) | is_in(State.PRUNED)
_BEST_OF_HOST = (
    select(urls.c.id, urls.c.priority)
    .where(is_in(State.WAITING), urls.c.host == bindparam("host"))
    .order_by(urls.c.priority.desc())
    .limit(bindparam("most"))
)


def known(connection: Connection, ids: Iterable[int]) -> list[KnownUrl]:
    """The rows of those ids that the crawl has met."""
    return list(map(KnownUrl._make, connection.execute(_KNOWN.where(among(connection, urls.c.id, ids))).all()))


def in_order(connection: Connection, *, after: int, most: int) -> list[KnownUrl]:
    """The next rows in the order of their ids."""
    query = _KNOWN.where(urls.c.id > after).order_by(urls.c.id).limit(most)
    return list(map(KnownUrl._make, connection.execute(query)))


def of_domain(connection: Connection, domain: str) -> list[tuple[int, str]]:
    """The ids and URLs on a domain and its subdomains."""
    is_under = (urls.c.host == domain) | urls.c.host.endswith(f".{domain}", autoescape=True)
    return list(connection.execute(select(urls.c.id, urls.c.url).where(is_under)))


def best_of_host(connection: Connection, host: str, most: int, avoiding: Sequence[str] = ()) -> list[tuple[int, float]]:
    """The ids and priorities of a host's best waiting URLs. Origins to avoid get their turn last to first."""
    for count in reversed(range(len(avoiding) + 1)):
        others = [~urls.c.url.startswith(f"{origin}/", autoescape=True) for origin in avoiding[:count]]
        query = _BEST_OF_HOST.where(*others) if others else _BEST_OF_HOST
        if rows := connection.execute(query, {"host": host, "most": most}).all():
            return list(rows)
    return []


def head(connection: Connection, size: int) -> Iterator[int]:
    """About `size` ids from the top of the frontier, with more from the hosts that lead."""
    names = hosts.leading(connection, _HEAD_HOSTS)
    total = sum(1 / rank for rank in range(1, len(names) + 1))
    for rank, name in enumerate(names, 1):
        yield from (url_id for url_id, _ in best_of_host(connection, name, math.ceil(size / total / rank)))


def sweep(connection: Connection, size: int) -> tuple[list[int], int]:
    """The next ids of a slow walk around all URLs, and the point that the walk has then reached."""
    after = facts.read(connection, facts.Fact.SWEEP, -1)
    ids = list(connection.scalars(select(urls.c.id).where(urls.c.id > after).order_by(urls.c.id).limit(size)))
    return ids, ids[-1] if len(ids) == size else -1


def add(connection: Connection, rows: Sequence[KnownUrl]) -> None:
    """Add URLs, leaving those that are known as they are."""
    if rows:
        names = [host_of(row.url) for row in rows]
        insert_rows(connection, urls, host=names, **dict(zip(KnownUrl._fields, zip(*rows, strict=True), strict=True)))
        hosts.add(connection, {name for name, row in zip(names, rows, strict=True) if row.state != State.SKIPPED})


def rerank(connection: Connection, rows: Sequence[KnownUrl]) -> None:
    """Store new evidence and priorities. A URL that has been leased meanwhile is left as it is."""
    if rows:
        columns = dict(zip(KnownUrl._fields, zip(*rows, strict=True), strict=True))
        update_rows(
            connection,
            urls,
            IS_OPEN,
            **{name: columns[name] for name in ("id", "anchor", "evidence", "state", "priority", "shares")},
        )
        hosts.refresh(connection, {host_of(row.url) for row in rows})


def move(
    connection: Connection, ids: Iterable[int], state: State, *conditions: ColumnElement[bool], **values: object
) -> None:
    """Put URLs into a state."""
    statement = update(urls).where(among(connection, urls.c.id, ids), *conditions).values(state=state, **values)
    hosts.add(connection, set(connection.scalars(statement.returning(urls.c.host))))


def settle(connection: Connection, settled: Sequence[Settled]) -> None:
    """Record what became of fetched URLs."""
    update_rows(connection, urls, **{name: [getattr(url, name) for url in settled] for name in Settled.__slots__})
    move(connection, [url.id for url in settled if url.state is State.WAITING], State.WAITING)


def set_evidence(connection: Connection, ids: Sequence[int], evidence: Sequence[bytes]) -> None:
    """Overwrite the evidence of URLs in any state."""
    update_rows(connection, urls, id=ids, evidence=evidence)


def retry_private(connection: Connection) -> None:
    """Queue the URLs that were refused for their address, now that other addresses are allowed."""
    refused = select(urls.c.id).where(urls.c.state == State.SKIPPED, urls.c.outcome == Outcome.PRIVATE_ADDRESS)
    move(connection, connection.scalars(refused).all(), State.WAITING, outcome=None)


def regate(connection: Connection, rows: Sequence[KnownUrl], refusals: Mapping[int, Outcome | None]) -> None:
    """Skip the URLs that are now refused, and queue those that no longer are. Revisits follow suit."""
    for refusal in set(refusals.values()) - {None}:
        ids = [row.id for row in rows if refusals[row.id] is refusal]
        move(connection, ids, State.SKIPPED, IS_OPEN, outcome=refusal, due_at=None)
        connection.execute(
            update(urls).where(among(connection, urls.c.id, ids), urls.c.due_at.is_not(None)).values(due_at=None)
        )
    allowed = [row for row in rows if not refusals[row.id]]
    back = [row.id for row in allowed if row.state == State.SKIPPED and row.outcome == Outcome.OUT_OF_SCOPE]
    move(connection, back, State.WAITING, outcome=None, priority=UNRANKED)
    paused = (
        among(connection, urls.c.id, [row.id for row in allowed]),
        is_in(State.DONE),
        urls.c.due_at.is_(None),
        urls.c.revisit_every.is_not(None),
    )
    last_visit = select(func.max(fetches.c.fetched_at)).where(fetches.c.url_id == urls.c.id).scalar_subquery()
    connection.execute(update(urls).where(*paused).values(due_at=last_visit + urls.c.revisit_every))


def has_any(connection: Connection, state: State) -> bool:
    """Whether any URL is in a state."""
    return connection.scalar(select(urls.c.id).where(is_in(state)).limit(1)) is not None
