"""The lock, the workers and the stop of one run."""

import errno
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from thresher.models.errors import BusyError, StorageError, ThresherError
from thresher.storage.crawl import CRAWL_LOCK, Crawl, open_crawl
from thresher.storage.crawling.runs import Progress
from thresher.storage.folder import WARC_FOLDER, disk_use
from thresher.tasks.workers.local import Workers
from thresher.tasks.workers.pool import share_one_heap

_Result = TypeVar("_Result")
INTERRUPTED = "it was interrupted"
# Once fetching has wound down, rounds get this long to commit. What they have claimed is durable either way.
_COMMIT_SECONDS = 2.0
# The nightly run and `status` take the lock for a moment to see whether a crawl is running.
_LOCK_PATIENCE = 1.0
_POLL_SECONDS = 0.2


class Stop:
    """The one way in which a run ends, whoever asks."""

    def __init__(self, workers: Workers) -> None:
        self.reason: str | None = None
        self.error: ThresherError | None = None
        self.requested_at = 0.0
        self.is_hurried = False
        self._deadline = threading.Timer(workers.wind_down_seconds + _COMMIT_SECONDS, workers.close)
        self._deadline.daemon = True

    def request(self, reason: str) -> None:
        """Start no more requests, and end once all responses have been ranked."""
        if self.reason is None:
            self.requested_at, self.reason = time.time(), reason

    def fail(self, reason: str, error: ThresherError) -> None:
        """Start no more requests or rounds, and raise an error once the run has been tidied up."""
        self._overrule(reason)
        self.error = self.error or error

    def interrupt(self, reason: str = INTERRUPTED) -> None:
        """The same within seconds, leaving to the next run what takes longer. A signal handler may call this."""
        self._overrule(reason)
        if not self.is_hurried:
            self.is_hurried = True
            self._deadline.start()

    def _overrule(self, reason: str) -> None:
        """A run that was ending of itself may now leave responses unread, so its first reason is no longer true."""
        self.request(reason)
        if not (self.is_hurried or self.error):
            self.reason = reason


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """What the flows of one process share while it holds a crawl's lock."""

    crawl: Crawl
    workers: Workers
    stop: Stop
    on_progress: Callable[[Progress], None]
    is_fetching: threading.Event = field(default_factory=threading.Event)


_current: ContextVar[Run | None] = ContextVar("run", default=None)


def current_run(folder: Path | str) -> Run | None:
    """The run that the calling flow or command has opened on a crawl, if any."""
    run = _current.get()
    return run if run and run.crawl.folder == Path(folder).resolve() else None


def until_stopped(call: Callable[[], _Result]) -> _Result:
    """Make a call into the user's code, which a run that is told to stop leaves behind."""
    if not (run := _current.get()):
        return call()
    future: Future[_Result] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # noqa: BLE001 - The waiting thread raises it.
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    while futures.wait([future], _POLL_SECONDS).not_done:
        run.workers.check_open()
    return future.result()


def open_run(
    folder: Path | str,
    limits: Mapping[str, Any],
    *,
    wait: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> AbstractContextManager[Run]:
    """The current run on a crawl, or else a new one. With `wait`, that waits for another process's run to end.

    In a flow, Cancel, Pause and signals reach the run's `Stop`, and a run that they stop ends as Cancelled.
    """
    opening = _opened(folder, limits, wait, on_progress)
    if "prefect" not in sys.modules:  # A command starts its workers first, to warm up during that import.
        return opening
    from thresher.tasks.supervision import supervised

    return supervised(opening)


@contextmanager
def _opened(
    folder: Path | str, limits: Mapping[str, Any], wait: bool, on_progress: Callable[[Progress], None]
) -> Iterator[Run]:
    with naming_a_full_disk(folder), ExitStack() as stack:
        if run := current_run(folder):
            yield run
            return
        share_one_heap()
        crawl = stack.enter_context(open_crawl(Path(folder).resolve(), limits))
        try:
            stack.enter_context(crawl.database.lock(CRAWL_LOCK, seconds=None if wait else _LOCK_PATIENCE))
        except BusyError:
            raise BusyError.crawling(folder) from None
        workers = stack.enter_context(closing(_workers_for(crawl)))
        run = Run(crawl=crawl, workers=workers, stop=Stop(workers), on_progress=on_progress)
        stack.callback(_current.reset, _current.set(run))
        yield run


@contextmanager
def naming_a_full_disk(folder: Path | str) -> Iterator[None]:
    """Turn the errors of a full disk into one that says so."""
    try:
        yield
    except OSError as error:
        if error.errno not in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise
        raise StorageError(f"The disk that holds {folder} is full ({error.strerror}).") from error


def disk_limit_reached(crawl: Crawl) -> str | None:
    """The reason to stop, if the crawl's folder has reached its limit."""
    most_gb = crawl.settings.max_disk_gb
    if most_gb and disk_use(crawl.folder) >= most_gb * 2**30:
        return f"its folder reached max_disk_gb ({most_gb:g} GB)"
    return None


def _workers_for(crawl: Crawl) -> Workers:
    if crawl.settings.dask_scheduler:
        from thresher.tasks.workers.cluster import Cluster

        return Cluster(crawl.settings, crawl.folder / WARC_FOLDER)
    workers = Workers(crawl.settings.processes, crawl.folder / WARC_FOLDER)
    workers.warm_up()
    return workers
