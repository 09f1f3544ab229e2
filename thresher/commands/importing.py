"""`thresher import`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import thresher
from thresher.commands.arguments import EXIT_INTERRUPTED, Folder, ScorerOption, with_flags
from thresher.models.errors import ThresherError
from thresher.models.settings import Definition
from thresher.models.text.counting import counted
from thresher.terminal import say

if TYPE_CHECKING:
    from thresher.importing import ImportSummary
    from thresher.tasks.import_service import Tally

_DAMAGE_SHOWN = 20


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
    from thresher.progress import progress_bar

    with progress_bar("starting") as show:
        summary = import_files(folder, paths, scorer=scorer, on_progress=lambda now: show(*_progress(now)), **flags)
    _summarise(folder, summary)
    if summary.was_interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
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


def _progress(now: "Tally") -> tuple[int, int, str]:
    read = f"{now.read_bytes / 1e6:,.1f} of {now.total_bytes / 1e6:,.1f} MB read"
    found = f"{counted(now.added, 'response')} added, {counted(now.pages, 'new page')}, {now.damaged:,} damaged"
    return now.read_bytes, now.total_bytes, f"{read}, {found}"
