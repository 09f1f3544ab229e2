"""Run flows from a terminal: with a server, a progress display, and a clean stop on Ctrl-C."""

import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tasks.session import session_of
from thresher.progress import progress_display
from thresher.server import prefect_server


def run_crawl(folder: Path, limits: dict[str, Any]) -> bool:
    """Run the crawl flow, and return whether it was interrupted."""
    # The server, the workers and Prefect's own import all start side by side.
    with prefect_server() as server, session_of(folder, limits) as session:
        with _quick_imports():
            from flows.crawl import crawl_flow
            from models.relevance.prior import load_prior
            from models.settings import RunLimits

            load_prior()
        server.wait()
        with _stopping_on_interrupt(session.stop), progress_display(session):
            crawl_flow(str(session.crawl.folder), RunLimits(**limits))
        return session.is_stopping


@contextmanager
def flows_ready() -> Iterator[None]:
    """Have a server ready for any flow that is imported and called inside."""
    with prefect_server() as server:
        with _quick_imports():
            import flows.nightly  # noqa: F401
        server.wait()
        yield


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Keep the garbage collector from walking Prefect's half a million objects, now and in every later pass."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@contextmanager
def _stopping_on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends the process, which loses nothing either.
        stop()

    before = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
