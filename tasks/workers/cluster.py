"""Fetch and parse on a Dask cluster. Workers share no disk, so responses go to S3 before they count."""

import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from models.errors import ThresherError
from models.fetching import FetchOrder, FetchReport, Lane
from models.hashing import hash31
from models.reading import Reading, ReadingRules
from storage.archive.s3 import s3_folder
from storage.folder import WARC_FOLDER, archive_url
from tasks.step import Sealed
from tasks.workers.jobs import StoredResponse
from tasks.workers.local import Workers

_Result = TypeVar("_Result")
_fetching = threading.Lock()  # A worker has one fetcher, however many threads Dask gives it.


class Cluster:
    """Splits batches over the workers of one Dask scheduler, through prefect-dask."""

    def __init__(self, scheduler: str) -> None:
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError:
            raise ThresherError("dask_scheduler needs the dask extra: install thresher-crawler[dask].") from None
        self._open = ExitStack()
        try:
            self._runner = self._open.enter_context(
                DaskTaskRunner(address=scheduler, client_kwargs={"timeout": 15, "set_as_default": False})
            )
            self._runner.client.wait_for_workers(1, timeout=60)
        except OSError as error:
            raise ThresherError(f"The Dask cluster at {scheduler} has no scheduler or no worker: {error}") from None

    def fetch(self, order: FetchOrder) -> FetchReport:
        """Fetch a batch, split by host."""
        shards: list[list[Lane]] = [[] for _ in range(self._size())]
        for lane in order.lanes:
            shards[hash31(lane.host.name) % len(shards)].append(lane)
        # The next batch may go to another worker, so no request can be left in flight.
        orders = [replace(order, lanes=lanes, wait_for_all=True, shards=len(shards)) for lanes in shards if lanes]
        whole = FetchReport()
        for report in self._run("fetch shard", [partial(fetch_shard, part) for part in orders]):
            whole.hosts |= report.hosts
            for name in ("fetches", "returned", "postponed", "robots", "sitemaps", "closed_files"):
                getattr(whole, name).extend(getattr(report, name))
        return whole

    def parse(self, responses: Sequence[StoredResponse], rules: ReadingRules, processes: int | None) -> list[Reading]:
        """Parse a batch, in order."""
        size = max(1, -(-len(responses) // self._size()))
        parts = [responses[start : start + size] for start in range(0, len(responses), size)]
        calls = [partial(parse_shard, part, rules, processes) for part in parts]
        return [reading for readings in self._run("parse shard", calls) for reading in readings]

    def close(self) -> None:
        """Disconnect."""
        self._open.close()

    def _size(self) -> int:
        return max(len(self._runner.client.nthreads()), 1)

    def _run(self, name: str, calls: Sequence[Callable[[], _Result]]) -> list[_Result]:
        as_task = Task(_run_shard, name=name, cache_policy=NO_CACHE, persist_result=False)
        futures = [self._runner.submit(as_task, {"call": Sealed(call)}) for call in calls]
        return [future.result().value for future in futures]


def _run_shard(call: Sealed) -> Sealed:
    return Sealed(call.value())


def fetch_shard(order: FetchOrder) -> FetchReport:
    """Fetch some hosts' URLs, and upload the responses."""
    store = s3_folder(archive_url(order.settings))
    with _fetching:
        # Dask runs this again if a worker dies, and the dead one may have asked these hosts a moment ago.
        now, delay = time.time(), order.settings.delay
        lanes = [
            replace(lane, host=replace(lane.host, next_at=max(lane.host.next_at, now + lane.host.interval(delay))))
            for lane in order.lanes
        ]
        seconds = max(order.seconds, max(lane.host.interval(delay) for lane in lanes) + 1)
        report = _workers(order.settings.processes).fetch(
            replace(order, lanes=lanes, seconds=seconds), _spool(), close_file=True
        )
    for file in report.closed_files:
        try:
            store.upload(_spool() / file.name, f"{WARC_FOLDER}/{file.name}")
        finally:
            (_spool() / file.name).unlink()
    report.closed_files = [replace(file, archived_to=store.url) for file in report.closed_files]
    return report


def parse_shard(responses: Sequence[StoredResponse], rules: ReadingRules, processes: int | None) -> list[Reading]:
    """Parse responses that are in S3."""
    return _workers(processes).parse(responses, rules, Path(WARC_FOLDER))


@cache
def _workers(processes: int | None) -> Workers:
    # Dask's workers are daemons, which may have no children. Ours end with their parent in any case.
    multiprocessing.current_process().daemon = False
    return Workers(processes)


@cache
def _spool() -> Path:
    return Path(tempfile.mkdtemp(prefix="thresher-"))
