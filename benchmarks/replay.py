"""Crawl a test web in one process, with the product's own steps and database but no HTTP or Prefect.

This is several times quicker than the real command, which `testweb.py grade` runs to confirm the figures.
Import this before any step.
"""

import logging
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


thresher.tasks.step.step = lambda *_, **__: lambda function: function
logging.disable(logging.WARNING)

import math
import tempfile
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from benchmarks.webs import PORT, address_of, testweb
from thresher.creation import prepare_crawl
from thresher.models.fetching import Fetch, FetchReport, Response
from thresher.models.ranking.strategies import strategy_of
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.storage.crawl import open_crawl
from thresher.storage.crawling import rounds
from thresher.tasks.definition import apply_definition
from thresher.tasks.finish import finish_run
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.pacing import Pacer
from thresher.tasks.round.commit import commit
from thresher.tasks.round.evaluate import evaluate_links
from thresher.tasks.round.fetch import fetch
from thresher.tasks.round.parse import parse
from thresher.tasks.round.prune import prune_tunnels
from thresher.tasks.round.score import score
from thresher.tasks.round.select import select
from thresher.tasks.session import Session
from thresher.tasks.workers import jobs


class ReplayWorkers:
    """Answers from the web's own table, and does all work in the calling thread."""

    def __init__(self, web, folder):
        self._pages, self._warc = testweb.open_web(web), WarcWriter(folder / "warc")
        self.stopping = threading.Event()
        self.log = []

    def fetch(self, order, _):
        report = FetchReport(hosts={lane.host.name: lane.host.answered(0, 0.001) for lane in order.lanes})
        turns = sorted(
            (turn, request.url, request) for lane in order.lanes for turn, request in enumerate(lane.requests)
        )
        for _, url, request in turns:
            self.log.append(address_of(url))
            row = self._pages.execute(
                "select type, body from page where host = ? and path = ?", self.log[-1]
            ).fetchone()
            kind, body = row or ("text/plain", b"")
            body = body.replace(b":@PORT@", b":%d" % PORT)
            response = Response(url=url, status=200 if row else 404, headers=(("Content-Type", kind),), body=body)
            report.fetches.append(
                Fetch(request.url_id, url, time.time(), self._warc.append(response_record(response, time.time())))
            )
        return report

    def parse(self, responses, rules, folder):
        return jobs.parse_batch(responses, rules, folder)

    def compute(self, job, *args, **kwargs):
        future = Future()
        future.set_result(job(*args, **kwargs))
        return future

    def close(self):
        self._warc.close()


@contextmanager
def replayed(task, budget, *, stop_after=math.inf, **flags):
    """Crawl one task, and yield the crawl and its requests in order."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "crawl")
        seeds = testweb.seed_urls(task["seeds"], PORT)
        limits = prepare_crawl(
            folder, {"topic": task["topic"], "seeds": seeds, "max_pages": budget, "delay": 0} | flags
        )
        with open_crawl(folder, limits) as crawl:
            session = Session(crawl, ReplayWorkers(task["web"], folder))
            _crawl(session, stop_after)
            yield crawl, session.workers.log


def _crawl(session, stop_after):
    crawl, strategy = session.crawl, strategy_of(session.crawl.settings)
    apply_definition(session)
    pacer, training = Pacer(session), FirstTraining(session)
    while session.progress.finished < stop_after and not pacer.limit_reached() and (plan := pacer.plan()):
        with crawl.database.writing() as connection:
            number = rounds.plan_round(connection, 1, size=plan.size, revisits=0)
        fetch(session, number, select(session, number))
        scored = score(crawl, parse(session, number))
        evaluation = evaluate_links(crawl, strategy, scored)
        commit(session, number, scored, evaluation, prune_tunnels(strategy, evaluation))
        training.advance()
    finish_run(session, 1, "", training)
