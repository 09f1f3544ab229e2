"""Fetch and parse on the workers of a Dask cluster, through prefect-dask."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext

from thresher.models import limits
from thresher.models.errors import ThresherError
from thresher.models.fetching import FetchOrder, FetchReport, HostQueue, Request
from thresher.models.hashing import hash63
from thresher.models.reading import Reading, ReadingRules
from thresher.models.settings import Settings
from thresher.models.web.urls import host_of
from thresher.storage.archive.s3 import s3_folder
from thresher.storage.folder import archive_url
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.local import Workers
from thresher.tasks.workers.waiting import PATIENCE_SECONDS, NoAnswerError, answer_of

_Result = TypeVar("_Result")
_WORKER_PATIENCE = 60


class _WorkerLeftError(Exception):
    """The scheduler no longer lists a worker."""


@task(name="parse shard", cache_policy=NO_CACHE, persist_result=False)
def _parse_task(shard: Callable[[], list[Reading]]) -> list[Reading]:
    return shard()  # Dask would take the records apart if they were arguments.


class Cluster(Workers):
    """One run's use of a Dask scheduler. Training, and responses that were never uploaded, stay on this machine."""

    # Responses count only once their worker has uploaded them, so a stop waits longer for them.
    poll_seconds, wind_down_seconds = 0.2, 18.0

    def __init__(self, settings: Settings, warc_folder: Path) -> None:
        super().__init__(settings.processes, warc_folder)
        try:
            from prefect_dask.task_runners import DaskTaskRunner
        except ImportError:
            raise ThresherError("dask_scheduler needs the dask extra: install thresher-crawler[dask].") from None
        from thresher.tasks.workers.shards import NoProfiler

        s3_folder(archive_url(settings)).check()
        self._open, self._run, self._shard_processes = ExitStack(), uuid4().hex, settings.processes
        self._leases: defaultdict[str, dict[int, Request]] = defaultdict(dict)  # By worker.
        self._slow_hosts: dict[str, set[str]] = {}
        try:
            self._runner = self._open.enter_context(
                DaskTaskRunner(address=settings.dask_scheduler, client_kwargs={"timeout": 15, "set_as_default": False})
            )
            self._client = self._runner.client  # This connects.
        except OSError as error:
            raise ThresherError(f"The Dask scheduler at {settings.dask_scheduler} does not answer: {error}") from None
        with suppress(OSError):  # A worker has just left. The others have the plugin.
            self._ask(partial(self._client.register_plugin, NoProfiler()))
        self._await_workers()

    def exchange(self, order: FetchOrder, **_: Any) -> FetchReport | None:
        """Split an order by host, and gather the workers' reports.

        Each part is pinned to its worker. That keeps Dask from running a dead worker's part again, past the budget and
        the delay. What that worker held is reported as lost.
        """
        try:
            return self._exchange(order)
        except Exception:
            if self.is_closed:  # Disconnecting makes the calls that are under way fail, each in its own way.
                return None
            raise

    def parse(self, responses: Sequence[StoredResponse], rules: ReadingRules) -> list[Reading]:
        """Parse a batch, in order."""
        from thresher.tasks.workers.shards import parse_shard

        if not all(response.archived_to for response in responses):
            return super().parse(responses, rules)
        size = max(1, -(-len(responses) // max(len(self._workers()), 1)))
        parts = [responses[start : start + size] for start in range(0, len(responses), size)]
        # Prefect sends the calling task's parameters along, and an open database cannot travel.
        calling = TaskRunContext.get()
        with calling.model_copy(update={"parameters": {}}) if calling else nullcontext():
            futures = [
                self._runner.submit(_parse_task, {"shard": partial(parse_shard, part, rules, self._shard_processes)})
                for part in parts
            ]
        # A page that hangs its parser is tried twice. Dask gives a dead worker's shard to another, if there is one.
        seconds = PATIENCE_SECONDS + 2 * limits.PARSE_SECONDS * size
        wait = partial(answer_of, "A Dask worker that parses", check=self._await_workers, seconds=seconds)
        return [reading for future in futures for reading in wait(future.result)]

    def close(self) -> None:
        """Disconnect."""
        super().close()
        self._open.close()

    def _exchange(self, order: FetchOrder) -> FetchReport | None:
        from thresher.tasks.workers.shards import exchange_shard

        living = self._await_workers() if order.queues else self._workers()
        parts: dict[str, list[HostQueue]] = {worker: [] for worker, held in self._leases.items() if held}
        holders = {host_of(request.url): worker for worker in parts for request in self._leases[worker].values()}
        for queue in order.queues:
            # By the highest hash, so that a host keeps its worker, and its connection, as others come and go.
            name = queue.host.name
            worker = holders.get(name) or max(living, key=lambda address: hash63(address + name))
            parts.setdefault(worker, []).append(queue)
            self._leases[worker] |= {request.url_id: request for request in queue.requests}
        futures = {
            worker: self._client.submit(
                partial(exchange_shard, self._run, replace(order, queues=queues, shards=len(living))),
                workers=[worker],
                pure=False,
            )
            for worker, queues in parts.items()
        }
        if not (reports := [report for worker in futures if (report := self._report_of(worker, futures[worker]))]):
            return None
        whole = FetchReport(slow_hosts=set().union(*self._slow_hosts.values()))
        for report in reports:
            whole.add(report)
        return whole

    def _ask(self, call: Callable[[], _Result]) -> _Result:
        self.check_open()
        return answer_of("The Dask scheduler", call, check=self.check_open)

    def _workers(self) -> list[str]:
        return list(self._ask(self._client.nthreads))

    def _await_workers(self) -> list[str]:
        try:
            self._ask(partial(self._client.wait_for_workers, 1, timeout=_WORKER_PATIENCE))
        except TimeoutError:
            raise ThresherError(f"The Dask cluster has had no worker for {_WORKER_PATIENCE} s.") from None
        return self._workers()

    def _check_listed(self, worker: str) -> None:
        if worker not in self._workers():
            raise _WorkerLeftError

    def _report_of(self, worker: str, future: Any) -> FetchReport | None:
        name, check = f"The Dask worker {worker}", partial(self._check_listed, worker)
        try:
            report: FetchReport | None = answer_of(name, future.result, check=check)
        except _WorkerLeftError:
            return self._give_up(worker, future)
        except NoAnswerError as error:
            return self._give_up(worker, future, error)
        except ThresherError as error:  # It cannot upload, or its fetcher has died.
            return self._give_up(worker, future, ThresherError(f"{name} failed. {error}"))
        if report:
            for url_id in *(fetch.url_id for fetch in report.fetches), *report.returned, *report.postponed:
                self._leases[worker].pop(url_id, None)
            # A worker that holds nothing is not asked again, so it could never take a slow host back.
            self._slow_hosts[worker] = report.slow_hosts if self._leases[worker] else set()
        return report

    def _give_up(self, worker: str, future: Any, *faults: Exception) -> FetchReport:
        self._ask(future.cancel)
        self._slow_hosts.pop(worker, None)
        return FetchReport(lost=list(self._leases.pop(worker).values()), faults=list(faults))
