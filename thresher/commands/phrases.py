"""`thresher phrases`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from thresher.commands.arguments import Folder, FormatOption, reading
from thresher.models.charts import sparkline
from thresher.models.errors import ThresherError
from thresher.records import Format, write_records
from thresher.terminal import say

if TYPE_CHECKING:
    from thresher.storage import Connection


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
    from thresher.storage.views import phrase_lists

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
    from thresher.storage.views.phrase_lists import TRENDS_KEPT, latest_trends

    try:
        day = date.fromisoformat(as_of) if as_of else None
    except ValueError:
        raise ThresherError(f"--as-of {as_of!r} is not a date such as 2026-07-31.") from None
    if day or most > TRENDS_KEPT:
        from thresher.storage.corpus.trends import trends_up_to

        found = trends_up_to(connection, most, day)
    else:
        found = latest_trends(connection)
    if not found:
        say("No trends: no page has a publication date.")
        return
    say(f"Trends in the seven days up to {found.last_day}. {found.obstacle}".strip())
    columns = ["phrase", "sites", "pages", "score", "chart", "weekly_share", "variants", "examples"]
    records = [trend.model_dump() | {"chart": sparkline(trend.weekly_share)} for trend in found.trends[:most]]
    if form == "table":
        columns.remove("weekly_share")
        records = [row | {"variants": row["variants"][:3], "examples": row["examples"][:1]} for row in records]
    write_records(records, columns, form)
