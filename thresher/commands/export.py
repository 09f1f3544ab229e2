"""`thresher export`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from thresher.commands.arguments import Folder, reading
from thresher.models.errors import ThresherError
from thresher.models.setting_values import duration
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
    from thresher.storage.views import documents

    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", "jsonl")
    if output and output.suffix.lower() in {".xlsx", ".xls"}:
        raise ThresherError("Thresher does not write Excel's own format. Name the file .csv, which Excel opens.")
    written = cut = 0

    def records() -> Iterator[Record]:
        nonlocal written, cut
        for page in documents.export(connection, everything=everything, since=start):
            written, cut = written + 1, cut + (len(page.text) > LONGEST_CELL)
            yield {name: getattr(page, name) for name in types}

    start, types = _moment(since) if since is not None else None, documents.ExportedPage.__annotations__
    with reading(folder) as (_, connection):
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


def _moment(text: str) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(text).timestamp()
    with suppress(ValueError):
        if not text.strip().isdigit():  # A bare 2026 is no number of seconds.
            return time.time() - float(duration(text))
    raise ThresherError(
        f"--since {text!r} is neither a date such as 2026-07-31 or 2026-07-31T18:00, nor a duration such as 12h or 7d."
    )
