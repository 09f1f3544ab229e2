"""Fetch each host's queue on a thread of its own, without a pause, into WARC files."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Fetch, FetchOrder, FetchReport, HostQueue, Request, RobotsFile
from thresher.models.links.selection import horizon
from thresher.models.outcomes import Outcome
from thresher.models.parsing.content import is_readable
from thresher.models.parsing.document import Kind
from thresher.models.parsing.sitemaps import download_limit
from thresher.models.settings import Settings
from thresher.models.web.masking import mask_response, mask_text
from thresher.models.web.robots import ROBOTS_LIFETIME, Robots
from thresher.models.web.urls import host_of, origin_of
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.tasks.fetching.client import Client, UnreachableError
from thresher.tasks.fetching.robots import fetch_robots
from thresher.tasks.fetching.turns import OutOfTimeError, Patience, Turns

# A host whose request has been in flight for this long holds up no other.
_SLOW_SECONDS = 2.0
# Sites that list hundreds of sitemaps also list an index of them.
_SITEMAPS_PER_ORIGIN = 10
# By then the database has heard all that is known here of an idle host.
_IDLE_SECONDS = 60

_parse_robots = lru_cache(maxsize=2_048)(Robots)


class Fetcher:
    """Lives as long as a run. Each response is in a WARC file before it is reported."""

    def __init__(self, settings: Settings, warc_folder: Path) -> None:
        self._settings = settings
        client = Client(settings)
        self._credentials = client.credentials
        self._turns = Turns(client, delay=settings.delay, timeout=settings.timeout)
        self._threads = ThreadPoolExecutor(2 * settings.concurrency)
        self._stop = threading.Event()
        self._order = FetchOrder()
        self._lock = threading.Lock()  # Over all that follows.
        self._warc = WarcWriter(warc_folder)
        self._queues: dict[str, list[Request]] = {}  # Of the hosts that have a thread, best last.
        self._robots: dict[str, dict[str, RobotsFile]] = {}  # By host and origin.
        self._report, self._reported_at, self._slow_hosts = FetchReport(), 0.0, set[str]()

    def exchange(self, order: FetchOrder, *, report_seconds: float, close_file: bool = False) -> FetchReport | None:
        """Take more requests. Report what has ended since the last report, if that is due or no host has work."""
        self._order, now = order, time.time()
        if order.is_stopping:
            self._stop.set()
        slow = {name for name, since in self._turns.in_flight_since.copy().items() if since < now - _SLOW_SECONDS}
        with self._lock:
            for queue in order.queues:
                self._add(queue)
            has_news = bool(self._report.hosts) or slow != self._slow_hosts
            if not has_news or (self._queues and now < self._reported_at + report_seconds):
                return None
            report, self._report, self._reported_at = self._report, FetchReport(), now
            report.slow_hosts = self._slow_hosts = slow
            report.closed_files = self._warc.close() if close_file or self._warc.is_full else []
            for name in self._turns.forget_idle(now - _IDLE_SECONDS, keep=self._queues.keys()):
                self._robots.pop(name, None)
        self._warc.sync()
        return report

    def _add(self, queue: HostQueue) -> None:
        name = queue.host.name
        self._robots[name] = {file.origin: file for file in queue.robots} | self._robots.get(name, {})
        if name not in self._queues:
            self._turns.meet(queue.host)
            self._threads.submit(self._serve, name)
        requests = [*reversed(queue.requests), *self._queues.get(name, ())]
        self._queues[name] = sorted(requests, key=lambda request: request.priority)

    def _serve(self, name: str) -> None:
        while True:
            with self._lock:
                if not self._queues[name]:
                    del self._queues[name]
                    return
                request = self._queues[name].pop()
            pause, ended = self._turns.hosts[name].pause, FetchReport()
            try:
                self._fetch(request)
            except PageError as error:
                ended.fetches = [Fetch(request.url_id, request.url, time.time(), None, error.outcome, error.detail)]
            except UnreachableError as error:
                self._turns.back_off(name, str(error), pause=pause)
                ended.postponed = [request.url_id, *self._withdraw(name, f"{origin_of(request.url)}/")]
            except OutOfTimeError:
                ended.returned = [request.url_id, *self._withdraw(name)]
            except Exception as error:  # noqa: BLE001 - Such as a full disk, which ends the run.
                ended.faults = [error]
                self._stop.set()
            ended.hosts = {name: self._turns.hosts[name]}
            with self._lock:
                self._report.add(ended)

    def _withdraw(self, name: str, prefix: str = "") -> list[int]:
        with self._lock:
            queue = self._queues[name]
            self._queues[name] = [request for request in queue if not request.url.startswith(prefix)]
        return [request.url_id for request in queue if request.url.startswith(prefix)]

    def _fetch(self, request: Request) -> None:
        if not self._rules(origin_of(request.url)).allows(request.url):
            raise PageError(Outcome.ROBOTS_DISALLOWED)
        conditions = {"If-None-Match": request.etag, "If-Modified-Since": request.modified}
        kind = Kind.SITEMAP if request.is_seed else request.kind  # A seed may be one, whatever it is called.
        response = self._turns.get(
            request.url,
            {name: value for name, value in conditions.items() if value},
            self._patience(),
            most_bytes=download_limit(request.url, kind, self._settings.most_bytes),
            is_wanted=lambda content_type: is_readable(content_type, request.url, request.kind),
            is_retry=request.attempts > 0,
        )
        now, inflated = time.time(), max(self._settings.most_bytes, limits.SITEMAP_BYTES)
        record = response_record(mask_response(response, self._credentials.secrets(request.url), inflated), now)
        name = host_of(request.url)
        with self._lock:
            self._report.fetches.append(Fetch(request.url_id, request.url, now, self._warc.append(record)))
            self._report.hosts[name] = self._turns.hosts[name]

    def _rules(self, origin: str) -> Robots:
        name = host_of(f"{origin}/")
        if (file := self._robots[name].get(origin)) and file.fetched_at + ROBOTS_LIFETIME > time.time():
            return _parse_robots(file.text)
        text = fetch_robots(origin, self._turns, self._patience()).text
        file = RobotsFile(origin, mask_text(text, self._credentials.secrets(f"{origin}/")), time.time())
        rules = _parse_robots(file.text)
        with self._lock:
            self._robots[name][origin] = file
            self._report.robots.append(file)
            self._report.sitemaps += rules.sitemaps(origin)[:_SITEMAPS_PER_ORIGIN]
            own = [known.text for known in self._robots[name].values()]
        self._turns.set_crawl_delay(name, max(_parse_robots(known).crawl_delay for known in own))
        return rules

    def _patience(self) -> Patience:
        until = min(time.time() + horizon(self._settings.delay), self._order.ends_at)
        return Patience(until, self._order.shards, self._stop)
