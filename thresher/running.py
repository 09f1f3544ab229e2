"""Run flows from a terminal: with a server, a progress display, and a clean stop on Ctrl-C or SIGTERM."""

import gc
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import Any

from thresher.progress import progress_display
from thresher.server import prefect_server
from thresher.tasks.run import open_run


def run_crawl(folder: Path, limits: dict[str, Any]) -> bool:
    """Run the crawl flow, and return whether it was interrupted."""
    # The server, the workers and Prefect's own import all start side by side.
    with (
        prefect_server() as server,
        open_run(folder, limits, on_progress=lambda progress: show(progress)) as run,
    ):
        with _quick_imports():
            from thresher.flows.crawl import crawl_flow
            from thresher.models.relevance.prior import load_prior
            from thresher.models.settings import RunLimits

            load_prior()
        server.wait()
        # In the main thread, Prefect would take SIGTERM over and crash the run.
        thread = ThreadPoolExecutor(1)
        with _stopping_on_signals(run.stop.interrupt), progress_display(run.crawl.settings) as show:
            server.watch_over(thread.submit(copy_context().run, crawl_flow, str(run.crawl.folder), RunLimits(**limits)))
        return run.stop.is_hurried


@contextmanager
def flows_ready() -> Iterator[None]:
    """Have a server ready for any flow that is imported and called inside."""
    with prefect_server() as server:
        with _quick_imports():
            import thresher.flows.nightly  # noqa: F401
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
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process, which loses nothing either.
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
