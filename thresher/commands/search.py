"""`thresher search`."""

from typing import Annotated

import typer

from thresher.commands.arguments import Folder, FormatOption, reading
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
    from thresher.models.text.query import parse_query, snippet, stemmings
    from thresher.storage.corpus import search as index
    from thresher.storage.views import documents

    runs = parse_query(" ".join(query))
    with reading(folder) as (_, connection):
        stemmed = stemmings(runs, documents.languages(connection)) if runs else []
        scores = dict(index.best_matches(connection, stemmed, top)) if stemmed else {}
        pages = documents.numbered(connection, list(scores))
    records = [
        {
            "url": page.url,
            "title": page.title,
            "snippet": snippet(page.text, runs, page.language),
            "score": score,
            "relevance": page.relevance,
        }
        for page, score in zip(pages, scores.values(), strict=True)
    ]
    if not records:
        say("No page matches." if runs else "The query has no words.")
    if form != "table":
        write_records(records, ["url", "title", "snippet", "score", "relevance"], form)
        return
    for record in records:
        show(str(record["title"] or "(no title)"), f"  {record['url']}", f"  {record['snippet']}", "")
