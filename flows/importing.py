"""An import: the rounds of a crawl, with files in place of the fetch service."""

from functools import partial

from prefect import flow

from thresher.flows.naming import run_name
from thresher.flows.round_loop import run_rounds
from thresher.storage.crawling import dry_topic
from thresher.tasks.artifacts import report_crawl
from thresher.tasks.bookends import finish_run, start_run
from thresher.tasks.definition import apply_definition
from thresher.tasks.import_service import ImportService, Source
from thresher.tasks.run import open_run


@flow(name="import", flow_run_name=run_name("import"), persist_result=False, validate_parameters=False)
def import_flow(folder: str, source: Source) -> str:
    """Read files into the crawl in a folder, and return why the run stopped."""
    with open_run(folder, {}) as run:
        number = source.tally.run = start_run(run.crawl, {})
        apply_definition(run)
        with run.crawl.database.writing() as connection:
            dry_topic.start_afresh(connection)  # Imported pages are as good as new seeds.
        run_rounds(run, number, service=ImportService(run, source).serve, after_each=partial(source.count_pages, run))
        reason = source.tally.stop_reason = finish_run(run, number)
        report_crawl(run.crawl, reason)
        if run.stop.error:
            raise run.stop.error
    return reason
