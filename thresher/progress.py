"""Show a run's progress: a live bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from thresher.models.text.counting import counted
from thresher.tasks.session import Progress, Session
from thresher.terminal import say

_LINE_SECONDS = 5


@contextmanager
def progress_display(session: Session) -> Iterator[None]:
    """Report on each round that commits."""
    started, last_line = time.monotonic(), -float("inf")

    def describe(now: Progress) -> str:
        harvest = "" if session.crawl.settings.watches_sites else f", harvest {now.relevant / max(now.urls, 1):.0%}"
        return (
            f"{counted(now.pages, 'page')}{harvest}, {counted(now.hosts, 'host')}, "
            f"{now.finished / (time.monotonic() - started):.1f} a second"
        )

    def print_line(now: Progress) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LINE_SECONDS:
            last_line = time.monotonic()
            say(f"round {now.round}: {now.finished:,} of {now.budget:,} requests, {describe(now)}")

    if not sys.stderr.isatty():
        session.on_progress = print_line
        yield
        return
    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(20),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.description}"),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("fetching the seeds", total=session.progress.budget)
        session.on_progress = lambda now: bar.update(task, completed=now.finished, description=describe(now))
        yield
