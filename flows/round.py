"""One round of a crawl."""

from prefect import flow
from prefect.runtime import flow_run

from thresher.flows.naming import flags_of, run_name
from thresher.models.settings import RunLimits
from thresher.storage.crawl import RANKING_LOCK
from thresher.tasks.artifacts import report_round
from thresher.tasks.round.commit import commit
from thresher.tasks.round.fetch import fetch
from thresher.tasks.round.leads import note_leads
from thresher.tasks.round.lifecycle import running_round
from thresher.tasks.round.parse import parse
from thresher.tasks.round.rank import rank
from thresher.tasks.round.reread import reread_around
from thresher.tasks.round.settle import settle
from thresher.tasks.run import Run


@flow(name="round", flow_run_name=run_name("round {number}"), persist_result=False)
def round_flow(folder: str, number: int, limits: RunLimits | None = None) -> None:
    """Read and rank one batch of responses. Running it again finishes what it still owns, and repeats nothing."""
    with running_round(folder, number, flags_of(limits), flow_run.id) as run:
        round_steps(run, number)
        report_round(run.crawl, number)


def round_steps(run: Run, number: int) -> None:
    """Take a round from the journal to the database."""
    crawl = run.crawl
    fetched = fetch(run, number)
    parsed = parse(crawl, run.workers, fetched)
    reread_around(crawl, run.workers, parsed)
    with crawl.database.lock(RANKING_LOCK):
        run.workers.check_open()
        scored, evaluation, changes = rank(crawl, parsed)
        settlement = settle(crawl, scored, evaluation, changes)
        note_leads(crawl, scored, changes, settlement)
        commit(crawl, number, scored, evaluation, changes, settlement)
