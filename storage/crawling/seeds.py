"""Which URLs are seeds. They go first, whatever the ranking says."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, Connection, func, select, update

from thresher.models.links import shark
from thresher.models.links.evidence import seed_evidence
from thresher.models.links.frontier import KnownUrl
from thresher.models.links.selection import SEED_PRIORITY
from thresher.models.outcomes import Outcome, State
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_TAKEN, is_in
from thresher.storage.crawling import frontier, hosts, redirects, revisits
from thresher.storage.schema import pages, urls


def plant(connection: Connection, seeds: Mapping[int, str], *, ask_again: bool = False) -> None:
    """Make seeds of URLs, met before or not. One that was requested already is queued only with `ask_again`."""
    evidence = seed_evidence(depth=shark.DEPTH)
    frontier.add(connection, [KnownUrl(url_id, url, "", evidence) for url_id, url in seeds.items()])
    connection.execute(update(urls).where(among(connection, urls.c.id, seeds)).values(is_seed=True))
    _queue(connection, seeds, *([] if ask_again else [~is_in(State.DONE)]), outcome=None)
    revisits.keep_visiting_hubs(connection, seeds)


def uproot(connection: Connection, *, keeping: Collection[int]) -> None:
    """Make ordinary URLs of the seeds that were taken off the list. Only a relevant page is still revisited."""
    dropped = set(connection.scalars(select(urls.c.id).where(urls.c.is_seed))) - set(keeping)
    of_dropped = update(urls).where(among(connection, urls.c.id, dropped))
    is_relevant = select(pages.c.number).where(pages.c.url_id == urls.c.id, pages.c.relevance >= RELEVANT).exists()
    connection.execute(of_dropped.values(is_seed=False))
    connection.execute(of_dropped.where(~is_relevant).values(due_at=None, revisit_every=None))
    frontier.move(connection, dropped, State.WAITING, is_in(State.WAITING), priority=frontier.UNRANKED)


def retry_failed(connection: Connection) -> None:
    """Queue the seeds that failed, and drop what is on record against their hosts, as their cause may be mended."""
    has_failed = func.coalesce(urls.c.outcome, "").not_in([Outcome.REDIRECT, Outcome.FEED, Outcome.SITEMAP])
    conditions = urls.c.is_seed, urls.c.state.in_([State.DONE, State.WAITING]), has_failed
    rows = connection.execute(select(urls.c.id, urls.c.host).where(*conditions)).all()
    _queue(connection, [row.id for row in rows])
    hosts.end_back_off(connection, {row.host for row in rows})


def with_redirect_targets(connection: Connection, ids: set[int]) -> set[int]:
    """Some seeds, and the URLs that they were redirected to, which became seeds in their turn."""
    return ids.union(redirects.onward(connection, ids).values())


def _queue(connection: Connection, ids: Collection[int], *conditions: ColumnElement[bool], **values: object) -> None:
    values |= {"priority": SEED_PRIORITY, "attempts": 0, "due_at": None}
    frontier.move(connection, ids, State.WAITING, ~IS_TAKEN, *conditions, **values)
