"""The fetch service: it keeps the fetchers supplied from the fetch queue, and puts their responses in the journal."""

import math
import time
from statistics import median

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from thresher.models.errors import StorageError
from thresher.models.fetching import FetchOrder, FetchReport, HostQueue
from thresher.models.links.evidence import seed_evidence
from thresher.models.links.frontier import KnownUrl
from thresher.models.links.selection import LONGEST_LOOKAHEAD, lookahead
from thresher.models.parsing.document import Kind
from thresher.models.ranking.strategies import strategy_of
from thresher.models.web.urls import origin_of, url_id
from thresher.storage import Connection, facts
from thresher.storage.archive import warc_files
from thresher.storage.corpus import pages
from thresher.storage.crawling import frontier, hosts, journal, outages, queue, revisits, runs
from thresher.storage.crawling.journal import Backlog
from thresher.storage.crawling.queue import FetchQueue
from thresher.tasks.recovery import free_stranded, seal
from thresher.tasks.rules import languages_to_steer_by, scope_of, seeds_of
from thresher.tasks.run import Run, disk_limit_reached

# Until a round has ranked it.
_SITEMAP_PRIORITY = 0.01
# With no other news, a host's turn may have come by then.
_TOP_UP_SECONDS = 0.5
# As for a step: long enough for a database to restart.
_retried = retry(
    retry=retry_if_exception_type(StorageError),
    stop=stop_after_attempt(3),
    wait=wait_exponential(exp_base=4),
    reraise=True,
)


class FetchService:
    """Works beside the rounds, and shares nothing with them but the database."""

    def __init__(self, run: Run, number: int) -> None:
        self._run, self._database = run, run.crawl.database
        self._settings = settings = run.crawl.settings
        self._queue = FetchQueue(settings=settings, run=number, ends_at=time.time() + (settings.max_time or math.inf))
        self._slow_hosts: set[str] = set()
        self._latency = 0.0
        self._unconfirmed: list[int] = []
        self._fault: BaseException | None = None
        self._seen: tuple[Backlog | None, float] = None, 0.0
        with self._database.reading() as connection:
            self._unsent = queue.leased(connection)

    def serve(self) -> None:
        """Fetch until the run stops. Requests in flight then get a moment to end."""
        for _ in self._database.changes(self._run.workers.poll_seconds):
            if not self.advance():
                break
        if self._fault:
            raise self._fault

    def finish_leases(self) -> None:
        """Fetch what is leased already, and nothing else."""
        for _ in self._database.changes(self._run.workers.poll_seconds):
            self._exchange()
            if self._fault:
                raise self._fault
            with self._database.reading() as connection:
                if self._run.stop.reason or not journal.backlog(connection).leased:
                    return

    def advance(self) -> bool:
        """Hand over new leases, record what has ended, and top the queue up. Returns whether to go on."""
        self._exchange()
        return self._look_ahead()

    def _exchange(self) -> None:
        stop = self._run.stop
        order = FetchOrder(
            settings=self._settings if self._unsent else None,
            queues=self._unsent,
            ends_at=self._queue.ends_at,
            is_stopping=stop.reason is not None,
        )
        self._unsent = []
        if report := self._run.workers.exchange(order):
            self._record(report)
            self._slow_hosts, self._seen = report.slow_hosts, (None, 0.0)
            if report.hosts:
                self._latency = (self._latency + median(host.latency for host in report.hosts.values())) / 2
            for file in report.closed_files:
                if not file.archived_to:
                    seal(self._run.crawl, file.name)
            if report.faults:  # The other hosts' responses are still to be collected.
                self._fault = self._fault or report.faults[0]
                stop.request("it failed")

    @_retried
    def _look_ahead(self) -> bool:
        stop, now = self._run.stop, time.time()
        with self._database.reading() as connection:
            backlog = journal.backlog(connection)
        if stop.reason:
            return backlog.leased > 0 and now < stop.requested_at + self._run.workers.wind_down_seconds
        if backlog != self._seen[0] or now > self._seen[1] + _TOP_UP_SECONDS:
            if reason := self._limit_reached() or self._top_up():
                stop.request(reason)
            self._seen = backlog, now
        return True

    def _limit_reached(self) -> str | None:
        is_time_up = time.time() >= self._queue.ends_at
        return disk_limit_reached(self._run.crawl) or ("its time was up" if is_time_up else None)

    def _top_up(self) -> str | None:
        """Lease what there is room for. If all is done, say why there is no more."""
        # Where the wanted languages are is learned round by round, even when watching sites.
        adapts = strategy_of(self._settings).adapts or bool(languages_to_steer_by(self._settings))
        with self._database.writing() as connection:
            backlog = journal.backlog(connection)
            if self._unconfirmed:  # The last try may have committed, and lost only its answer.
                self._unsent += queue.leased(connection, self._unconfirmed)
                self._unconfirmed = []
            most = self._lookahead(connection, backlog) if adapts else LONGEST_LOOKAHEAD
            new: list[HostQueue] = self._queue.top_up(
                connection, most=most, unranked=backlog.unranked, slow_hosts=self._slow_hosts, waits_for_better=adapts
            )
            self._unconfirmed = [request.url_id for own in new for request in own.requests]
            reason = None if new or backlog.leased or backlog.unranked else self._queue.why_empty(connection)
        self._unsent, self._unconfirmed = self._unsent + new, []
        return reason

    def _lookahead(self, connection: Connection, backlog: Backlog) -> int:
        stored = facts.read(connection, facts.Fact.LAST_PAGE, 0)
        seen = max(stored, runs.progress(connection, self._queue.run).requests - backlog.unranked)
        seeds = 0 if stored else min(len(seeds_of(self._settings)), self._settings.concurrency)
        relevant = pages.count_relevant(connection, up_to=2 * LONGEST_LOOKAHEAD)
        return max(lookahead(seen, relevant, wait=self._settings.delay + self._latency), seeds)

    @_retried
    def _record(self, report: FetchReport) -> None:
        crawl = self._run.crawl
        with self._database.writing() as connection:
            journal.append(connection, report.fetches, run=self._queue.run)
            hosts.save(connection, report.hosts.values())
            queue.give_back(connection, report.returned + report.postponed)
            down = {origin_of(row.url) for row in frontier.known(connection, report.postponed)}
            outages.record(connection, down=down, up={origin_of(fetch.url) for fetch in report.fetches if fetch.place})
            if report.postponed:
                revisits.put_last(connection, report.postponed)
            if report.lost:  # They may have been made, so they count.
                free_stranded(crawl, connection, report.lost)
                runs.count(connection, self._queue.run, requests=len(report.lost))
            if report.robots:
                hosts.save_robots(connection, list({file.origin: file for file in report.robots}.values()))
            if archived := [file for file in report.closed_files if file.archived_to]:
                warc_files.record(connection, archived)
            if report.sitemaps:
                scope, evidence = scope_of(crawl, connection), seed_evidence(depth=1)
                rows = [
                    KnownUrl(url_id(url), url, "", evidence, Kind.SITEMAP, priority=_SITEMAP_PRIORITY)
                    for url in report.sitemaps
                    if not scope.refusal(url)
                ]
                frontier.add(connection, rows)
