"""An import: the rounds of a crawl, with files in place of the fetch service."""

from contextlib import closing

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from thresher.flows.launch import Rounds, mark_crashed
from thresher.flows.naming import run_name
from thresher.tasks.artifacts import report_crawl
from thresher.tasks.bookends import finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.import_service import Source, importing
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.run import naming_a_full_disk, open_run


@flow(name="import", flow_run_name=run_name("import"), persist_result=False, validate_parameters=False)
def import_flow(folder: str, source: Source) -> str:
    """Read files into the crawl in a folder, and return why the run stopped."""
    with naming_a_full_disk(folder), open_run(folder, {}) as run:
        number, left_open = start_run(run.crawl, {}, flow_run.id)
        source.tally.run = number
        mark_crashed(left_open)
        apply_definition(run)
        training = FirstTraining(run)
        with importing(run, source), closing(Rounds(run, number, {})) as rounds:
            for _ in rounds.as_they_end():
                training.advance()
                source.count_pages(run)
        source.tally.stop_reason = reason = finish_run(run, number, training)
        report_crawl(run.crawl)
    get_run_logger().info("The import stopped because %s.", reason)
    rounds.check()
    return reason
