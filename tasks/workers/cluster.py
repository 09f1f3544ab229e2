"""Split batches over the workers of a Dask cluster, through prefect-dask."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from prefect import Task
from prefect.cache_policies import NO_CACHE

from thresher.models.errors import ThresherError
from thresher.models.fetching import FetchOrder, FetchReport, Lane, Request
from thresher.models.hashing import hash63
from thresher.models.reading import Reading, ReadingRules
from thresher.tasks.step import Sealed
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.shards import fetch_shard, parse_shard, stop_run

# How often a worker that has not answered yet is checked for life.
_POLL_SECONDS = 2
_WORKER_PATIENCE = 60


class Cluster:
    """One run's use of a Dask scheduler."""

    def __init__(self, scheduler: str) -> None:
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError:
            raise ThresherError("dask_scheduler needs the dask extra: install thresher-crawler[dask].") from None
        self._open, self._run = ExitStack(), uuid4().hex
        self._unanswered: defaultdict[str, dict[int, Request]] = defaultdict(dict)  # By worker.
        try:
            self._runner = self._open.enter_context(
                DaskTaskRunner(address=scheduler, client_kwargs={"timeout": 15, "set_as_default": False})
            )
        except OSError as error:
            raise ThresherError(f"The Dask scheduler at {scheduler} does not answer: {error}") from None
        self._await_worker()

    def fetch(self, order: FetchOrder) -> FetchReport:
        """Fetch a batch, split by host.

        Each shard is pinned to its worker, which may hold slow requests of earlier batches. That also keeps Dask from
        running a dead worker's shard again, past the budget and the delay. What that worker held is reported as lost.
        """
        from dask.base import annotate

        living = self._await_worker()
        shards: dict[str, list[Lane]] = {worker: [] for worker, held in self._unanswered.items() if held}
        for lane in order.lanes:
            # By the highest hash, so that a host keeps its worker, and its connection, as others come and go.
            worker = max(living, key=lambda address: hash63(address + lane.host.name))
            shards.setdefault(worker, []).append(lane)
            self._unanswered[worker] |= {request.url_id: request for request in lane.requests}
        futures = {}
        for worker, lanes in shards.items():
            with annotate(workers=[worker]):
                shard = replace(order, lanes=lanes, shards=len(living))
                futures[worker] = self._submit("fetch shard", partial(fetch_shard, self._run, shard))
        whole = FetchReport()
        for worker, future in futures.items():
            whole.add(self._report_of(worker, future))
        return whole

    def parse(self, responses: Sequence[StoredResponse], rules: ReadingRules, processes: int | None) -> list[Reading]:
        """Parse a batch, in order."""
        size = max(1, -(-len(responses) // max(len(self._workers()), 1)))
        parts = [responses[start : start + size] for start in range(0, len(responses), size)]
        futures = [self._submit("parse shard", partial(parse_shard, part, rules, processes)) for part in parts]
        for future in futures:  # Dask gives a dead worker's shard to another, and would wait for one for ever.
            while not future.wrapped_future.done():
                self._await_worker()
                future.wait(_POLL_SECONDS)
        return [reading for future in futures for reading in future.result().value]

    def stop(self) -> None:
        """Have the workers start no more requests, and report. This may be called from a signal handler."""
        threading.Thread(target=self._runner.client.run, args=(stop_run, self._run), daemon=True).start()

    def close(self) -> None:
        """Disconnect."""
        self._open.close()

    def _workers(self) -> list[str]:
        return list(self._runner.client.nthreads())

    def _await_worker(self) -> list[str]:
        try:
            self._runner.client.wait_for_workers(1, timeout=_WORKER_PATIENCE)
        except TimeoutError:
            raise ThresherError(f"The Dask cluster has had no worker for {_WORKER_PATIENCE} s.") from None
        return self._workers()

    def _submit(self, name: str, call: Callable[[], object]) -> Any:
        as_task = Task(_run_shard, name=name, cache_policy=NO_CACHE, persist_result=False)
        return self._runner.submit(as_task, {"call": Sealed(call)})

    def _report_of(self, worker: str, future: Any) -> FetchReport:
        while worker in self._workers():
            try:
                state = future.wrapped_future.result(_POLL_SECONDS)
            except TimeoutError:
                continue
            if not state.is_completed():
                return FetchReport(faults=[state.result(raise_on_failure=False)])
            report: FetchReport = state.result().value
            for url_id in *(fetch.url_id for fetch in report.fetches), *report.returned, *report.postponed:
                self._unanswered[worker].pop(url_id, None)
            return report
        future.wrapped_future.cancel()
        return FetchReport(lost=list(self._unanswered.pop(worker).values()))


def _run_shard(call: Sealed) -> Sealed:
    return Sealed(call.value())
