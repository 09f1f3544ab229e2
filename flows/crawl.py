"""A run of a crawl: rounds, until a limit is reached or nothing is left."""

import time
from contextlib import closing
from typing import Any

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from thresher.flows.launch import Rounds, mark_crashed
from thresher.flows.naming import flags_of, run_name
from thresher.models.errors import ThresherError
from thresher.models.links.selection import OVERLAP_FROM
from thresher.models.settings import RunLimits
from thresher.storage.crawling import rounds
from thresher.tasks.artifacts import ProgressArtifact, report_crawl
from thresher.tasks.definition import apply_definition
from thresher.tasks.finish import finish_run
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.pacing import FAILURES_IN_A_ROW, Pacer
from thresher.tasks.recovery import recover
from thresher.tasks.session import Session, session_of

_IDLE_SECONDS = 0.2


@flow(name="crawl", flow_run_name=run_name("crawl"), persist_result=False)
def crawl_flow(folder: str, limits: RunLimits | None = None) -> str:
    """Continue the crawl in a folder, and return why the run stopped."""
    flags = flags_of(limits)
    with session_of(folder, flags) as session, closing(Rounds(session)) as running:
        crawl = session.crawl
        session.connect()
        with crawl.database.writing() as connection:
            left_open = rounds.close_dead_runs(connection)
            run = rounds.start_run(connection, flags, flow_run.id)
        mark_crashed([dead for dead in left_open if dead != flow_run.id])
        recover(crawl)
        with crawl.database.reading() as connection:
            interrupted = rounds.rounds_in(connection, rounds.RoundState.RUNNING)
        apply_definition(session)
        for stored in interrupted:
            running.start(stored.number, flags, overlap=False)
        training = FirstTraining(session)
        reason = _run_rounds(session, running, run, flags, training)
        finish_run(session, run, reason, training)
        report_crawl(crawl)
    get_run_logger().info("The crawl stopped because %s.", reason)
    if running.failures_in_a_row >= FAILURES_IN_A_ROW:
        raise ThresherError(f"The crawl stopped because {reason}. `thresher status {folder}` gives the causes.")
    return reason


def _run_rounds(session: Session, running: Rounds, run: int, flags: dict[str, Any], training: FirstTraining) -> str:
    def start(size: int, revisits: int) -> None:
        with session.crawl.database.writing() as connection:
            number = rounds.plan_round(connection, run, size=size, revisits=revisits)
        running.start(number, flags, overlap=size >= OVERLAP_FROM)

    pacer, progress = Pacer(session), ProgressArtifact(session)
    while True:
        reason = pacer.limit_reached()
        if running.failures_in_a_row >= FAILURES_IN_A_ROW:
            reason = f"{FAILURES_IN_A_ROW} rounds failed in a row"
        if not reason and (plan := pacer.plan()):
            start(plan.size, plan.revisits)
            training.advance()
            progress.update()
        elif len(running):
            running.wait(leaving=len(running) - 1)
        elif (
            session.busy_hosts
            and not session.is_stopping
            and running.failures_in_a_row < FAILURES_IN_A_ROW
            and time.time() < session.ends_at
        ):
            session.is_draining = bool(reason)
            start(0, 0)
        elif reason := reason or pacer.idle_reason():
            progress.update(is_final=True)
            return reason
        else:
            time.sleep(_IDLE_SECONDS)
