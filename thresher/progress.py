"""Show a run's progress: a live bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from thresher.models.settings import Settings
from thresher.models.text.counting import counted
from thresher.storage.crawling.runs import Progress
from thresher.terminal import say

_LINE_SECONDS = 5


@contextmanager
def progress_display(settings: Settings) -> Iterator[Callable[[Progress], None]]:
    """Yield the function that shows a run's progress."""
    started, last_line = time.monotonic(), -float("inf")

    def describe(now: Progress) -> str:
        harvest = "" if now.harvest is None else f", harvest {now.harvest:.0%}"
        return f"{counted(now.pages, 'page')}{harvest}, {now.requests / (time.monotonic() - started):.1f} a second"

    def print_line(now: Progress) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LINE_SECONDS:
            last_line = time.monotonic()
            say(f"{now.requests:,} of {counted(settings.max_pages, 'request')}, {describe(now)}")

    if not sys.stderr.isatty():
        yield print_line
        return
    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(20),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.description}"),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("fetching the seeds", total=settings.max_pages)
        yield lambda now: bar.update(task, completed=now.requests, description=describe(now))
