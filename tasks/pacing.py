"""Decide what a run does next: start a round, wait for a host, or stop, and why."""

import time
from dataclasses import dataclass

from thresher.models.links.selection import PATIENCE, round_seconds, round_size
from thresher.models.ranking.strategies import strategy_of
from thresher.models.web.revisits import TOPIC_SHARE, WATCH_SHARE
from thresher.storage import Connection, facts
from thresher.storage.crawling import frontier, hosts, revisits, rounds
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.folder import disk_use
from thresher.tasks.round.select import due_revisits, has_urgent
from thresher.tasks.session import Session

# A run does not wait for a host that has failed several times in a row.
_LONGEST_PAUSE_AWAITED = 15.0
FAILURES_IN_A_ROW = 3
INTERRUPTED = "it was interrupted"


@dataclass(frozen=True, slots=True)
class Plan:
    """The next round."""

    size: int
    revisits: int  # The most that it may take.


class Pacer:
    """Keeps one run within its limits."""

    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.crawl.settings
        share = WATCH_SHARE if self._settings.watches_sites else TOPIC_SHARE
        self._most_revisits = int(self._settings.max_pages * share)
        if self._settings.max_time:
            session.ends_at = time.time() + self._settings.max_time

    def limit_reached(self) -> str | None:
        """Why no more requests may be made, if that is so."""
        session, settings = self._session, self._settings
        if session.is_stopping:
            return INTERRUPTED
        if session.progress.requests >= settings.max_pages:
            return f"it used its budget of {settings.max_pages:,} requests"
        if time.time() >= session.ends_at:
            return "its time was up"
        if settings.max_disk_gb and disk_use(session.crawl.folder) >= settings.max_disk_gb * 2**30:
            return f"its folder reached max_disk_gb ({settings.max_disk_gb:g} GB)"
        return None

    def plan(self) -> Plan | None:
        """The next round, or None if there is nothing to fetch just now."""
        session, settings = self._session, self._settings
        with session.crawl.database.reading() as connection:
            stored = facts.read(connection, facts.Fact.LAST_PAGE, 0)
            size = round_size(
                max(stored, session.progress.finished), settings.max_pages, adapts=strategy_of(settings).adapts
            )
            size = max(size, min(len(settings.seeds) + len(settings.listed_seeds), settings.concurrency) * (not stored))
            size = min(size, settings.max_pages - session.progress.requests)
            may_revisit = min(self._most_revisits - session.progress.revisits, (size + 1) // 2)
            by = min(time.time() + round_seconds(settings.delay) / 2, session.ends_at)
            has_links = not has_urgent(session, connection) and self._has_host(connection, by)
            has_work = has_links or due_revisits(session, connection, may_revisit)
            return Plan(size, may_revisit) if has_work else None

    def idle_reason(self) -> str | None:
        """Why a run with nothing to fetch should stop, or None if it should wait for a host."""
        settings, now = self._settings, time.time()
        with self._session.crawl.database.reading() as connection:
            by = min(now + max(PATIENCE, 2 * settings.delay), self._session.ends_at)
            is_spent = self._session.progress.revisits >= self._most_revisits
            if self._has_host(connection, by) or revisits.is_any_due(connection, only_urgent=is_spent, ready_by=by):
                return None
            if resting := hosts.ready(connection, by=1e18, most=1_000, site_cap=settings.max_per_site):
                first = min(resting, key=lambda ready: ready.host.next_at).host
                if first.next_at > self._session.ends_at and not first.trouble:
                    return "its time was up"
                why = first.trouble or f"it asks for {first.crawl_delay:g} s between requests"
                return (
                    f"the hosts that are left must wait; the first is {first.name}, "
                    f"for {max(first.next_at - now, 0):,.0f} s ({why})"
                )
            if hosts.leading(connection, 1):
                return "every site with links left has reached --max-per-site"
            if rounds.rounds_in(connection, RoundState.FAILED):
                return "only the URLs of failed rounds are left"
            return (
                "only links deep in off-topic tunnels are left"
                if frontier.has_pruned(connection)
                else "no links are left to follow"
            )

    def _has_host(self, connection: Connection, by: float) -> bool:
        busy, cap = self._session.busy_hosts, self._settings.max_per_site
        # A host whose back-off has run out is tried, however long that back-off was.
        rested = hosts.ready(connection, by=min(by, time.time()), most=len(busy) + 1, site_cap=cap)
        if any(ready.host.name not in busy for ready in rested):
            return True
        soon = hosts.ready(connection, by=by, most=len(busy) + 1, site_cap=cap, longest_pause=_LONGEST_PAUSE_AWAITED)
        return any(ready.host.name not in busy for ready in soon)
