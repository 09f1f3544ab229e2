"""`thresher phrases`."""

from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from models.charts import sparkline
from models.errors import ThresherError
from thresher.commands.arguments import Folder, FormatOption, reading
from thresher.records import Format, write_records
from thresher.terminal import say

if TYPE_CHECKING:
    from storage import Connection


def phrases(
    folder: Folder,
    top: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="How many: 30 phrases or 10 trends, unless given.")
    ] = None,
    trending: Annotated[
        bool, typer.Option("--trending", help="Those that more sites used in the last seven days than before.")
    ] = False,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The last of those days, in UTC. That of the newest post, unless given."),
    ] = None,
    form: FormatOption = "table",
) -> None:
    """List the phrases that spread across sites, as the last nightly run found them."""
    from storage.views import phrase_lists

    if as_of and not trending:
        raise ThresherError("--as-of goes with --trending.")
    with reading(folder) as (_, connection):
        best = phrase_lists.top(connection, top or 30)
        if not best:
            say(f"No phrase has been promoted yet. `thresher nightly {folder}` promotes those that have spread.")
        elif trending:
            _list_trends(connection, as_of, top or 10, form)
        else:
            write_records(
                (line._replace(score=round(line.score, 3))._asdict() for line in best),
                phrase_lists.PhraseLine._fields,
                form,
            )


def _list_trends(connection: "Connection", as_of: str | None, most: int, form: Format) -> None:
    from storage.views import phrase_lists

    if not (newest := phrase_lists.newest_date(connection)):
        say("No trends: no page has a publication date.")
        return
    try:
        day = date.fromisoformat(as_of) if as_of else datetime.fromtimestamp(newest, UTC).date()
        end = datetime.combine(day + timedelta(days=1), time(), UTC).timestamp()
    except (ValueError, OverflowError):
        raise ThresherError(f"--as-of {as_of!r} is not a date such as 2026-07-31.") from None
    found = phrase_lists.trending(connection, end, most)
    say(f"Trends in the seven days up to {day}. {found.obstacle}".strip())
    records = [
        {
            "phrase": trend.phrase,
            "sites": len(trend.sources),
            "pages": len(trend.pages),
            "score": round(trend.score, 2),
            "chart": sparkline(trend.weekly),
            "weekly_share": [round(share, 4) for share in trend.weekly],
            "variants": trend.variants[:3] if form == "table" else trend.variants,
            "examples": found.examples[trend.id][: 1 if form == "table" else None],
        }
        for trend in found.trends
    ]
    columns = [
        "phrase",
        "sites",
        "pages",
        "score",
        "chart",
        *["weekly_share"] * (form != "table"),
        "variants",
        "examples",
    ]
    write_records(records, columns, form)
