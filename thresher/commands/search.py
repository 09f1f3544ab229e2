"""`thresher search`."""

from dataclasses import asdict
from typing import Annotated

import typer

import thresher
from thresher.commands.arguments import Folder, FormatOption
from thresher.records import write_records
from thresher.terminal import say, show


def search(
    folder: Folder,
    query: Annotated[
        list[str],
        typer.Argument(
            metavar="QUERY", help='Words and "quoted phrases". A page must have them all.', show_default=False
        ),
    ],
    top: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many pages.")] = 10,
    form: FormatOption = "table",
) -> None:
    """Search the text of the stored pages."""
    from thresher.models.text.query import parse_query

    text = " ".join(query)
    if not (hits := thresher.search(folder, text, top=top)):
        say("No page matches." if parse_query(text) else "The query has no words.")
    if form != "table":
        write_records(map(asdict, hits), thresher.Hit.__slots__, form)
        return
    for hit in hits:
        show(hit.title or "(no title)", f"  {hit.url}", f"  {hit.snippet}", "")
