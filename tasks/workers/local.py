"""This machine's long-lived processes: one that fetches, and some that parse and train."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from thresher.models.errors import ThresherError
from thresher.models.fetching import FetchOrder, FetchReport
from thresher.models.outcomes import Outcome
from thresher.tasks.workers import jobs
from thresher.tasks.workers.pool import Job, Pool, StoppedError, WorkerDiedError

if TYPE_CHECKING:
    from thresher.models.reading import Reading, ReadingRules

_P = ParamSpec("_P")
_Result = TypeVar("_Result")
# Past this many, the one process that ranks and commits cannot keep up anyway.
_MOST_PROCESSES = 8
# Large enough to hide the cost of a hand-over, and small enough that the processes finish together.
_CHUNK = 40
# Each report costs a transaction and a sync of the WARC file.
_REPORT_SECONDS = 0.2


class Workers:
    """Runs batches away from the process that ranks, so that every core has work."""

    # How often the fetcher is asked for news, and how long its requests in flight get when the run stops.
    poll_seconds, wind_down_seconds = 0.03, 1.0

    def __init__(self, processes: int | None, warc_folder: Path) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._processes = processes or min(cores, _MOST_PROCESSES)
        self._warc_folder = warc_folder
        self.is_closed = False
        self._fetcher, self._parsers = Pool(1, has_state=True), Pool(self._processes)

    def warm_up(self) -> None:
        """Start the processes without waiting for them."""
        self._fetcher.submit(jobs.warm_up_fetcher)
        for _ in range(self._processes):
            self._parsers.submit(jobs.warm_up_parser)

    def exchange(
        self, order: FetchOrder, *, report_seconds: float = _REPORT_SECONDS, close_file: bool = False
    ) -> FetchReport | None:
        """Hand the fetcher more requests, and return what has ended if a report is due. It waits for no response."""
        try:
            return self._fetcher.submit(
                jobs.exchange, order, self._warc_folder, report_seconds=report_seconds, close_file=close_file
            ).result()
        except (WorkerDiedError, StoppedError):
            if self.is_closed:
                return None
            raise ThresherError(
                "The process that fetches has died. What it stored is kept: run the crawl again."
            ) from None

    def parse(self, responses: Sequence[jobs.StoredResponse], rules: "ReadingRules") -> list["Reading"]:
        """Parse a batch, in order."""
        size = max(1, min(_CHUNK, -(-len(responses) // self._processes)))
        chunks = [responses[start : start + size] for start in range(0, len(responses), size)]
        futures = [self._parsers.submit(jobs.parse_batch, chunk, rules, self._warc_folder) for chunk in chunks]
        readings = []
        for chunk, future in zip(chunks, futures, strict=True):
            try:
                readings += future.result()
            except WorkerDiedError:
                readings += [self._parse_alone(response, rules) for response in chunk]
        return readings

    def compute(self, job: Callable[_P, _Result], /, *args: _P.args, **kwargs: _P.kwargs) -> Job[_Result]:
        """Run any heavy job on a parsing process."""
        return self._parsers.submit(job, *args, **kwargs)

    def check_open(self) -> None:
        """Leave a round that the run no longer waits for."""
        if self.is_closed:
            raise StoppedError

    def close(self) -> None:
        """End all the processes at once."""
        self.is_closed = True
        self._fetcher.close()
        self._parsers.close()

    def _parse_alone(self, response: jobs.StoredResponse, rules: "ReadingRules") -> "Reading":
        """After a process has died, find the page that killed it by giving each one a job to itself."""
        from thresher.models.reading import Reading

        try:
            return self._parsers.submit(jobs.parse_batch, [response], rules, self._warc_folder).result()[0]
        except WorkerDiedError:
            self._parsers.submit(jobs.warm_up_parser).result()  # Fails too if the page was not to blame.
            return Reading(url_id=response.url_id, outcome=Outcome.UNREADABLE, detail="it crashed or hung the parser")
