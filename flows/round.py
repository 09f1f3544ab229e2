"""One round of a crawl."""

from prefect import flow
from prefect.runtime import flow_run

from thresher.flows.naming import flags_of, run_name
from thresher.models.ranking.strategies import strategy_of
from thresher.models.settings import RunLimits
from thresher.storage.crawl import RANKING_LOCK
from thresher.tasks.artifacts import report_round
from thresher.tasks.round.commit import commit
from thresher.tasks.round.evaluate import evaluate_links
from thresher.tasks.round.fetch import fetch
from thresher.tasks.round.lifecycle import running_round
from thresher.tasks.round.parse import parse
from thresher.tasks.round.prune import prune_tunnels
from thresher.tasks.round.score import score
from thresher.tasks.round.select import select


@flow(name="round", flow_run_name=run_name("round {number}"), persist_result=False)
def round_flow(folder: str, number: int, limits: RunLimits | None = None) -> None:
    """Fetch and rank one batch of a crawl. Running it again finishes what it still owns, and repeats nothing."""
    with running_round(folder, number, flags_of(limits), flow_run.id) as session:
        crawl, strategy = session.crawl, strategy_of(session.crawl.settings)
        lanes = select(session, number)
        fetch(session, number, lanes)
        session.release_fetcher(number)
        parsed = parse(session, number)
        with crawl.database.lock(RANKING_LOCK):
            session.check_alive()
            scored = score(crawl, parsed)
            evaluation = evaluate_links(crawl, strategy, scored)
            changes = prune_tunnels(strategy, evaluation)
            commit(session, number, scored, evaluation, changes)
        report_round(crawl, number)
