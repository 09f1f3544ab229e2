"""What the Prefect UI shows. Text from pages goes only into table cells, which the UI shows literally."""

import base64
import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, cast
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey, ArtifactFilterType
from prefect.client.schemas.objects import Artifact
from prefect.client.schemas.sorting import ArtifactSort

from thresher.models.charts import harvest_chart, sparkline
from thresher.models.outcomes import Outcome
from thresher.models.web.sites import belongs_to
from thresher.models.web.urls import resolve
from thresher.storage.corpus import phrases
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import journal, rounds, runs
from thresher.storage.views import overview, phrase_lists
from thresher.tasks.run import Run

_ROWS = 25
_PROGRESS_SECONDS = 3
_URL = re.compile(r"https?://\S+")


class ProgressArtifact:
    """The share of its budget that a run has used. The run's own listener hears of it too."""

    def __init__(self, run: Run, number: int) -> None:
        self._run, self._number = run, number
        self._id = create_progress_artifact(
            0, key=_key(run.crawl, "progress"), description="Requests made, of this run's budget."
        )
        self._updated_at = time.monotonic()

    def update(self, *, is_final: bool = False) -> None:
        """Show the progress; in the UI, every few seconds at most."""
        with self._run.crawl.database.reading() as connection:
            progress = runs.progress(connection, self._number)
        self._run.on_progress(progress)
        if is_final or time.monotonic() - self._updated_at > _PROGRESS_SECONDS:
            self._updated_at = time.monotonic()
            summary = (
                f"{progress.requests:,} requests, {progress.pages:,} pages and "
                f"{progress.relevant:,} relevant ones in this run."
            )
            share = 1 if is_final else progress.requests / max(self._run.crawl.settings.max_pages, 1)
            update_progress_artifact(cast("UUID", self._id), 100 * share, summary)


def report_round(crawl: Crawl, number: int) -> None:
    """The round's table of outcomes."""
    with crawl.database.reading() as connection:
        counts = journal.outcome_counts(connection, number)
    get_run_logger().info(
        "Round %d: %s.",
        number,
        ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) or "no request ended",
    )
    if counts:
        rows = [
            {"outcome": outcome, "urls": count, "meaning": Outcome(outcome).advice} for outcome, count in counts.items()
        ]
        create_table_artifact(rows, description=f"Outcomes of round {number}")


def report_crawl(crawl: Crawl) -> None:
    """The harvest curve, the best pages, the hubs, and any rounds that have failed."""
    with crawl.database.reading() as connection:
        failed = rounds.rounds_in(connection, rounds.RoundState.FAILED)
        curve, best, hubs = (
            overview.curve(connection),
            overview.best_pages(connection, _ROWS),
            overview.hubs(connection, _ROWS),
        )
    if curve:
        picture = base64.b64encode(harvest_chart(curve).encode()).decode()
        summary = f"{curve[-1].relevant:,} relevant pages from {curve[-1].requests:,} requests."
        create_markdown_artifact(
            f"{summary}\n\n![Harvest](data:image/svg+xml;base64,{picture})", _key(crawl, "harvest"), "Harvest curve"
        )
    _table(
        crawl,
        "best-pages",
        [{"relevance": round(page.score, 2), "title": page.title, "url": page.url} for page in best],
    )
    _table(crawl, "failed-rounds", [{"round": stored.number, "cause": stored.error} for stored in failed])
    _table(crawl, "hubs", [{"hub": round(page.score, 2), "title": page.title, "url": page.url} for page in hubs])


def report_phrases(crawl: Crawl) -> None:
    """The best phrases, and those trending in the week of the newest post."""
    with crawl.database.reading() as connection:
        top, found = phrase_lists.top(connection, _ROWS), phrase_lists.latest_trends(connection)
    trends = found.trends if found else []
    _table(crawl, "top-phrases", [{"phrase": line.phrase, "sites": line.sites, "pages": line.pages} for line in top])
    _table(
        crawl,
        "trending-phrases",
        [{"phrase": trend.phrase, "sites": trend.sites, "weeks": sparkline(trend.weekly_share)} for trend in trends],
    )


def erase_site(crawl: Crawl, site: str) -> None:
    """Take a forgotten site's pages, and the phrases that went with it, out of the tables of all this crawl's runs."""
    with crawl.database.reading() as connection:
        known = phrases.spellings(connection)

    def is_kept(row: dict[str, Any]) -> bool:
        urls = (resolve(found) for cell in row.values() for found in _URL.findall(str(cell)))
        return not any(url and belongs_to(url, site) for url in urls) and (
            "phrase" not in row or row["phrase"] in known
        )

    with get_client(sync_client=True) as client:
        for table in _tables_of(client, crawl):
            rows = json.loads(cast("str", table.data))
            if (kept := list(filter(is_kept, rows))) != rows:
                client.update_artifact(table.id, ArtifactUpdate(data=json.dumps(kept)))


def _tables_of(client: SyncPrefectClient, crawl: Crawl) -> Iterator[Artifact]:
    # By the id alone, since the folder may have been renamed.
    own = ArtifactFilter(key=ArtifactFilterKey(like_=f"-{crawl.settings.id}"), type=ArtifactFilterType(any_=["table"]))
    offset = 0
    while page := client.read_artifacts(artifact_filter=own, sort=ArtifactSort.ID_DESC, offset=offset):
        yield from (table for table in page if str(table.key).endswith(f"-{crawl.settings.id}"))
        offset += len(page)


def _table(crawl: Crawl, name: str, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        create_table_artifact(list(rows), _key(crawl, name), name.replace("-", " ").capitalize())


def _key(crawl: Crawl, name: str) -> str:
    return f"{re.sub('[^a-z0-9]+', '-', crawl.name.lower())}-{name}-{crawl.settings.id}".strip("-")
