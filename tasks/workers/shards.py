"""What runs on a Dask worker. Workers share no disk, so responses go to S3 before they count."""

import multiprocessing
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from distributed import Worker, WorkerPlugin, secede

from thresher.models.fetching import FetchOrder, FetchReport
from thresher.models.reading import Reading, ReadingRules
from thresher.models.settings import Settings
from thresher.storage.archive.s3 import s3_folder
from thresher.storage.folder import WARC_FOLDER, archive_url
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.local import Workers

# A run that has sent this worker nothing for this long has ended or was killed.
_IDLE_SECONDS = 300
# Each report is a file in S3.
_REPORT_SECONDS = 1.0


class NoProfiler(WorkerPlugin):
    """Turns a worker's sampling profiler off on Python 3.11, where it can freeze the whole process.

    It calls `sys._current_frames`, which there may collect garbage while it holds the lock on the list of threads. If
    a thread starts or ends just then, each waits for the other (CPython gh-106883). Dask turns off only its other
    profiler, that of the event loop.
    """

    name, idempotent = "thresher-no-profiler", True

    def setup(self, worker: Worker) -> None:
        """Dask calls this on each worker, and on one that joins later before it gets a task."""
        if sys.version_info < (3, 12) and (sampling := worker.periodic_callbacks.pop("profile", None)):
            sampling.stop()


class _Fetching:
    """One run's fetcher on this worker. It goes on with its queues between exchanges."""

    def __init__(self, settings: Settings) -> None:
        self.store = s3_folder(archive_url(settings))
        self.spool = tempfile.TemporaryDirectory(prefix="thresher-")
        self.workers = _new_workers(1, Path(self.spool.name))
        self.expiry = threading.Timer(0, int)


_runs: dict[str, _Fetching] = {}


def exchange_shard(run: str, order: FetchOrder) -> FetchReport | None:
    """Exchange with the run's fetcher on this worker, and upload the responses that it reports."""
    if run not in _runs and order.settings:
        _runs[run] = _Fetching(order.settings)
    if not (fetching := _runs.get(run)):
        return None
    fetching.expiry.cancel()
    fetching.expiry = threading.Timer(_IDLE_SECONDS, _end_run, [run])
    fetching.expiry.daemon = True
    fetching.expiry.start()
    if report := fetching.workers.exchange(order, report_seconds=_REPORT_SECONDS, close_file=True):
        for file in report.closed_files:
            fetching.store.upload(path := Path(fetching.spool.name, file.name), f"{WARC_FOLDER}/{file.name}")
            path.unlink()
        report.closed_files = [replace(file, archived_to=fetching.store.url) for file in report.closed_files]
    return report


def parse_shard(responses: Sequence[StoredResponse], rules: ReadingRules, processes: int | None) -> list[Reading]:
    """Parse responses that are in S3."""
    # This thread only waits for processes, and must leave its place to the fetcher's exchanges.
    secede()  # type: ignore[no-untyped-call]
    return _parsers(processes, Path(WARC_FOLDER)).parse(responses, rules)


def _end_run(run: str) -> None:
    fetching = _runs.pop(run)
    fetching.workers.close()
    fetching.spool.cleanup()


def _new_workers(processes: int | None, warc_folder: Path) -> Workers:
    # Dask's workers are daemons, which may have no children. Ours end with their parent in any case.
    multiprocessing.current_process().daemon = False
    return Workers(processes, warc_folder)


_parsers = cache(_new_workers)
