"""Select a round's URLs. The selection is stored, so a rerun finishes exactly these."""

import time
from collections import Counter, defaultdict

from thresher.models.fetching import Lane, Request
from thresher.models.links.selection import PATIENCE, choose, round_seconds
from thresher.models.outcomes import State
from thresher.models.ranking.strategies import strategy_of
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, origin_of
from thresher.storage import Connection
from thresher.storage.crawling import fetches, frontier, hosts, outages, revisits, rounds
from thresher.storage.crawling.revisits import DueUrl
from thresher.tasks.session import Session
from thresher.tasks.step import step


@step("select")
def select(session: Session, number: int) -> list[Lane]:
    """Choose the best URLs of the hosts that are ready, and return those that are still to be fetched."""
    with session.crawl.database.writing() as connection:
        planned = rounds.get_round(connection, number)
        if planned and not planned.is_selected:
            due = due_revisits(session, connection, planned.revisits)[: planned.size]
            ordinary = sum(not url.is_urgent for url in due)
            room = 0 if has_urgent(session, connection) else planned.size - len(due)
            ids = [url.id for url in due] + _choose(session, connection, room)
            frontier.move(connection, ids, State.SELECTED, round=number)
            rounds.update_round(connection, number, is_selected=True, revisits=ordinary)
            session.progress.revisits += ordinary
        lanes = _lanes(connection, fetches.unfetched(connection, number))
    session.progress.requests += sum(len(lane.requests) for lane in lanes)
    return lanes


def due_revisits(session: Session, connection: Connection, most: int) -> list[DueUrl]:
    """The URLs that their hosts can serve within a round: the urgent ones, and then so many of the most overdue."""
    now, delay = time.time(), session.crawl.settings.delay
    is_urgent = has_urgent(session, connection)
    overdue = revisits.due(connection, now, ready_by=now + round_seconds(delay) / 2)
    known = hosts.named(connection, {url.host for url in overdue})
    taken: Counter[str] = Counter()
    chosen = []
    for url in overdue:
        host = known[url.host]
        starts_at = max(now, host.next_at) + taken[host.name] * (host.interval(delay) + host.latency)
        has_thread = host.name in taken or len(taken) < session.crawl.settings.concurrency
        if starts_at < now + round_seconds(delay) and host.name not in session.busy_hosts and has_thread:
            taken[host.name] += 1
            chosen.append(url)
    ordinary = [] if is_urgent else [url for url in chosen if not url.is_urgent][: max(most, 0)]
    return [url for url in chosen if url.is_urgent] + ordinary


def has_urgent(session: Session, connection: Connection) -> bool:
    """Whether a URL that a person asked for is worth waiting for. Until it has been requested, nothing else is."""
    return revisits.is_any_due(connection, only_urgent=True, ready_by=min(time.time() + PATIENCE, session.ends_at))


def _choose(session: Session, connection: Connection, size: int) -> list[int]:
    settings, now = session.crawl.settings, time.time()
    if size <= 0:
        return []
    by = now + round_seconds(settings.delay) - 0.1
    ready = hosts.ready(connection, by=by, most=settings.concurrency, site_cap=settings.max_per_site)
    ready = [host for host in ready if host.host.name not in session.busy_hosts]
    room = None
    if settings.max_per_site:
        used = hosts.urls_by_site(connection, {host.site for host in ready})
        in_flight = Counter(map(site_of_host, session.busy_hosts))
        room = {site: settings.max_per_site - count - in_flight[site] for site, count in used.items()}
    down = outages.to_avoid(connection, [one.host.name for one in ready])

    def best_urls(name: str, most: int) -> list[tuple[int, float]]:
        return frontier.best_of_host(connection, name, most, down[name])

    learns = strategy_of(settings).learns
    return choose(ready, best_urls, size=size, now=now, delay=settings.delay, site_room=room, waits_for_better=learns)


def _lanes(connection: Connection, requests: list[Request]) -> list[Lane]:
    by_host = defaultdict(list)
    for request in requests:
        by_host[host_of(request.url)].append(request)
    robots = defaultdict(list)
    for file in hosts.robots_files(connection, {origin_of(request.url) for request in requests}):
        robots[host_of(f"{file.origin}/")].append(file)
    known = hosts.named(connection, by_host)
    return [Lane(known[name], queue, robots[name]) for name, queue in by_host.items()]
