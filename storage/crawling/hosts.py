"""Hosts, their robots.txt files, and the sites that a crawl keeps to or has forgotten."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, func, select, update

from thresher.models.fetching import RobotsFile
from thresher.models.links.selection import ReadyHost
from thresher.models.outcomes import State
from thresher.models.web.politeness import Host
from thresher.models.web.sites import site_of_host
from thresher.storage.bulk import among, execute_many, insert_rows, update_rows, upsert_rows
from thresher.storage.conditions import is_in
from thresher.storage.schema import hosts, robots, sites, urls

_HOST_FIELDS = [field.name for field in fields(Host)]
_HOSTS = select(hosts.c.site, hosts.c.best, *(hosts.c[name] for name in _HOST_FIELDS))


class Standing(StrEnum):
    """Why a site is on record."""

    SEED = "seed"  # A seed redirected there, or is the feed of it.
    FORGOTTEN = "forgotten"


def add(connection: Connection, names: Collection[str]) -> None:
    """Make sure that hosts are on record, with the priority of their best URL."""
    if ordered := sorted(names):
        insert_rows(connection, hosts, name=ordered, site=[site_of_host(name) for name in ordered])
        refresh(connection, ordered)


def refresh(connection: Connection, names: Collection[str]) -> None:
    """Look up each host's best waiting URL again."""
    if names:
        waiting = select(urls.c.priority).where(urls.c.host == hosts.c.name, is_in(State.WAITING))
        best = waiting.order_by(urls.c.priority.desc()).limit(1).scalar_subquery()
        connection.execute(update(hosts).where(among(connection, hosts.c.name, names)).values(best=best))


def leading(connection: Connection, most: int) -> list[str]:
    """The hosts with the best waiting URLs."""
    return list(
        connection.scalars(
            select(hosts.c.name).where(hosts.c.best.is_not(None)).order_by(hosts.c.best.desc()).limit(most)
        )
    )


def ready(
    connection: Connection,
    *,
    by: float,
    most: int,
    site_cap: int | None,
    longest_pause: float = 1e12,
    names: Collection[str] | None = None,
) -> list[ReadyHost]:
    """The hosts that have URLs waiting and may be asked by a given time, best first: all, or those of some names."""
    query = _HOSTS.where(hosts.c.best.is_not(None), hosts.c.next_at <= by, hosts.c.pause <= longest_pause)
    if names is not None:
        query = query.where(among(connection, hosts.c.name, names))
    if site_cap is not None:
        same = hosts.alias()
        query = query.where(
            select(func.sum(same.c.urls)).where(same.c.site == hosts.c.site).scalar_subquery() < site_cap
        )
    rows = connection.execute(query.order_by(hosts.c.best.desc()).limit(most))
    return [ReadyHost(Host(**dict(zip(_HOST_FIELDS, rest, strict=True))), site, best) for site, best, *rest in rows]


def named(connection: Connection, names: Iterable[str]) -> dict[str, Host]:
    """Hosts by name."""
    rows = connection.execute(_HOSTS.where(among(connection, hosts.c.name, names)))
    return {rest[0]: Host(**dict(zip(_HOST_FIELDS, rest, strict=True))) for _, _, *rest in rows}


def urls_by_site(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """How many of each site's URLs have been fetched."""
    query = select(hosts.c.site, func.sum(hosts.c.urls)).where(among(connection, hosts.c.site, names))
    return {site: int(count) for site, count in connection.execute(query.group_by(hosts.c.site))}


def count_requests(connection: Connection, requests: Mapping[str, int], new_urls: Mapping[str, int]) -> None:
    """Add to the numbers of requests made to hosts, and of different URLs."""
    totals = {"requests": hosts.c.requests + bindparam("more"), "urls": hosts.c.urls + bindparam("new")}
    columns: dict[str, Sequence[object]] = {
        "host": list(requests),
        "more": list(requests.values()),
        "new": [new_urls[name] for name in requests],
    }
    execute_many(connection, update(hosts).where(hosts.c.name == bindparam("host")).values(totals), columns)


def save(connection: Connection, changed: Collection[Host]) -> None:
    """Store when hosts may next be asked."""
    update_rows(connection, hosts, **{name: [getattr(host, name) for host in changed] for name in _HOST_FIELDS})


def end_back_off(connection: Connection, names: Collection[str]) -> None:
    """End the back-off of hosts that could not be reached. One that asked for a pause keeps it."""
    unreached = among(connection, hosts.c.name, names), hosts.c.trouble != "", ~hosts.c.asked_for_pause
    connection.execute(update(hosts).where(*unreached).values(pause=0, next_at=0))


def robots_files(connection: Connection, origins: Iterable[str]) -> list[RobotsFile]:
    """The stored robots.txt of each origin that has one."""
    return [
        RobotsFile(*row)
        for row in connection.execute(select(robots).where(among(connection, robots.c.origin, origins)))
    ]


def save_robots(connection: Connection, files: Sequence[RobotsFile]) -> None:
    """Store robots.txt files."""
    upsert_rows(connection, robots, **{name: [getattr(file, name) for file in files] for name in RobotsFile.__slots__})


def sites_with(connection: Connection, standing: Standing) -> list[str]:
    """The sites on record for one reason."""
    return list(connection.scalars(select(sites.c.name).where(sites.c.standing == standing).order_by(sites.c.name)))


def adopt_sites(connection: Connection, by_seed: Mapping[int, str]) -> None:
    """Bring into scope the sites that seeds point to."""
    insert_rows(
        connection, sites, seed=list(by_seed), name=list(by_seed.values()), standing=[Standing.SEED] * len(by_seed)
    )


def drop_adopted(connection: Connection, *, keeping: Collection[int]) -> None:
    """Let go of the sites that were adopted for any other seeds than these."""
    connection.execute(
        delete(sites).where(sites.c.standing == Standing.SEED, ~among(connection, sites.c.seed, keeping))
    )


def forget_site(connection: Connection, name: str) -> None:
    """Record that a site is never to be fetched again."""
    insert_rows(connection, sites, seed=[0], name=[name], standing=[Standing.FORGOTTEN])
