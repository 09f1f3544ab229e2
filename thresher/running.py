"""Run flows: with a server, a progress display, and a clean stop on Ctrl-C or SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from pathlib import Path
from typing import Any, cast

from thresher.models.errors import ServerLostError
from thresher.models.settings import Limits, RunLimits, Settings
from thresher.process import is_guest, load_prefect_as_guest, quick_imports
from thresher.progress import progress_bar, progress_display
from thresher.server import Server, prefect_server
from thresher.storage.crawling.runs import Progress
from thresher.tasks.run import Run, Stop, current_run, open_run
from thresher.tasks.workers.pool import StoppedError

Display = Callable[[Settings], AbstractContextManager[Callable[[Progress], None]]]


def run_crawl(folder: Path, flags: Mapping[str, Any], *, show_progress: bool = True) -> bool:
    """Run the crawl flow with settings that hold for this run only, and return whether it was interrupted."""
    limits = RunLimits(**{name: value for name, value in flags.items() if name in Limits.model_fields})

    def load() -> Callable[[], object]:
        from thresher.flows.crawl import crawl_flow
        from thresher.flows.launch import run_here
        from thresher.flows.naming import flags_of

        run = cast("Run", current_run(folder))
        return lambda: run_here(crawl_flow, run.crawl, limits=flags_of(limits))

    return run_supervised(folder, flags, load, progress_display if show_progress else None)


def run_supervised(
    folder: Path, flags: Mapping[str, Any], load: Callable[[], Callable[[], object]], display: Display | None = None
) -> bool:
    """Run a flow that works on a crawl's `Run`, and return whether it was interrupted.

    `load` imports the flow and returns the call to make. A signal stops the run cleanly; in someone else's program,
    it then goes on to that program's handler, so Ctrl-C still ends in KeyboardInterrupt.
    """
    load_prefect_as_guest()
    signals: list[int] = []
    try:
        # The server, the workers and Prefect's own import all start side by side.
        with (
            prefect_server() as server,
            open_run(folder, flags, on_progress=lambda progress: show(progress)) as run,
        ):
            with quick_imports():
                from thresher.models.relevance.prior import load_prior

                flow = load()
                load_prior()
            server.wait()
            shown = display(run.crawl.settings) if display else nullcontext(lambda _: None)
            with _stopping_on_signals(run.stop, signals), shown as show:
                _call_in_thread(flow, server, run.stop)
            return run.stop.is_hurried
    finally:
        if signals and is_guest():
            signal.raise_signal(signals.pop())


@contextmanager
def flows_ready() -> Iterator[None]:
    """Have a server ready for any flow that is called inside."""
    load_prefect_as_guest()
    with prefect_server() as server:
        with quick_imports():
            import thresher.flows.nightly  # noqa: F401
        server.wait()
        yield


@contextmanager
def reread_display() -> Iterator[None]:
    """Show the progress of any reread flow that is called inside, for as long as it reads."""
    from thresher.tasks.artifacts import reread_listener

    show: Callable[[float, float, str], None] | None = None

    def listen(done: float, total: float, line: str) -> None:
        nonlocal show
        show = show or bar.enter_context(progress_bar(line))
        show(done, total, line)
        if done == total:
            bar.close()

    token = reread_listener.set(listen)
    with ExitStack() as bar:
        try:
            yield
        finally:
            reread_listener.reset(token)


def _call_in_thread(flow: Callable[[], object], server: Server, stop: Stop) -> None:
    """In the main thread, Prefect would take SIGTERM over and crash the run."""
    thread = ThreadPoolExecutor(1)
    work = thread.submit(copy_context().run, flow)
    thread.shutdown(wait=False)
    try:
        server.watch_over(work)
    except StoppedError:
        if not stop.is_hurried:
            raise
    except BaseException as error:
        if not work.done():  # Such as a second Ctrl-C, or the timeout of the caller's own flow.
            stop.interrupt()
            wait([work], 0 if isinstance(error, ServerLostError) else None)
        raise


@contextmanager
def _stopping_on_signals(stop: Stop, received: list[int]) -> Iterator[None]:
    def handle(number: int, _frame: object) -> None:
        # A second one ends the command, which loses nothing either. It must not end a notebook's kernel.
        signal.signal(number, before[number] if is_guest() else signal.SIG_DFL)
        received.append(number)
        stop.interrupt()

    # Only the main thread can have handlers, and one that was not set from Python could not be put back.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before: dict[int, Any] = {number: old for number in numbers if (old := signal.getsignal(number)) is not None}
    with ExitStack() as stack:
        for number, handler in before.items():
            stack.callback(signal.signal, number, handler)
            signal.signal(number, handle)
        yield
