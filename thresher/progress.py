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
    """Yield the function that shows a crawl's progress."""
    started, budget = time.monotonic(), settings.max_pages

    def show_run(now: Progress) -> None:
        harvest = "" if now.harvest is None else f", harvest {now.harvest:.0%}"
        pace = f"{now.requests / (time.monotonic() - started):.1f} a second"
        figures = f"{now.requests:,} of {counted(budget, 'request')}, {counted(now.pages, 'page')}"
        show(now.requests, budget, f"{figures}{harvest}, {pace}")

    with progress_bar("fetching the seeds") as show:
        yield show_run


@contextmanager
def progress_bar(at_first: str) -> Iterator[Callable[[float, float, str], None]]:
    """Yield a function that takes how much is done, of how much, and a line that says so."""
    last_line = -float("inf")

    def print_line(_done: float, _total: float, line: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LINE_SECONDS:
            last_line = time.monotonic()
            say(line)

    if not sys.stderr.isatty():
        yield print_line
        return
    columns = bars.SpinnerColumn(), bars.BarColumn(15), bars.TextColumn("{task.description}"), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(at_first, total=None)
        yield lambda done, total, line: bar.update(task, completed=done, total=total, description=line)
