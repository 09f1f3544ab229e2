"""The hold of one process on a crawl: its lock, its workers and its budget."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thresher.models.errors import BusyError
from thresher.models.fetching import FetchOrder, FetchReport
from thresher.storage.crawl import CRAWL_LOCK, Crawl, open_crawl
from thresher.storage.folder import WARC_FOLDER
from thresher.tasks.workers.jobs import StoredResponse, share_one_heap
from thresher.tasks.workers.local import StoppedError, Workers

if TYPE_CHECKING:
    from thresher.models.reading import Reading, ReadingRules
    from thresher.tasks.workers.cluster import Cluster

# After a stop, rounds get this long to commit. What they have fetched is durable either way.
_GRACE_SECONDS = 2.0
# On Dask it is not, until the workers have uploaded it and reported.
_CLUSTER_GRACE_SECONDS = 20.0
# The nightly run and `status` take the lock for a moment to see whether a crawl is running.
_LOCK_PATIENCE = 1.0


@dataclass(slots=True)
class Progress:
    """What a run has done so far."""

    budget: int
    requests: int = 0  # Counted when selected, and refunded if not made, so that the budget always holds.
    revisits: int = 0  # Those of them that count toward the share for revisits.
    finished: int = 0
    urls: int = 0  # The finished ones that were a URL's first.
    pages: int = 0
    relevant: int = 0
    hosts: int = 0
    round: int = 0


class Session:
    """Shared by the rounds of one run, which may overlap."""

    def __init__(self, crawl: Crawl, workers: Workers) -> None:
        self.crawl = crawl
        self.workers = workers
        self.progress = Progress(crawl.settings.max_pages)
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self.busy_hosts: set[str] = set()
        self.hosts_seen: set[str] = set()
        self.fetched: dict[int, threading.Event] = {}  # Set when a round no longer needs the fetcher.
        self.ends_at = math.inf
        self.is_draining = False
        self.is_stopping = False
        self.is_abandoned = False
        self._cluster: Cluster | None = None
        self._grace = threading.Timer(
            _CLUSTER_GRACE_SECONDS if crawl.settings.dask_scheduler else _GRACE_SECONDS, self.abandon
        )
        self._grace.daemon = True

    @property
    def warc_folder(self) -> Path:
        """Where this machine's responses go."""
        return self.crawl.folder / WARC_FOLDER

    def connect(self) -> None:
        """Reach the Dask cluster and its store, if the crawl has one, so that a fault shows before any request."""
        settings = self.crawl.settings
        if settings.dask_scheduler and settings.archive_to and not self._cluster:
            from thresher.storage.archive.s3 import s3_folder
            from thresher.tasks.workers.cluster import Cluster

            s3_folder(settings.archive_to).check()
            self._cluster = Cluster(settings.dask_scheduler)

    def fetch(self, order: FetchOrder) -> FetchReport:
        """Fetch a batch, here or on the cluster."""
        return self._cluster.fetch(order) if self._cluster else self.workers.fetch(order, self.warc_folder)

    def parse(self, responses: Sequence[StoredResponse], rules: "ReadingRules") -> list["Reading"]:
        """Parse a batch, on the cluster if its workers can reach the responses."""
        if self._cluster and all(response.archived_to for response in responses):
            return self._cluster.parse(responses, rules, self.crawl.settings.processes)
        return self.workers.parse(responses, rules, self.warc_folder)

    def is_rerun(self, number: int) -> bool:
        """Whether a round was started from outside this session's run, as by Retry in the UI."""
        return number not in self.fetched

    def release_fetcher(self, number: int) -> None:
        """Let the next round start."""
        if number in self.fetched:
            self.fetched[number].set()

    def stop(self) -> None:
        """Start no more requests, and wind down. This may be called from a signal handler."""
        if not self.is_stopping:
            self.is_stopping = True
            self.workers.stopping.set()
            if self._cluster:
                self._cluster.stop()
            self._grace.start()

    def abandon(self) -> None:
        """End the workers. Rounds that have not committed are left for the next run to finish."""
        self.is_stopping = self.is_abandoned = True
        self._grace.cancel()
        self.workers.close()
        if cluster := self._cluster:
            self._cluster = None
            cluster.close()

    def check_alive(self) -> None:
        """Leave a round that the run no longer waits for."""
        if self.is_abandoned:
            raise StoppedError


_open: dict[Path, Session] = {}


@contextmanager
def session_of(folder: Path | str, limits: Mapping[str, Any], *, wait: bool = False) -> Iterator[Session]:
    """This process's session on a crawl: the one that is open, or else a new one."""
    path = Path(folder).resolve()
    if path in _open:
        yield _open[path]
        return
    with ExitStack() as stack:
        share_one_heap()
        crawl = stack.enter_context(open_crawl(path, limits))
        try:
            stack.enter_context(crawl.database.lock(CRAWL_LOCK, seconds=None if wait else _LOCK_PATIENCE))
        except BusyError:
            raise BusyError.crawling(folder) from None
        session = _open[path] = Session(crawl, stack.enter_context(closing(Workers(crawl.settings.processes))))
        stack.callback(_open.pop, path)
        stack.callback(session.abandon)
        if not crawl.settings.dask_scheduler:
            session.workers.warm_up()
        yield session
