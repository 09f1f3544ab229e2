"""Start a run, and end it."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from prefect.runtime import flow_run

from thresher.models.errors import ThresherError
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import rounds, runs
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.views import overview
from thresher.tasks.recovery import recover
from thresher.tasks.run import INTERRUPTED, Run
from thresher.tasks.scoring import rescore
from thresher.tasks.step import step
from thresher.tasks.supervision import mark_crashed

# A run ends with its best pages on one scale. The nightly run covers far more.
_RESCORED = 3_000
_SEEDS_SHOWN = 30


@step("start")
def start_run(crawl: Crawl, flags: Mapping[str, Any]) -> int:
    """Pick up after the last run, record a new one, and return its number."""
    recover(crawl)
    with crawl.database.writing() as connection:
        left_open = runs.close_dead(connection)
        left_open += [stored.flow_run for stored in rounds.rounds_in(connection, RoundState.RUNNING) if stored.flow_run]
        number = runs.start(connection, flags, flow_run.id)
    for dead in set(left_open) - {flow_run.id}:
        mark_crashed(UUID(dead))
    return number


@step("finish")
def finish_run(run: Run, number: int) -> str:
    """Close the WARC files, bring the best pages' scores up to date, and record and return why the run stopped."""
    crawl, reason = run.crawl, run.stop.reason or INTERRUPTED
    if not run.stop.is_hurried:
        rescore(crawl, _RESCORED)
    run.workers.close()
    recover(crawl)
    with crawl.database.writing() as connection:
        runs.finish(connection, number, reason)
    return reason


def check_results(run: Run) -> None:
    """Fail if the rounds stopped the run by failing, or if the crawl has no page because its seeds or rounds failed."""
    if run.stop.error:
        raise run.stop.error
    crawl = run.crawl
    with crawl.database.reading() as connection:
        if (status := overview.status(connection)).pages:
            return
        seeds = [f"  {url}: {why}" for url, why in overview.failed_seeds(connection)]
    if seeds:
        more = [f"  and {len(seeds) - _SEEDS_SHOWN:,} more"] * (len(seeds) > _SEEDS_SHOWN)
        raise ThresherError("\n".join(["No seed could be fetched.", *seeds[:_SEEDS_SHOWN], *more]))
    if status.failed_rounds:
        number, cause = status.failed_rounds[0]
        raise ThresherError(f"Round {number} failed: {cause}\nMend that, and run `thresher rerun {crawl.folder}`.")
