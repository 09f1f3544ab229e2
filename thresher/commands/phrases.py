"""`thresher phrases`."""

from typing import Annotated

import typer

import thresher
from thresher.commands.arguments import Folder, FormatOption
from thresher.models.charts import sparkline
from thresher.models.errors import ThresherError
from thresher.records import Format, write_records
from thresher.terminal import say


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
    if as_of and not trending:
        raise ThresherError("--as-of goes with --trending.")
    if not (best := thresher.phrases(folder, top=top or 30)):
        say(f"No phrase has been promoted yet. `thresher nightly {folder}` promotes those that have spread.")
    elif trending:
        _list_trends(thresher.trends(folder, top=top or 10, as_of=as_of or None), form)
    else:
        records = (line._replace(score=round(line.score, 3))._asdict() for line in best)
        write_records(records, thresher.PhraseLine._fields, form)


def _list_trends(found: "thresher.Trending | None", form: Format) -> None:
    if not found:
        say("No trends: no page has a publication date.")
        return
    say(f"Trends in the seven days up to {found.last_day}. {found.obstacle}".strip())
    columns = ["phrase", "sites", "pages", "score", "chart", "weekly_share", "variants", "examples"]
    records = [trend.model_dump() | {"chart": sparkline(trend.weekly_share)} for trend in found.trends]
    if form == "table":
        columns.remove("weekly_share")
        records = [row | {"variants": row["variants"][:3], "examples": row["examples"][:1]} for row in records]
    write_records(records, columns, form)
