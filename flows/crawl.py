"""A run of a crawl: the fetch service, and rounds beside it, until a limit is reached or nothing is left."""

from contextlib import closing

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from thresher.flows.launch import Rounds, mark_crashed
from thresher.flows.naming import flags_of, run_name
from thresher.models.settings import RunLimits
from thresher.tasks.artifacts import ProgressArtifact, report_crawl
from thresher.tasks.bookends import check_results, finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.fetch_service import fetching
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.run import open_run


@flow(name="crawl", flow_run_name=run_name("crawl"), persist_result=False)
def crawl_flow(folder: str, limits: RunLimits | None = None) -> str:
    """Continue the crawl in a folder, and return why the run stopped."""
    flags = flags_of(limits)
    with open_run(folder, flags) as run:
        number, left_open = start_run(run.crawl, flags, flow_run.id)
        mark_crashed(left_open)
        apply_definition(run)
        training, progress = FirstTraining(run), ProgressArtifact(run, number)
        with fetching(run, number, run.crawl.settings), closing(Rounds(run, number, flags)) as rounds:
            for _ in rounds.as_they_end():
                training.advance()
                progress.update()
        reason = finish_run(run, number, training)
        get_run_logger().info("The crawl stopped because %s.", reason)
        progress.update(is_final=True)
        report_crawl(run.crawl)
        rounds.check()
        check_results(run.crawl)
    return reason
