"""This machine's long-lived processes: one that fetches, and some that parse and train."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from thresher.models.fetching import FetchOrder, FetchReport
from thresher.models.outcomes import Outcome
from thresher.tasks.workers import jobs

if TYPE_CHECKING:
    from thresher.models.reading import Reading, ReadingRules

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
_SPAWN = multiprocessing.get_context("spawn")  # Forking a process that has threads is not safe.
# Past this many, the one process that ranks and commits cannot keep up anyway.
_MOST_PROCESSES = 8
# Large enough to hide the cost of a hand-over, and small enough that the processes finish together.
_CHUNK = 40


class StoppedError(Exception):
    """The run was told to stop, and its workers are gone."""


class _Pool:
    """Processes that are replaced when one of them dies."""

    def __init__(self, size: int, stopping: "multiprocessing.synchronize.Event") -> None:
        self._size, self._stopping = size, stopping
        self._lock = threading.Lock()
        self._executor: ProcessPoolExecutor | None = None
        self._is_closed = False

    def submit(self, job: Callable[_P, _Result], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_Result]:
        with self._lock:
            if self._is_closed:
                raise StoppedError
            # A new process inherits the mask, which leaves Ctrl-C to this one.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                if self._executor is None or self._executor._broken:  # noqa: SLF001
                    self._executor = ProcessPoolExecutor(self._size, _SPAWN, jobs.start_worker, (self._stopping,))
                return self._executor.submit(job, *args, **kwargs)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._executor:
                # Nothing in a worker needs saving, and one may be stuck on a slow server.
                for process in list((self._executor._processes or {}).values()):  # noqa: SLF001
                    process.kill()
                self._executor.shutdown()


class Workers:
    """Runs batches away from the process that ranks, so that every core has work."""

    def __init__(self, processes: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._processes = processes or min(cores, _MOST_PROCESSES)
        self.stopping = _SPAWN.Event()
        self._fetcher = _Pool(1, self.stopping)
        self._parsers = _Pool(self._processes, self.stopping)
        self._quarantine = _Pool(1, self.stopping)
        self._quarantine_lock = threading.Lock()

    def warm_up(self) -> None:
        """Start the processes without waiting for them."""
        self._fetcher.submit(jobs.warm_up_fetcher)
        for _ in range(self._processes):
            self._parsers.submit(jobs.warm_up_parser)

    def fetch(self, order: FetchOrder, warc_folder: Path, *, close_file: bool = False) -> FetchReport:
        """Fetch a batch into a folder of WARC files."""
        return self._fetcher.submit(jobs.fetch_batch, order, warc_folder, close_file=close_file).result()

    def parse(
        self, responses: Sequence[jobs.StoredResponse], rules: "ReadingRules", warc_folder: Path
    ) -> list["Reading"]:
        """Parse a batch, in order."""
        size = max(1, min(_CHUNK, -(-len(responses) // self._processes)))
        chunks = [responses[start : start + size] for start in range(0, len(responses), size)]
        futures = [self._parsers.submit(jobs.parse_batch, chunk, rules, warc_folder) for chunk in chunks]
        readings = []
        for chunk, future in zip(chunks, futures, strict=True):
            try:
                readings += future.result()
            except BrokenProcessPool:
                readings += [self._parse_alone(response, rules, warc_folder) for response in chunk]
        return readings

    def compute(self, job: Callable[_P, _Result], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_Result]:
        """Run any heavy job on a parsing process."""
        return self._parsers.submit(job, *args, **kwargs)

    def close(self) -> None:
        """End all the processes at once."""
        for pool in self._fetcher, self._parsers, self._quarantine:
            pool.close()

    def _parse_alone(self, response: jobs.StoredResponse, rules: "ReadingRules", warc_folder: Path) -> "Reading":
        """After a process has died, find the page that killed it by giving each one a process to itself."""
        from thresher.models.reading import Reading

        with self._quarantine_lock:
            try:
                return self._quarantine.submit(jobs.parse_batch, [response], rules, warc_folder).result()[0]
            except BrokenProcessPool:
                self._quarantine.submit(jobs.warm_up_parser).result()  # Fails too if the page was not to blame.
                return Reading(
                    url_id=response.url_id, outcome=Outcome.UNREADABLE, detail="it crashed or hung the parser"
                )
