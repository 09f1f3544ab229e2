"""`thresher import`."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import thresher
from thresher.commands.arguments import Folder, ScorerOption, with_flags
from thresher.models.errors import ThresherError
from thresher.models.settings import Definition
from thresher.models.text.counting import counted
from thresher.terminal import say

if TYPE_CHECKING:
    from thresher.importing import ImportSummary
    from thresher.tasks.import_service import Tally

_INTERRUPTED = 130
_DAMAGE_SHOWN = 20
_LINE_SECONDS = 5


@with_flags(Definition)
def import_(
    folder: Folder,
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="WARC or WACZ files; HTML, PDF or text files; or folders.", show_default=False
        ),
    ],
    scorer: ScorerOption = None,
    **flags: Any,
) -> None:
    """Read files into a crawl, with no network. The crawl is created if need be.

    What it has already is left out, so the same command continues an import that was stopped.
    """
    from thresher.importing import import_files

    with _progress_display() as show:
        summary = import_files(folder, paths, scorer=scorer, on_progress=show, **flags)
    _summarise(folder, summary)
    if summary.was_interrupted:
        raise typer.Exit(_INTERRUPTED)
    if summary.failed_rounds:
        causes = (f"Round {number} failed: {cause}" for number, cause in summary.failed_rounds)
        raise ThresherError("\n".join([*causes, f"Mend that, and run `thresher rerun {shlex.quote(str(folder))}`."]))


def _summarise(folder: Path, summary: "ImportSummary") -> None:
    say(f"The import stopped because {summary.stop_reason}.")
    say(f"Added {counted(summary.added, 'response')} from {counted(summary.files, 'file')}.")
    for outcome, count in summary.outcomes.items():
        say(f"{count:>11,}  {outcome}")
    say(f"Skipped {sum(summary.skipped.values()):,}.")
    for reason, count in summary.skipped.items():
        say(f"{count:>11,}  {reason}")
    say(f"Found {summary.damaged:,} damaged.")
    for file, offset, cause in summary.damage[:_DAMAGE_SHOWN]:
        say(f"  {file}{'' if offset is None else f', at byte {offset:,}'}: {cause}")
    if summary.damaged > _DAMAGE_SHOWN:
        say(f"  and {summary.damaged - _DAMAGE_SHOWN:,} more")
    status = thresher.status(folder)
    relevant = "" if status.watches_sites else f", of which {status.relevant:,} are relevant"
    name = shlex.quote(str(folder))
    say(
        f"{name} now has {counted(status.pages, 'page')}{relevant}."
        + f" Next: thresher export {name}" * bool(status.pages)
    )


@contextmanager
def _progress_display() -> Iterator[Callable[["Tally"], None]]:
    """A live bar on a terminal, and plain lines elsewhere."""
    from rich import progress as bars
    from rich.console import Console

    last_line = -float("inf")

    def describe(now: "Tally") -> str:
        return f"{counted(now.added, 'response')} added, {counted(now.pages, 'new page')}, {now.damaged:,} damaged"

    def print_line(now: "Tally") -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _LINE_SECONDS:
            last_line = time.monotonic()
            say(f"{now.read_bytes / 1e6:,.1f} of {now.total_bytes / 1e6:,.1f} MB read, {describe(now)}")

    if not sys.stderr.isatty():
        yield print_line
        return
    columns = bars.BarColumn(20), bars.DownloadColumn(), bars.TextColumn("{task.description}"), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4, transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(task, total=now.total_bytes, completed=now.read_bytes, description=describe(now))
