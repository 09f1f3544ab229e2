"""`thresher export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

import thresher
from thresher.commands.arguments import Folder
from thresher.models.errors import ThresherError
from thresher.models.text.counting import counted
from thresher.records import LONGEST_CELL, Record, write_parquet, write_records
from thresher.terminal import say

_Format = Literal["jsonl", "csv", "table", "parquet"]
_BY_SUFFIX: dict[str, _Format] = {".csv": "csv", ".parquet": "parquet"}


def export(
    folder: Folder,
    everything: Annotated[bool, typer.Option("--all", help="The irrelevant pages too.")] = False,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help="Only what is new or changed since a date or time, or in the last 12h, 7d and so on."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    form: Annotated[
        _Format | None, typer.Option("--format", help="jsonl, unless FILE ends in .csv or .parquet.")
    ] = None,
) -> None:
    """Write the relevant pages, best first. Copies of a page are written once."""
    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", "jsonl")
    if output and output.suffix.lower() in {".xlsx", ".xls"}:
        raise ThresherError("Thresher does not write Excel's own format. Name the file .csv, which Excel opens.")
    written = cut = 0

    def records() -> Iterator[Record]:
        nonlocal written, cut
        for page in pages:
            written, cut = written + 1, cut + (len(page.text) > LONGEST_CELL)
            yield {name: getattr(page, name) for name in types}

    pages, types = thresher.pages(folder, everything=everything, since=since), thresher.ExportedPage.__annotations__
    if form != "parquet":
        write_records(records(), ["relevance", "title", "url"] if form == "table" else list(types), form, output)
    elif output:
        write_parquet(records(), types, output)
    else:
        raise ThresherError("Parquet needs --output FILE.")
    if output:
        say(f"Wrote {counted(written, 'page')} to {output}.")
    elif not written:
        say("No page matches." + " --all includes the irrelevant ones." * (not everything))
    if cut and form == "csv":
        say(
            f"The text of {counted(cut, 'page')} was cut to the {LONGEST_CELL:,} characters "
            "of a spreadsheet's cell. jsonl and parquet keep it whole."
        )
