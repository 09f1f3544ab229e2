"""What the Prefect UI shows. Text from pages goes only into table cells, which the UI shows literally."""

import base64
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import replace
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
from prefect.context import FlowRunContext

from thresher.models.charts import harvest_chart, sparkline
from thresher.models.outcomes import Outcome
from thresher.models.text.counting import counted
from thresher.models.web.sites import belongs_to
from thresher.models.web.urls import resolve
from thresher.storage.corpus import phrases
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import journal, rounds, runs
from thresher.storage.crawling.runs import Progress
from thresher.storage.views import overview, phrase_lists
from thresher.storage.views.overview import CurvePoint, Status
from thresher.tasks.run import Run

_ROWS = 25
_PROGRESS_SECONDS = 3
# The harvest is counted over the whole crawl. Resting this many times as long keeps that to 2% of a large one.
_REST_FACTOR = 50
_URL = re.compile(r"https?://\S+")
# A flow's parameters cannot hold a function, so a caller that shows progress sets this.
reread_listener: ContextVar[Callable[[float, float, str], None] | None] = ContextVar("reread listener", default=None)


class ProgressArtifact:
    """The share of its budget that a run has used, and the crawl's harvest. The run's own listener hears of both."""

    def __init__(self, run: Run, number: int) -> None:
        self._run, self._number = run, number
        self._bar = cast("UUID", create_progress_artifact(0, _key(run.crawl, "progress"), "Starting"))
        self._curve: UUID | None = None
        self._harvest: float | None = None
        self._due_at = 0.0
        self._thread = ThreadPoolExecutor(1)  # A busy server stalls a call for seconds, and the next round must start.
        self._publishing: Future[None] | None = None

    def update(self, *, is_final: bool = False) -> None:
        """Show the progress; in the UI, every few seconds at most."""
        with self._run.crawl.database.reading() as connection:
            progress = runs.progress(connection, self._number)
        if self._publishing and (is_final or self._publishing.done()):
            self._publishing.result()
            self._publishing = None
        if is_final:
            self._thread.shutdown()
            self._publish(progress, is_final=True)
        elif not self._publishing and time.monotonic() >= self._due_at:
            self._publishing = self._thread.submit(copy_context().run, self._publish, progress, is_final=False)
        self._run.on_progress(replace(progress, harvest=self._harvest))

    def _publish(self, progress: Progress, *, is_final: bool) -> None:
        crawl, started = self._run.crawl, time.monotonic()
        with crawl.database.reading() as connection:
            status = overview.status(connection)
            curve = [] if crawl.settings.watches_sites else overview.curve(connection)
        self._due_at = time.monotonic() + max(_PROGRESS_SECONDS, _REST_FACTOR * (time.monotonic() - started))
        is_done = is_final and status.pages and not status.failed_rounds and not self._run.stop.is_hurried
        budget = crawl.settings.max_pages
        update_progress_artifact(
            self._bar,
            100 if is_done else min(100, 100 * progress.requests // max(budget, 1)),
            f"{progress.requests:,} of {counted(budget, 'request')}, {counted(progress.pages, 'page')}",
        )
        if curve:
            self._harvest = status.harvest
            self._draw(status, curve)

    def _draw(self, status: Status, curve: Sequence[CurvePoint]) -> None:
        picture = base64.b64encode(harvest_chart(curve).encode()).decode()
        text = (
            f"**Harvest {status.harvest:.0%}**: {counted(status.relevant, 'relevant page')} from "
            f"{counted(status.urls, 'URL')}, over all runs.\n\n![Harvest](data:image/svg+xml;base64,{picture})"
        )
        if self._curve:
            with get_client(sync_client=True) as client:
                client.update_artifact(self._curve, ArtifactUpdate(data=text))
        else:
            self._curve = cast(
                "UUID", create_markdown_artifact(text, _key(self._run.crawl, "harvest"), "Harvest curve")
            )


def reread_progress(crawl: Crawl) -> Callable[[int, int], None]:
    """A function that shows how many pages have been read again, of how many: in the UI, and to `reread_listener`."""
    bar, listener = create_progress_artifact(0, _key(crawl, "reread"), "Starting"), reread_listener.get()

    def show(done: int, total: int) -> None:
        line = f"{done:,} of {counted(total, 'page')} read again"
        update_progress_artifact(cast("UUID", bar), 100 * done // total if total else 100, line)
        if listener:
            listener(done, total, line)

    return show


def log_round(crawl: Crawl, number: int) -> dict[str, int]:
    """Write a line on a round to the present flow run's log, and return its outcomes."""
    with crawl.database.reading() as connection:
        counts = journal.outcome_counts(connection, number)
    parts = ", ".join(f"{outcome} {count:,}" for outcome, count in counts.items())
    line = f"{counted(sum(counts.values()), 'URL')} ({parts})" if counts else "no request ended"
    get_run_logger().info("Round %d: %s.", number, line)
    return counts


def report_round(crawl: Crawl, number: int) -> None:
    """The round's table of outcomes. After a rerun, it also leaves the tables of failed rounds."""
    if counts := log_round(crawl, number):
        rows = [
            {"outcome": outcome, "urls": count, "meaning": Outcome(outcome).advice} for outcome, count in counts.items()
        ]
        create_table_artifact(rows, description=f"Outcomes of round {number}")
    own = (context := FlowRunContext.get()) and context.flow_run
    if own and (own.run_count > 1 or not own.parent_task_run_id):
        _filter_tables(f"-failed-rounds-{crawl.settings.id}", lambda row: row["round"] != number)


def report_crawl(crawl: Crawl, stop_reason: str) -> None:
    """Why the run stopped, the best pages, the hubs, and any rounds that have failed."""
    get_run_logger().info("The crawl stopped because %s.", stop_reason)
    with crawl.database.reading() as connection:
        failed = rounds.rounds_in(connection, rounds.RoundState.FAILED)
        best, hubs = overview.best_pages(connection, _ROWS), overview.hubs(connection, _ROWS)
    _table(
        crawl,
        "best-pages",
        [{"relevance": round(page.score, 2), "title": page.title, "url": page.url} for page in best],
    )
    _table(crawl, "failed-rounds", [{"round": stored.number, "cause": stored.error} for stored in failed])
    _table(crawl, "hubs", [{"hub": round(page.score, 2), "title": page.title, "url": page.url} for page in hubs])


def report_night(crawl: Crawl, results: Mapping[str, str]) -> None:
    """What each step of a nightly run did."""
    for name, result in results.items():
        get_run_logger().info("%s: %s", name, result)
    _table(crawl, "nightly-summary", [{"step": name, "result": result} for name, result in results.items()])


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

    _filter_tables(f"-{crawl.settings.id}", is_kept)


def _filter_tables(suffix: str, is_kept: Callable[[dict[str, Any]], bool]) -> None:
    """Take rows out of all tables whose keys end a certain way. Keys start with the folder's name, which may change."""
    with get_client(sync_client=True) as client:
        for table in list(_tables_ending(client, suffix)):
            rows = json.loads(cast("str", table.data))
            if not (kept := list(filter(is_kept, rows))):
                client.delete_artifact(table.id)
            elif kept != rows:
                client.update_artifact(table.id, ArtifactUpdate(data=json.dumps(kept)))


def _tables_ending(client: SyncPrefectClient, suffix: str) -> Iterator[Artifact]:
    own = ArtifactFilter(key=ArtifactFilterKey(like_=suffix), type=ArtifactFilterType(any_=["table"]))
    offset = 0
    while page := client.read_artifacts(artifact_filter=own, sort=ArtifactSort.ID_DESC, offset=offset):
        yield from (table for table in page if str(table.key).endswith(suffix))
        offset += len(page)


def _table(crawl: Crawl, name: str, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        create_table_artifact(list(rows), _key(crawl, name), name.replace("-", " ").capitalize())


def _key(crawl: Crawl, name: str) -> str:
    return f"{re.sub('[^a-z0-9]+', '-', crawl.name.lower())}-{name}-{crawl.settings.id}".strip("-")
