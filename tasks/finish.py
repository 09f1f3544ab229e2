"""End a run."""

from thresher.storage.crawling import rounds
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.recovery import recover
from thresher.tasks.scoring import rescore
from thresher.tasks.session import Session
from thresher.tasks.step import step

# A run ends with its best pages on one scale. The nightly run covers far more.
_RESCORED = 3_000


@step("finish")
def finish_run(session: Session, run: int, reason: str, training: FirstTraining) -> None:
    """Close the WARC files, bring the best pages' scores up to date, and record why the run stopped."""
    crawl = session.crawl
    if not session.is_stopping:
        training.finish()
        rescore(crawl, _RESCORED)
    session.workers.close()
    recover(crawl)
    with crawl.database.writing() as connection:
        rounds.finish_run(connection, run, reason)
