"""Start a run, and end it."""

from collections.abc import Mapping
from typing import Any

from thresher.models.errors import ThresherError
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import rounds, runs
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.views import overview
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.recovery import recover
from thresher.tasks.run import INTERRUPTED, Run
from thresher.tasks.scoring import rescore
from thresher.tasks.step import step

# A run ends with its best pages on one scale. The nightly run covers far more.
_RESCORED = 3_000
_SEEDS_SHOWN = 30


@step("start")
def start_run(crawl: Crawl, flags: Mapping[str, Any], flow_run: str | None) -> tuple[int, list[str]]:
    """Record a new run, and pick up after the last. Returns its number, and the flow runs that a kill left open."""
    recover(crawl)
    with crawl.database.writing() as connection:
        left_open = runs.close_dead(connection)
        left_open += [stored.flow_run for stored in rounds.rounds_in(connection, RoundState.RUNNING) if stored.flow_run]
        return runs.start(connection, flags, flow_run), [dead for dead in left_open if dead != flow_run]


@step("finish")
def finish_run(run: Run, number: int, training: FirstTraining) -> str:
    """Close the WARC files, bring the best pages' scores up to date, and record and return why the run stopped."""
    crawl, reason = run.crawl, run.stop.reason or INTERRUPTED
    if not run.stop.is_hurried:
        training.finish()
        rescore(crawl, _RESCORED)
    run.workers.close()
    recover(crawl)
    with crawl.database.writing() as connection:
        runs.finish(connection, number, reason)
    return reason


def check_results(crawl: Crawl) -> None:
    """Fail if the crawl has no page because its seeds or its rounds failed."""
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
