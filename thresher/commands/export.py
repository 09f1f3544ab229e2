"""`thresher export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import thresher
from thresher.commands.arguments import Folder
from thresher.models.errors import ThresherError
from thresher.models.text.counting import counted
from thresher.records import LONGEST_CELL, Record, write_parquet, write_records
from thresher.terminal import say

if TYPE_CHECKING:
    from thresher.markdown_folder import FolderChanges

_SPARED_SHOWN = 10
_Format = Literal["jsonl", "csv", "table", "parquet", "markdown"]
_BY_SUFFIX: dict[str, _Format] = {".csv": "csv", ".parquet": "parquet"}


def export(
    folder: Folder,
    everything: Annotated[bool, typer.Option("--all", help="Listings and irrelevant pages too.")] = False,
    min_relevance: Annotated[
        float | None,
        typer.Option(
            metavar="0..1",
            help="The least relevance to write, in place of 0.5. A lower one adds listings only with --all.",
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help="Only what is new or changed since a date or time, or in the last 12h, 7d and so on."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Write to this file, not to standard output. For markdown, a folder."),
    ] = None,
    form: Annotated[
        _Format | None, typer.Option("--format", help="jsonl, unless PATH ends in .csv or .parquet.")
    ] = None,
) -> None:
    """Write the relevant pages, best first. Copies of a page are written once.

    markdown writes a file for each page. Without --since, it also removes its earlier files of pages that are no longer
    exported. It never touches a file that you wrote or edited.
    """
    from thresher.markdown_folder import write_folder
    from thresher.storage.folder import read_settings

    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", "jsonl")
    if output and output.suffix.lower() in {".xlsx", ".xls"}:
        raise ThresherError("Thresher does not write Excel's own format. Name the file .csv, which Excel opens.")
    written = cut = 0

    def records() -> Iterator[Record]:
        nonlocal written, cut
        for page in pages:
            written, cut = written + 1, cut + (max(len(page.text), len(page.markdown)) > LONGEST_CELL)
            yield {name: getattr(page, name) for name in types}

    pages = thresher.pages(folder, everything=everything, min_relevance=min_relevance, since=since)
    types = thresher.ExportedPage.__annotations__
    if form == "markdown":
        if not output:
            raise ThresherError("Markdown needs --output FOLDER, since each page gets a file.")
        changes = write_folder(records(), output, read_settings(folder).id, removes_others=since is None)
        written -= len(changes.spared)
        _explain(changes)
    elif form != "parquet":
        write_records(records(), ["relevance", "title", "url"] if form == "table" else list(types), form, output)
    elif output:
        write_parquet(records(), types, output)
    else:
        raise ThresherError("Parquet needs --output FILE.")
    if output:
        say(f"Wrote {counted(written, 'page')} to {output}.")
    elif not written and min_relevance:
        say("No page matches. Try a lower --min-relevance.")
    elif not written:
        say("No page matches." + " --all includes the irrelevant ones." * (not everything))
    if cut and form == "csv":
        say(
            f"The text of {counted(cut, 'page')} was cut to the {LONGEST_CELL:,} characters "
            "of a spreadsheet's cell. jsonl and parquet keep it whole."
        )


def _explain(changes: "FolderChanges") -> None:
    if changes.removed:
        say(f"Removed the files of {counted(changes.removed, 'page')} that this export does not have.")
    if changes.spared:
        say(
            f"Left out {counted(len(changes.spared), 'page')}, because Thresher did not write these files as they are. "
            "Move or delete one to get its page."
        )
        say("\n".join(f"  {name}" for name in changes.spared[:_SPARED_SHOWN]))
        if len(changes.spared) > _SPARED_SHOWN:
            say(f"  and {len(changes.spared) - _SPARED_SHOWN:,} more")
