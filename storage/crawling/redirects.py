"""The chains of redirects that the frontier knows."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection, select

from thresher.models import limits
from thresher.models.outcomes import Outcome
from thresher.models.web.redirects import Hop
from thresher.models.web.urls import host_of, url_id
from thresher.storage.bulk import among, update_rows
from thresher.storage.conditions import HAS_WORKED, IS_TAKEN
from thresher.storage.crawling import frontier, hosts
from thresher.storage.schema import urls


def onward(connection: Connection, ids: set[int]) -> dict[int, int]:
    """Where each URL redirects to, along all the chains that start at some."""
    found: dict[int, int] = {}
    query = select(urls.c.id, urls.c.detail).where(urls.c.outcome == Outcome.REDIRECT)
    while ids := ids - found.keys():
        step = {source: url_id(to) for source, to in connection.execute(query.where(among(connection, urls.c.id, ids)))}
        found, ids = found | step, set(step.values())
    return found


def targets(connection: Connection, start: int) -> Iterator[int]:
    """The URLs along the chain that starts at one."""
    leads_to = onward(connection, {start})
    for _ in range(limits.REDIRECTS):
        if start in leads_to:
            yield (start := leads_to[start])


def using_cookies(connection: Connection, ids: Iterable[int]) -> set[int]:
    """Those of some URLs that were on a chain that set a cookie."""
    return set(connection.scalars(select(urls.c.id).where(among(connection, urls.c.id, ids), urls.c.uses_cookie)))


def having_worked(connection: Connection, ids: Iterable[int]) -> set[int]:
    """Those of some URLs that have given a document."""
    return set(connection.scalars(select(urls.c.id).where(among(connection, urls.c.id, ids), HAS_WORKED)))


def follow(connection: Connection, hops: Sequence[Hop]) -> None:
    """Store the targets of redirects. One that has been leased meanwhile is left as it is."""
    rows = [hop.row for hop in hops]
    frontier.add(connection, rows)
    update_rows(
        connection,
        urls,
        ~IS_TAKEN,
        redirects=[hop.hops for hop in hops],
        uses_cookie=[hop.uses_cookie for hop in hops],
        due_at=[hop.due_at for hop in hops],
        **{
            name: [getattr(row, name) for row in rows]
            for name in ("id", "url", "state", "priority", "is_seed", "outcome")
        },
    )
    hosts.add(connection, {host_of(row.url) for row in rows})
