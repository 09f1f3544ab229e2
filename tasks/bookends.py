"""Start a run, and end it."""

from collections.abc import Mapping
from typing import Any

from thresher.storage.crawl import Crawl
from thresher.storage.crawling import rounds, runs
from thresher.storage.crawling.rounds import RoundState
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.recovery import recover
from thresher.tasks.run import INTERRUPTED, Run
from thresher.tasks.scoring import rescore
from thresher.tasks.step import step

# A run ends with its best pages on one scale. The nightly run covers far more.
_RESCORED = 3_000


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
