"""When URLs that have been requested are due again."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, delete, func, or_, select, update

from thresher.models.outcomes import Outcome, State
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.web import revisits
from thresher.models.web.urls import origin_of
from thresher.storage.bulk import among
from thresher.storage.conditions import HAS_WORKED, IS_REVISIT, IS_SHOWN, IS_TAKEN, is_in
from thresher.storage.crawling import frontier
from thresher.storage.schema import fetches, hosts, pages, robots, urls

# Overdue URLs looked at for one round.
_DUE = 5_000
# Without these the server sends the text, and not a 304.
_UNCONDITIONALLY = {"etag": None, "modified": None}


class DueUrl(NamedTuple):
    """A URL whose time has come."""

    id: int
    host: str
    is_urgent: bool


def due(connection: Connection, now: float, *, ready_by: float) -> list[DueUrl]:
    """The overdue URLs, longest overdue first, on hosts that may be asked by a given time."""
    query = select(urls.c.id, urls.c.host, urls.c.due_at == revisits.AT_ONCE).where(
        urls.c.due_at <= now, urls.c.state == State.DONE, _is_ready(ready_by)
    )
    return list(map(DueUrl._make, connection.execute(query.order_by(urls.c.due_at).limit(_DUE))))


def is_any_due(connection: Connection, *, only_urgent: bool, ready_by: float) -> bool:
    """Whether a URL is due, on a host that is well and may be asked by a given time."""
    is_due = urls.c.due_at == revisits.AT_ONCE if only_urgent else urls.c.due_at <= time.time()
    conditions = is_due, urls.c.state == State.DONE, _is_ready(ready_by, hosts.c.trouble == "")
    return connection.scalar(select(urls.c.id).where(*conditions).limit(1)) is not None


def urgent_by_host(connection: Connection, *, ready_by: float) -> Counter[str]:
    """How many URLs a person has asked for, on each host that is well and may be asked by a given time."""
    conditions = (
        urls.c.due_at == revisits.AT_ONCE,
        urls.c.state == State.DONE,
        _is_ready(ready_by, hosts.c.trouble == ""),
    )
    return Counter(
        dict(connection.execute(select(urls.c.host, func.count()).where(*conditions).group_by(urls.c.host)).all())
    )


def put_last(connection: Connection, ids: Iterable[int]) -> None:
    """Move overdue URLs behind the others, unless they are urgent."""
    connection.execute(update(urls).where(among(connection, urls.c.id, ids), IS_REVISIT).values(due_at=time.time()))


def keep_visiting_hubs(connection: Connection, ids: Iterable[int]) -> None:
    """Revisit often the fetched pages that have turned out to be hubs, or have become seeds."""
    every = revisits.HUB_INTERVAL
    is_rare = func.coalesce(urls.c.revisit_every, 1e12) > 10 * every
    chosen = among(connection, urls.c.id, ids), is_in(State.DONE), is_rare, urls.c.outcome == Outcome.PAGE
    connection.execute(
        update(urls).where(*chosen).values(revisit_every=every, due_at=_no_later_than(time.time() + every))
    )


def keep_visiting_relevant(connection: Connection, ids: Iterable[int]) -> None:
    """Give a next visit to those of some URLs that are exported and have none."""
    every = case((pages.c.published.is_(None), revisits.PAGE_INTERVAL), else_=revisits.POST_INTERVAL)
    is_exported = pages.c.url_id == urls.c.id, IS_SHOWN, pages.c.relevance >= RELEVANT
    lacks_one = among(connection, urls.c.id, ids), is_in(State.DONE), urls.c.revisit_every.is_(None)
    values = {"revisit_every": every, "due_at": _no_later_than(pages.c.fetched_at + every)}
    connection.execute(update(urls).where(*lacks_one, *is_exported).values(values))


def stop_visiting(connection: Connection, ids: Iterable[int]) -> None:
    """End the regular visits to some URLs. A retry or a check that is pending goes ahead."""
    is_regular = urls.c.revisit_every.is_not(None), urls.c.due_at > time.time(), urls.c.attempts == 0
    connection.execute(
        update(urls).where(among(connection, urls.c.id, ids), *is_regular).values(due_at=None, revisit_every=None)
    )


def recheck(connection: Connection, unless_since: Mapping[int, float]) -> None:
    """Make URLs due now, apart from those that have been tried since a given time."""
    tried = select(fetches.c.url_id, func.max(fetches.c.fetched_at)).group_by(fetches.c.url_id)
    rows = connection.execute(tried.where(among(connection, fetches.c.url_id, unless_since)))
    chosen = among(connection, urls.c.id, [url_id for url_id, at in rows if at < unless_since[url_id]])
    connection.execute(
        update(urls).where(chosen, is_in(State.DONE)).values(due_at=_no_later_than(time.time()), **_UNCONDITIONALLY)
    )


def retry(connection: Connection, ids: Iterable[int]) -> None:
    """Give settled URLs another try: as revisits if they have worked before, and otherwise through the frontier."""
    ids = list(ids)
    chosen = among(connection, urls.c.id, ids), is_in(State.DONE), HAS_WORKED
    connection.execute(update(urls).where(*chosen).values(due_at=_no_later_than(time.time())))
    frontier.move(connection, ids, State.WAITING, is_in(State.DONE), ~HAS_WORKED, attempts=0, due_at=None)


def request_first(connection: Connection, url_by_id: Mapping[int, str]) -> None:
    """Make URLs urgent. Their robots.txt is read again too, since it may be what has changed."""
    frontier.move(connection, url_by_id, State.DONE, ~IS_TAKEN, due_at=revisits.AT_ONCE, **_UNCONDITIONALLY)
    origins = set(map(origin_of, url_by_id.values()))
    connection.execute(delete(robots).where(among(connection, robots.c.origin, origins)))


def tried(connection: Connection, outcomes: Iterable[Outcome], *, origins: Iterable[str] = ()) -> list[int]:
    """The URLs whose last try ended in one of these ways, on some origins or else on all."""
    query = select(urls.c.id).where(among(connection, urls.c.outcome, outcomes))
    on_one = [urls.c.url.startswith(f"{origin}/", autoescape=True) for origin in origins]
    return list(connection.scalars(query.where(or_(*on_one)) if on_one else query))


def settled(connection: Connection) -> list[tuple[int, str]]:
    """The id and URL of all that has been tried."""
    return list(
        connection.execute(select(urls.c.id, urls.c.url).where(urls.c.round.is_not(None), urls.c.outcome.is_not(None)))
    )


def _is_ready(by: float, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(hosts.c.name).where(hosts.c.name == urls.c.host, hosts.c.next_at < by, *conditions).exists()


def _no_later_than(then: float | ColumnElement[float]) -> ColumnElement[float]:
    return case((urls.c.due_at < then, urls.c.due_at), else_=then)
