"""The fetch queue: the URLs that are leased to the fetch service, within the budget, the caps and each host's turns."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true

from thresher.models.fetching import HostQueue, Request
from thresher.models.links.exhaustion import leads_left
from thresher.models.links.selection import SHORT_LOOKAHEAD, choose, free_turns, horizon
from thresher.models.outcomes import State
from thresher.models.parsing.document import Kind
from thresher.models.settings import Settings
from thresher.models.text.counting import counted
from thresher.models.web.revisits import TOPIC_SHARE, WATCH_SHARE
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, origin_of
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_REVISIT, is_in
from thresher.storage.crawling import dry_topic, frontier, hosts, journal, outages, revisits, rounds, runs
from thresher.storage.crawling.revisits import DueUrl
from thresher.storage.schema import urls

# A run waits this long for a host that asked it to, but not for one that has failed several times in a row.
_PATIENCE, _LONGEST_PAUSE_AWAITED = 120.0, 15.0
# A lease reaches its fetcher well within this, and that gives back one whose turn is past the horizon.
_HANDOVER_SECONDS = 0.5
# As a share of the lookahead. A smaller one would cost a round of its own.
_SMALLEST_TOP_UP = 0.2
_REQUESTS = select(*urls.c["id", "url", "kind", "priority", "due_at", "attempts", "etag", "modified", "is_seed"])
_LEASES = select(urls.c.host, func.count()).where(is_in(State.QUEUED)).group_by(urls.c.host)


class _Leads(NamedTuple):
    """All of the frontier that a dry run may take."""

    by_host: dict[str, list[tuple[int, float]]]
    most: int


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchQueue:
    """One run's use of the queue. All its state is in the database."""

    settings: Settings
    run: int
    ends_at: float

    def top_up(
        self, connection: Connection, *, most: int, unranked: int, slow_hosts: Set[str], waits_for_better: bool
    ) -> list[HostQueue]:
        """Lease URLs until `most` are out or unranked, slow hosts aside: urgent ones, revisits, then the best."""
        leases = Counter(dict(connection.execute(_LEASES).all()))
        left = self.settings.max_pages - runs.progress(connection, self.run).requests - leases.total()
        room = most - unranked - sum(count for name, count in leases.items() if name not in slow_hosts)
        if (size := min(room, left)) <= 0 or room < most * _SMALLEST_TOP_UP:
            return []
        # Urgent URLs have first call on their hosts' turns, and on the budget.
        urgent = revisits.urgent_by_host(connection, ready_by=min(time.time() + _PATIENCE, self.ends_at))
        may_revisit = 0 if urgent else min(self._revisits_left(connection), (size + 1) // 2)
        ids = self._due(connection, leases, slow_hosts, urgent=size, others=may_revisit)
        if (rest := min(size - len(ids), left - urgent.total())) > 0:
            leads = self._leads(connection, pending=leases.total() + unranked)
            awaited = _best_under_way(connection, slow_hosts) if waits_for_better and most <= SHORT_LOOKAHEAD else None
            ids += self._best(connection, leases, slow_hosts | urgent.keys(), rest, waits_for_better, leads, awaited)
        frontier.move(connection, ids, State.QUEUED)
        return _host_queues(connection, _requests(connection, among(connection, urls.c.id, ids)))

    def why_empty(self, connection: Connection) -> str | None:
        """Why a run that has nothing leased should stop, or None if it should wait for a host."""
        settings, now = self.settings, time.time()
        if runs.progress(connection, self.run).requests >= settings.max_pages:
            return f"it used its budget of {counted(settings.max_pages, 'request')}"
        by, cap = min(now + max(_PATIENCE, 2 * settings.delay), self.ends_at), settings.max_per_site
        leads = self._leads(connection, pending=0)
        ready = partial(hosts.ready, connection, most=1, site_cap=cap, names=leads.by_host if leads else None)
        if (
            ready(by=now)  # However long the back-off was that has run out.
            or ready(by=by, longest_pause=_LONGEST_PAUSE_AWAITED)
            or revisits.is_any_due(connection, only_urgent=self._revisits_left(connection) <= 0, ready_by=by)
        ):
            return None
        if leads and hosts.leading(connection, 1):
            return "its topic has run dry"
        if resting := hosts.ready(connection, by=1e18, most=1_000, site_cap=cap):
            first = min(resting, key=lambda ready: ready.host.next_at).host
            if first.next_at > self.ends_at and not first.trouble:
                return "its time was up"
            why = first.trouble or f"it asks for {first.crawl_delay:g} s between requests"
            wait = max(first.next_at - now, 0)
            return f"the hosts that are left must wait; the first is {first.name}, for {wait:,.0f} s ({why})"
        if hosts.leading(connection, 1):
            return "every site with links left has reached --max-per-site"
        if frontier.has_any(connection, State.SELECTED):
            return "only the URLs of failed rounds are left"
        has_pruned = frontier.has_any(connection, State.PRUNED)
        return "only links deep in off-topic tunnels are left" if has_pruned else "no links are left to follow"

    def _leads(self, connection: Connection, *, pending: int) -> _Leads | None:
        """None while the whole frontier is open. `pending` counts the URLs that are leased or unranked."""
        if not self.settings.stops_when_dry:
            return None
        if (dry_after := dry_topic.dry_after(connection)) is None:
            if not dry_topic.looks_dry(connection):
                return None
            if pending:  # They may yet find something.
                return _Leads({}, 0)
            dry_after = dry_topic.declare(connection)
        tried = dry_topic.finds(connection, after_round=max(dry_after, rounds.last_before_run(connection, self.run)))
        most = leads_left(tried, revisits=runs.progress(connection, self.run).revisits) - pending
        return _Leads(dry_topic.waiting_leads(connection) if most > 0 else {}, most)

    def _revisits_left(self, connection: Connection) -> int:
        share = WATCH_SHARE if self.settings.watches_sites else TOPIC_SHARE
        leased = connection.execute(select(func.count()).where(is_in(State.QUEUED), IS_REVISIT)).scalar_one()
        return int(share * self.settings.max_pages) - runs.progress(connection, self.run).revisits - leased

    def _ready_by(self) -> float:
        return min(time.time() + horizon(self.settings.delay) - _HANDOVER_SECONDS, self.ends_at)

    def _due(
        self, connection: Connection, leases: Counter[str], slow_hosts: Set[str], *, urgent: int, others: int
    ) -> list[int]:
        """The most overdue URLs whose hosts have a free turn. They are added to `leases`."""
        now, delay, chosen = time.time(), self.settings.delay, list[DueUrl]()
        overdue = revisits.due(connection, now if others > 0 else 0, ready_by=self._ready_by())
        known = hosts.named(connection, {url.host for url in overdue} - slow_hosts)
        for url in (url for url in overdue if url.host in known):
            has_turn = free_turns(known[url.host], leases[url.host], now=now, delay=delay) > 0
            has_thread = url.host in leases or len(leases) < self.settings.concurrency
            if has_turn and has_thread and len(chosen) < urgent and (url.is_urgent or others > 0):
                leases[url.host] += 1
                others -= not url.is_urgent
                chosen.append(url)
        return [url.id for url in chosen]

    def _best(
        self,
        connection: Connection,
        leases: Counter[str],
        slow_hosts: Set[str],
        size: int,
        waits_for_better: bool,
        leads: _Leads | None,
        awaited: float | None,
    ) -> list[int]:
        settings, cap = self.settings, self.settings.max_per_site
        find_hosts = partial(hosts.ready, connection, by=self._ready_by(), site_cap=cap)
        if leads:
            found = find_hosts(most=len(leads.by_host), names=leads.by_host)
            ready = [replace(one, best=leads.by_host[one.host.name][0][1]) for one in found]
            ready.sort(key=lambda one: -one.best)
        else:
            ready = find_hosts(most=settings.concurrency + len(leases))
        idle = [one.host.name for one in ready if one.host.name not in leases]
        closed = {*slow_hosts, *idle[max(settings.concurrency - len(leases), 0) :]}
        ready = [one for one in ready if one.host.name not in closed]
        room = None
        if cap:
            used = hosts.urls_by_site(connection, {one.site for one in ready})
            new = select(urls.c.host).where(is_in(State.QUEUED), urls.c.due_at.is_(None))
            leased = Counter(map(site_of_host, connection.scalars(new)))
            room = {site: cap - count - leased[site] for site, count in used.items()}
        down = outages.to_avoid(connection, [one.host.name for one in ready])

        def best_urls(name: str, most: int) -> list[tuple[int, float]]:
            return leads.by_host[name][:most] if leads else frontier.best_of_host(connection, name, most, down[name])

        return choose(
            ready,
            best_urls,
            size=min(size, leads.most) if leads else size,
            now=time.time(),
            delay=settings.delay,
            leased=leases,
            site_room=room,
            waits_for_better=waits_for_better,
            awaited=awaited,
        )


def _best_under_way(connection: Connection, slow_hosts: Set[str]) -> float:
    """The highest priority among the new URLs that are leased or unranked, slow hosts aside."""
    best = select(func.max(urls.c.priority)).where(urls.c.due_at.is_(None), ~among(connection, urls.c.host, slow_hosts))
    return max(connection.scalar(best.where(*stage)) or 0.0 for stage in journal.UNDER_WAY)


def leased(connection: Connection, ids: Collection[int] | None = None) -> list[HostQueue]:
    """All that is leased, or those of some URLs that are."""
    chosen = true() if ids is None else among(connection, urls.c.id, ids)
    return _host_queues(connection, _requests(connection, is_in(State.QUEUED) & chosen))


def give_back(connection: Connection, ids: Collection[int]) -> None:
    """Return leased URLs that were not requested, just as they were."""
    if ids:
        frontier.move(connection, ids, State.DONE, is_in(State.QUEUED), urls.c.due_at.is_not(None))
        frontier.move(connection, ids, State.WAITING, is_in(State.QUEUED))


def _requests(connection: Connection, condition: ColumnElement[bool]) -> list[Request]:
    return [
        Request(url_id, url, Kind(kind), priority if due_at is None else math.inf, *rest)
        for url_id, url, kind, priority, due_at, *rest in connection.execute(_REQUESTS.where(condition))
    ]


def _host_queues(connection: Connection, requests: list[Request]) -> list[HostQueue]:
    by_host, robots = defaultdict(list), defaultdict(list)
    for request in requests:
        by_host[host_of(request.url)].append(request)
    for file in hosts.robots_files(connection, {origin_of(request.url) for request in requests}):
        robots[host_of(f"{file.origin}/")].append(file)
    known = hosts.named(connection, by_host)
    return [HostQueue(known[name], queue, robots[name]) for name, queue in by_host.items()]
