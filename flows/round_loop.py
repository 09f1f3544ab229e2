"""Run rounds, a few at a time, for as long as a service fills the journal."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Any

from prefect import get_run_logger
from prefect.client.schemas.objects import State

from thresher.flows.launch import create_run, run_in_engine
from thresher.flows.registry import deployment_for
from thresher.flows.round import round_flow
from thresher.models.errors import StorageError, ThresherError
from thresher.models.links.selection import OVERLAPPING_ROUNDS
from thresher.storage import Connection
from thresher.storage.crawling import hosts, journal, rounds, runs
from thresher.storage.crawling.rounds import RoundState
from thresher.tasks.artifacts import log_round
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.round.lifecycle import cause_of, record_failure
from thresher.tasks.run import Run
from thresher.tasks.supervision import force_state, reason_in_history, stopped

_FAILURES_IN_A_ROW = 3
_POLL_SECONDS = 0.05


def run_rounds(run: Run, number: int, *, service: Callable[[], None], after_each: Callable[[], None]) -> None:
    """Run a service in the background, and rounds until it has ended and they have taken all that it brought."""
    training = FirstTraining(run)
    run.is_fetching.set()
    with ThreadPoolExecutor(1) as thread, closing(_Rounds(run, number)) as own:
        serving = thread.submit(service)
        serving.add_done_callback(lambda _: run.is_fetching.clear())
        for _ in own.as_they_end():
            training.advance()
            after_each()
    serving.result()
    if not run.stop.is_hurried:
        training.finish()


class _Rounds:
    def __init__(self, run: Run, number: int) -> None:
        self._run, self._number = run, number
        self._deployment = deployment_for(round_flow, run.crawl)
        self._threads = ThreadPoolExecutor(OVERLAPPING_ROUNDS)
        self._running: dict[Future[State[Any]], int] = {}
        self._failures_in_a_row = 0
        with run.crawl.database.reading() as connection:
            self._flags = runs.limits_of(connection, number)
            self._unfinished = [stored.number for stored in rounds.rounds_in(connection, RoundState.RUNNING)]

    def as_they_end(self) -> Iterator[None]:
        """Keep a round waiting for the next responses until there are no more, and yield as each one ends."""
        for _ in self._run.crawl.database.changes(_POLL_SECONDS):
            for future in [future for future in self._running if future.done()]:
                self._count(self._running.pop(future), future.result())
                yield
            is_fetching = self._run.is_fetching.is_set()
            if number := self._next_round(is_fetching):
                self._running[self._threads.submit(copy_context().run, self._run_round, number)] = number
            elif not self._running and not is_fetching:
                return

    def close(self) -> None:
        """Wait for the rounds that are still running."""
        if self._run.is_fetching.is_set():
            self._run.stop.request("it failed")  # Otherwise the service, and a round that waits for it, would go on.
        self._threads.shutdown()

    def _next_round(self, is_fetching: bool) -> int | None:
        if len(self._running) == OVERLAPPING_ROUNDS or self._run.stop.error or self._run.workers.is_closed:
            return None
        if self._unfinished:
            return self._unfinished.pop(0)
        database = self._run.crawl.database
        with database.reading() as connection:
            backlog, running = journal.backlog(connection), rounds.rounds_in(connection, RoundState.RUNNING)
            # The next round starts while the last is ranked, so that no response waits for Prefect.
            is_more_to_come = backlog.leased or (backlog.claimed and self._may_fetch_more(connection))
        if not (backlog.unclaimed or (is_fetching and is_more_to_come)) or not all(one.has_claimed for one in running):
            return None
        with database.writing() as connection:
            return rounds.start(connection, self._number)

    def _may_fetch_more(self, connection: Connection) -> bool:
        has_budget = runs.progress(connection, self._number).requests < self._run.crawl.settings.max_pages
        return has_budget and not self._run.stop.reason and bool(hosts.leading(connection, 1))

    def _run_round(self, number: int) -> State[Any]:
        parameters = {"folder": str(self._run.crawl.folder), "number": number, "limits": self._flags}
        flow_run, stop = create_run(self._deployment, parameters, f"round {number}"), self._run.stop
        state = run_in_engine(round_flow, flow_run, parameters)
        if reason := reason_in_history(flow_run.id):
            stop.interrupt(reason)
        if stop.is_hurried and not state.is_completed():
            force_state(flow_run.id, state := stopped(stop.reason))
        return state

    def _count(self, number: int, state: State[Any]) -> None:
        if state.is_completed():
            self._failures_in_a_row = 0
            log_round(self._run.crawl, number)
            return
        if isinstance(error := state.result(raise_on_failure=False), StorageError):
            raise error  # No round can succeed without the disk or the database.
        if self._run.stop.is_hurried:  # It was cut short, and the next run finishes it.
            return
        self._failures_in_a_row += 1
        record_failure(self._run, number, error)  # It may have failed before its steps began.
        get_run_logger().error("Round %d failed, and can be retried from its own page. %s", number, cause_of(error))
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            reason = f"{_FAILURES_IN_A_ROW} rounds failed in a row"
            self._run.stop.fail(
                reason,
                ThresherError(
                    f"The crawl stopped because {reason}. Round {number} failed: {cause_of(error)}\n"
                    f"Mend that, and run `thresher rerun {self._run.crawl.folder}`."
                ),
            )
