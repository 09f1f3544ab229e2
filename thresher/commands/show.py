"""`thresher demo`, `report` and `settings`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from thresher.commands.arguments import Folder, FormatOption
from thresher.models.settings import Settings
from thresher.records import destination, write_records
from thresher.terminal import say


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to keep it. A new temporary folder, unless given.")
    ] = None,
) -> None:
    """Run a whole crawl, nightly run and report, on a small web that is served from this machine."""
    from thresher.demo.tour import run_demo

    run_demo(folder)


def report(
    folder: Folder,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="report.html in the crawl's folder, unless given.")
    ] = None,
) -> None:
    """Write one self-contained HTML file about the crawl."""
    from thresher.report.page import render_report

    page, path = render_report(folder), output or folder / "report.html"
    with destination(path) as file:
        file.write(page.encode())
    say(f"The report is {path.resolve()}")


def settings(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A crawl. Without one, the defaults are shown.")
    ] = None,
    form: FormatOption = "table",
) -> None:
    """List every setting, with the value in force. Secrets are masked."""
    from thresher.storage.folder import read_settings

    values = (read_settings(folder) if folder else Settings()).model_dump(mode="json")
    records = [
        {
            "setting": name,
            "value": json.dumps(values[name], ensure_ascii=False) if form != "jsonl" else values[name],
            "meaning": field.description,
        }
        for name, field in Settings.model_fields.items()
    ]
    write_records(records, ["setting", "value", "meaning"], form)
