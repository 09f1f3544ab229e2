"""What runs on a Dask worker. Workers share no disk, so responses go to S3 before they count."""

import multiprocessing
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from thresher.models.fetching import FetchOrder, FetchReport
from thresher.models.reading import Reading, ReadingRules
from thresher.storage.archive.s3 import s3_folder
from thresher.storage.folder import WARC_FOLDER, archive_url
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.local import Workers

# A run that has sent this worker nothing for this long, past its own timeout, has ended or was killed.
_IDLE_SECONDS = 300


class _Fetching:
    """One run's fetcher on this worker. It keeps connections, and requests in flight, from one batch to the next."""

    def __init__(self) -> None:
        self.workers = _new_workers(1)
        self.spool = tempfile.TemporaryDirectory(prefix="thresher-")
        self.expiry = threading.Timer(0, int)


_runs: dict[str, _Fetching] = {}


def fetch_shard(run: str, order: FetchOrder) -> FetchReport:
    """Fetch some hosts' URLs, and upload all responses that have come since the run's last shard."""
    fetching = _runs[run] = _runs.get(run) or _Fetching()
    fetching.expiry.cancel()
    store, spool = s3_folder(archive_url(order.settings)), Path(fetching.spool.name)
    try:
        report = fetching.workers.fetch(order, spool, close_file=True)
        for file in report.closed_files:
            store.upload(spool / file.name, f"{WARC_FOLDER}/{file.name}")
            (spool / file.name).unlink()
    finally:
        fetching.expiry = threading.Timer(order.settings.timeout + _IDLE_SECONDS, _end_run, [run])
        fetching.expiry.daemon = True
        fetching.expiry.start()
    report.closed_files = [replace(file, archived_to=store.url) for file in report.closed_files]
    return report


def stop_run(run: str) -> None:
    """End the run's shard early, if it has one here."""
    if fetching := _runs.get(run):
        fetching.workers.stopping.set()


def parse_shard(responses: Sequence[StoredResponse], rules: ReadingRules, processes: int | None) -> list[Reading]:
    """Parse responses that are in S3."""
    return _parsers(processes).parse(responses, rules, Path(WARC_FOLDER))


def _end_run(run: str) -> None:
    fetching = _runs.pop(run)
    fetching.workers.close()
    fetching.spool.cleanup()


def _new_workers(processes: int | None) -> Workers:
    # Dask's workers are daemons, which may have no children. Ours end with their parent in any case.
    multiprocessing.current_process().daemon = False
    return Workers(processes)


_parsers = cache(_new_workers)
