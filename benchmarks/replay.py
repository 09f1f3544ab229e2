"""Crawl a test web in one process, with the product's own queue, steps and database but no HTTP or Prefect.

This is several times quicker than the real command, which `testweb.py grade` runs to confirm the figures.
"""

import logging
import math
import tempfile
import time
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.webs import PORT, address_of, testweb
from thresher.creation import prepare_crawl
from thresher.flows.round import round_steps
from thresher.models.fetching import Fetch, FetchReport, Response
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.storage.crawl import open_crawl
from thresher.storage.crawling import journal, rounds
from thresher.tasks.bookends import finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.fetch_service import FetchService
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.run import Run, Stop
from thresher.tasks.workers import jobs
from thresher.tasks.workers.local import Workers

logging.disable(logging.WARNING)


class ReplayWorkers(Workers):
    """Answers at once from the web's own table, and does all work in the calling thread."""

    def __init__(self, web, folder):
        super().__init__(1, folder)
        self._pages, self._warc = testweb.open_web(web), WarcWriter(folder)
        self.log = []

    def exchange(self, order, **_):
        report = FetchReport(hosts={queue.host.name: queue.host.answered(0, 0.001) for queue in order.queues})
        by_host = (sorted(queue.requests, key=lambda request: -request.priority) for queue in order.queues)
        for _, url, request in sorted((turn, one.url, one) for own in by_host for turn, one in enumerate(own)):
            self.log.append(address_of(url))
            place = self._warc.append(response_record(self._answer(url), time.time()))
            report.fetches.append(Fetch(request.url_id, url, time.time(), place))
        return report if order.queues else None

    def parse(self, responses, rules):
        return jobs.parse_batch(responses, rules, self._warc.folder)

    def compute(self, job, *args, **kwargs):
        future = Future()
        future.set_result(job(*args, **kwargs))
        return future

    def close(self):
        self._warc.close()

    def _answer(self, url):
        (host, path), query = address_of(url), "select type, body from page where host = ? and path = ?"
        if row := self._pages.execute(query, (host, path)).fetchone():
            body = row[1].replace(b":@PORT@", b":%d" % PORT)
            return Response(url=url, status=200, headers=(("Content-Type", row[0]),), body=body)
        if self._pages.execute(query, (host, f"{path}/")).fetchone():
            return Response(url=url, status=301, headers=(("Location", f"{urlsplit(url).path}/"),))
        return Response(url=url, status=404)


@contextmanager
def replayed(task, budget, *, stop_after=math.inf, **flags):
    """Crawl one task, and yield the crawl and its requests in order."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, seeds = Path(scratch, "crawl"), testweb.seed_urls(task["seeds"], PORT)
        limits = prepare_crawl(
            folder, {"topic": task["topic"], "seeds": seeds, "max_pages": budget, "delay": 0} | flags
        )
        with open_crawl(folder, limits) as crawl:
            workers = ReplayWorkers(task["web"], folder / "warc")
            _crawl(Run(crawl=crawl, workers=workers, stop=Stop(workers), on_progress=print), stop_after)
            yield crawl, workers.log


def _crawl(run, stop_after):
    number, _ = start_run(run.crawl, {}, None)
    apply_definition(run)
    service, training = FetchService(run, number, run.crawl.settings), FirstTraining(run)
    while len(run.workers.log) < stop_after and service.advance():
        with run.crawl.database.writing() as connection:
            next_round = journal.backlog(connection).unclaimed and rounds.start(connection, number)
        if next_round:
            round_steps(run, next_round)
            training.advance()
    finish_run(run, number, training)
