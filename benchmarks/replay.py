"""Crawl a test web in one process, with the product's own queue, steps and database but no HTTP or Prefect.

The clock is simulated, so a crawl with a delay costs no more than one without. `testweb.py grade` runs the real command
to confirm the figures.
"""

import logging
import math
import tempfile
import time
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

from benchmarks.webs import PORT, address_of, testweb
from thresher.creation import prepare_crawl
from thresher.flows.round import round_steps
from thresher.models.fetching import Fetch, FetchReport, Response
from thresher.models.links.selection import LARGEST_ROUND
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.storage.crawl import open_crawl
from thresher.storage.crawling import journal, rounds
from thresher.tasks.bookends import finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.fetch_service import FetchService
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.round.fetch import is_worth_a_round
from thresher.tasks.run import Run, Stop
from thresher.tasks.workers import jobs
from thresher.tasks.workers.local import Workers

logging.disable(logging.WARNING)


# What the real command takes on two cores: for a round, for each of its pages, and for a reply on loopback.
ROUND_SECONDS, PAGE_SECONDS, LOOPBACK_SECONDS = 0.15, 0.008, 0.003
REPORT_SECONDS, TICK_SECONDS = 0.2, 0.1


_open_web = cache(testweb.open_web)


def response_of(web, url):
    """What the web's server would answer."""
    (host, path), query = address_of(url), "select type, body from page where host = ? and path = ?"
    if row := _open_web(web).execute(query, (host, path)).fetchone():
        body = row[1].replace(b":@PORT@", b":%d" % PORT)
        return Response(url=url, status=200, headers=(("Content-Type", row[0]),), body=body)
    if _open_web(web).execute(query, (host, f"{path}/")).fetchone():
        return Response(url=url, status=301, headers=(("Location", f"{urlsplit(url).path}/"),))
    return Response(url=url, status=404)


class ReplayWorkers(Workers):
    """Answers from the web's own table as each host's turn comes, and does all work in the calling thread."""

    def __init__(self, web, folder, delay, latency):
        super().__init__(1, folder)
        self._web, self._warc = web, WarcWriter(folder)
        self._delay, self._latency = delay, latency
        self._hosts, self._queues, self._in_flight, self._reported_at = {}, {}, {}, 0
        self.now, self.log = time.time(), []

    def exchange(self, order, **_):
        for queue in order.queues:
            host = self._hosts.get(queue.host.name, queue.host)
            self._hosts[host.name] = (
                host if self._queues.get(host.name) else replace(host, next_at=max(host.next_at, self.now))
            )
            requests = [*reversed(queue.requests), *self._queues.get(host.name, ())]
            self._queues[host.name] = sorted(requests, key=lambda request: request.priority)
        self._start_turns()
        ended = sorted(key for key in self._in_flight if key[0] <= self.now)
        is_busy = any(self._queues.values()) or len(ended) < len(self._in_flight)
        if not ended or (is_busy and self.now < self._reported_at + REPORT_SECONDS):
            return None
        report, self._reported_at = FetchReport(), self.now
        for moment, url in ended:
            request, host = self._in_flight.pop((moment, url))
            place = self._warc.append(response_record(response_of(self._web, url), moment))
            report.fetches.append(Fetch(request.url_id, url, moment, place))
            report.hosts[host.name] = host
        return report

    def _start_turns(self):
        while ready := [(self._hosts[name].next_at, name) for name, queue in self._queues.items() if queue]:
            moment, name = min(ready)
            if moment > self.now:
                return
            request, host, seconds = self._queues[name].pop(), self._hosts[name], self._latency(name)
            if not host.address:  # Its robots.txt goes first.
                self._queues[name].append(request)
                self._hosts[name] = replace(host, address=name, next_at=moment + seconds + self._delay)
                continue
            host = replace(host, next_at=moment + seconds + self._delay, latency=(host.latency + seconds) / 2)
            self._hosts[name], self._in_flight[moment + seconds, request.url] = host, (request, host)
            self.log.append(address_of(request.url))

    def parse(self, responses, rules):
        return jobs.parse_batch(responses, rules, self._warc.folder)

    def compute(self, job, *args, **kwargs):
        future = Future()
        future.set_result(job(*args, **kwargs))
        return future

    def close(self):
        self._warc.close()


@contextmanager
def replayed(task, budget, *, stop_after=math.inf, latency=lambda _host: LOOPBACK_SECONDS, **flags):
    """Crawl one task, and yield the crawl and its requests in order."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, seeds = Path(scratch, "crawl"), testweb.seed_urls(task["seeds"], PORT)
        limits = prepare_crawl(
            folder, {"topic": task["topic"], "seeds": seeds, "max_pages": budget, "delay": 0} | flags
        )
        with open_crawl(folder, limits) as crawl:
            workers = ReplayWorkers(task["web"], folder / "warc", crawl.settings.delay, latency)
            with patch("time.time", lambda: workers.now):
                _crawl(Run(crawl=crawl, workers=workers, stop=Stop(workers), on_progress=print), stop_after)
            yield crawl, workers.log


def _crawl(run, stop_after):
    number = start_run(run.crawl, {})
    apply_definition(run)
    service, training, workers = FetchService(run, number), FirstTraining(run), run.workers
    running, first_at = {}, math.inf
    while len(workers.log) < stop_after and (service.advance() or running):
        workers.now += TICK_SECONDS
        for ended in [own for own, ends_at in running.items() if ends_at <= workers.now]:
            del running[ended]
            round_steps(run, ended)
            training.advance()
        with run.crawl.database.writing() as connection:
            backlog = journal.backlog(connection)
            first_at = min(first_at, workers.now) if backlog.unclaimed else math.inf
            if backlog.unclaimed and is_worth_a_round(backlog, workers.now - first_at):
                journal.claim(connection, started := rounds.start(connection, number), LARGEST_ROUND)
                pages, first_at = min(backlog.unclaimed, LARGEST_ROUND), math.inf
                running[started] = max([workers.now, *running.values()]) + ROUND_SECONDS + PAGE_SECONDS * pages
    training.finish()
    finish_run(run, number)
