"""Fetch batches with a thread for each host. A slow request carries over into a later batch's report."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from pathlib import Path

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Fetch, FetchOrder, FetchReport, Lane, Request, RobotsFile
from thresher.models.outcomes import Outcome
from thresher.models.parsing.content import is_readable
from thresher.models.parsing.document import Kind
from thresher.models.parsing.sitemaps import download_limit
from thresher.models.settings import Settings
from thresher.models.web.masking import mask_response, mask_text
from thresher.models.web.robots import ROBOTS_LIFETIME, Robots
from thresher.models.web.urls import origin_of
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.tasks.fetching.client import Client, UnreachableError
from thresher.tasks.fetching.robots import fetch_robots
from thresher.tasks.fetching.turns import Box, OutOfTimeError, Turns

# A batch does not wait for a request that has been in flight for this long, once the others are done.
_SLOW_SECONDS = 0.7
_POLL_SECONDS = 0.05
# Sites that list hundreds of sitemaps also list an index of them.
_SITEMAPS_PER_ORIGIN = 10

_parse_robots = lru_cache(maxsize=2_048)(Robots)


class Fetcher:
    """Lives as long as a run. Each response is in a WARC file before it is reported."""

    def __init__(self, settings: Settings, warc_folder: Path) -> None:
        self.settings = settings
        client = Client(settings)
        self._credentials = client.credentials
        self._turns = Turns(client, delay=settings.delay, timeout=settings.timeout)
        self._threads = ThreadPoolExecutor(2 * settings.concurrency)
        self._warc = WarcWriter(warc_folder)
        self._lanes: dict[str, Future[None]] = {}
        self._lock = threading.Lock()  # Over the report and the WARC file.
        self._report = FetchReport()

    def fetch(self, order: FetchOrder, is_stopping: Callable[[], bool], *, close_file: bool = False) -> FetchReport:
        """Fetch for as long as the order allows, and report all that has ended since the last report."""
        box, patient_until = Box(time.time() + order.seconds, order.shards), time.time() + order.patience
        self._turns.forget_rested(set(self._lanes))
        for lane in order.lanes:
            if lane.host.name in self._lanes:
                self._give_back(lane.requests)
            else:
                self._turns.meet(lane.host)
                self._lanes[lane.host.name] = self._threads.submit(self._run_lane, lane, box)
        while wait(self._lanes.values(), _POLL_SECONDS).not_done and not is_stopping():
            if time.time() > box.ends_at:
                box.is_closed.set()
            if time.time() >= patient_until and (box.is_closed.is_set() or self._only_slow_remain()):
                break
        box.is_closed.set()
        deadline = time.time() + _SLOW_SECONDS
        while (
            time.time() < deadline
            and not self._only_slow_remain()
            and wait(self._lanes.values(), _POLL_SECONDS).not_done
        ):
            pass
        return self._take_report(close_file=close_file)

    def _only_slow_remain(self) -> bool:
        long_ago, since = time.time() - _SLOW_SECONDS, self._turns.in_flight_since
        return bool(self._report.fetches) and all(
            lane.done() or since.get(name, long_ago) < long_ago for name, lane in self._lanes.items()
        )

    def _take_report(self, *, close_file: bool) -> FetchReport:
        names = list(self._lanes)
        for lane in [self._lanes.pop(name) for name in names if self._lanes[name].done()]:
            lane.result()  # A full disk fails the round.
        with self._lock:
            self._warc.sync()
            report, self._report = self._report, FetchReport()
            report.closed_files = self._warc.close() if close_file or self._warc.is_full else []
        report.hosts = {name: self._turns.hosts[name] for name in names}
        report.busy_hosts = set(self._lanes)
        return report

    def _run_lane(self, lane: Lane, box: Box) -> None:
        rules = {
            file.origin: _parse_robots(file.text)
            for file in lane.robots
            if file.fetched_at + ROBOTS_LIFETIME > time.time()
        }
        down: dict[str, str] = {}
        answered = False
        for place, request in enumerate(lane.requests):
            origin = origin_of(request.url)
            try:
                if origin in down:
                    raise UnreachableError(down[origin])
                if origin not in rules:
                    rules[origin] = self._learn_rules(origin, box)
                    self._turns.set_crawl_delay(lane.host.name, max(known.crawl_delay for known in rules.values()))
                if not rules[origin].allows(request.url):
                    raise PageError(Outcome.ROBOTS_DISALLOWED)
                self._fetch_one(request, box)
                answered = True
            except PageError as error:
                with self._lock:
                    self._report.fetches.append(
                        Fetch(request.url_id, request.url, time.time(), None, error.outcome, error.detail)
                    )
            except UnreachableError as error:
                down[origin] = str(error)
                with self._lock:
                    self._report.postponed.append(request.url_id)
            except OutOfTimeError:
                self._give_back(lane.requests[place:])
                break
        if down and not answered:
            self._turns.back_off(lane.host.name, next(iter(down.values())), pause=lane.host.pause)

    def _learn_rules(self, origin: str, box: Box) -> Robots:
        robots = fetch_robots(origin, self._turns, box)
        if (text := mask_text(robots.text, self._credentials.secrets(f"{origin}/"))) != robots.text:
            robots = Robots(text)
        with self._lock:
            self._report.robots.append(RobotsFile(origin, robots.text, time.time()))
            self._report.sitemaps += robots.sitemaps(origin)[:_SITEMAPS_PER_ORIGIN]
        return robots

    def _fetch_one(self, request: Request, box: Box) -> None:
        conditions = {"If-None-Match": request.etag, "If-Modified-Since": request.modified}
        # A seed may be a sitemap, whatever it is called.
        kind = Kind.SITEMAP if request.is_seed else request.kind
        response = self._turns.get(
            request.url,
            {name: value for name, value in conditions.items() if value},
            box,
            most_bytes=download_limit(request.url, kind, self.settings.most_bytes),
            is_wanted=lambda content_type: is_readable(content_type, request.url, request.kind),
            is_retry=request.attempts > 0,
        )
        now = time.time()
        inflated = max(self.settings.most_bytes, limits.SITEMAP_BYTES)
        record = response_record(mask_response(response, self._credentials.secrets(request.url), inflated), now)
        with self._lock:
            self._report.fetches.append(Fetch(request.url_id, request.url, now, self._warc.append(record)))

    def _give_back(self, requests: list[Request]) -> None:
        with self._lock:
            self._report.returned += [request.url_id for request in requests]
