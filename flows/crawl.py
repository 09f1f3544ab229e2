"""A run of a crawl: the fetch service, and rounds beside it, until a limit is reached or nothing is left."""

from prefect import flow

from thresher.flows.naming import flags_of, run_name
from thresher.flows.round_loop import run_rounds
from thresher.models.settings import RunLimits
from thresher.tasks.artifacts import ProgressArtifact, report_crawl
from thresher.tasks.bookends import check_results, finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.fetch_service import FetchService
from thresher.tasks.run import open_run


@flow(name="crawl", flow_run_name=run_name("crawl"), persist_result=False)
def crawl_flow(folder: str, limits: RunLimits | None = None) -> str:
    """Continue the crawl in a folder, and return why the run stopped."""
    flags = flags_of(limits)
    with open_run(folder, flags) as run:
        number = start_run(run.crawl, flags)
        apply_definition(run)
        progress = ProgressArtifact(run, number)
        run_rounds(run, number, service=FetchService(run, number).serve, after_each=progress.update)
        reason = finish_run(run, number)
        progress.update(is_final=True)
        report_crawl(run.crawl, reason)
        check_results(run)
    return reason
