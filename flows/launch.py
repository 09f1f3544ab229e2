"""Run flows in this process, in such a way that the buttons of the Prefect UI work on them.

The UI offers Retry, Cancel and Pause only for runs of a deployment, and `run_deployment` costs ten seconds a run. So
a run is created from a deployment and handed straight to the flow engine.
"""

import contextvars
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from uuid import UUID, uuid4

from prefect import Flow, get_client, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext, SyncClientContext, TagsContext
from prefect.exceptions import Abort, ObjectNotFound, Pause
from prefect.flow_engine import run_flow
from prefect.states import Cancelled, Crashed, Paused, Pending
from prefect.tasks import Task

from thresher.flows.registry import deployment_for
from thresher.flows.round import round_flow
from thresher.models.errors import StorageError, ThresherError
from thresher.models.links.selection import OVERLAPPING_ROUNDS
from thresher.storage.crawl import Crawl, open_crawl
from thresher.storage.crawling import journal, rounds
from thresher.storage.crawling.rounds import RoundState, StoredRound
from thresher.tasks.artifacts import log_round
from thresher.tasks.round.lifecycle import cause_of, record_failure
from thresher.tasks.run import Run
from thresher.tasks.supervision import force_state, reason_in_history, stopped, without_suspension

_Result = TypeVar("_Result")
_FAILURES_IN_A_ROW = 3
_POLL_SECONDS = 0.05
_as_subflow: Task[[], None] = Task(name="subflow", fn=lambda: None)


class Rounds:
    """The rounds of one run."""

    def __init__(self, run: Run, number: int, flags: dict[str, Any]) -> None:
        self._run, self._number, self._flags = run, number, flags
        self._deployment = deployment_for(round_flow, run.crawl)
        self._threads = ThreadPoolExecutor(OVERLAPPING_ROUNDS)
        self._running: dict[Future[State[Any]], int] = {}
        self._failures_in_a_row = 0

    def as_they_end(self) -> Iterator[int]:
        """Keep a round waiting for the next responses until there are no more, and yield each one's number as it ends.

        Rounds that an earlier run left unfinished go first.
        """
        database = self._run.crawl.database
        with database.reading() as connection:
            unfinished = [stored.number for stored in rounds.rounds_in(connection, RoundState.RUNNING)]
        for _ in database.changes(_POLL_SECONDS):
            for future in [future for future in self._running if future.done()]:
                yield self._count(self._running.pop(future), future.result())
            is_fetching = self._run.is_fetching.is_set()
            if self._may_start() and (number := unfinished.pop(0) if unfinished else self._next_round(is_fetching)):
                self._running[self._threads.submit(contextvars.copy_context().run, self._run_round, number)] = number
            elif not self._running and not is_fetching:
                return

    def check(self) -> None:
        """Fail if the rounds stopped the run by failing."""
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            raise ThresherError(
                f"The crawl stopped because {_FAILURES_IN_A_ROW} rounds failed in a row. "
                f"`thresher status {self._run.crawl.folder}` gives the causes."
            )

    def _may_start(self) -> bool:
        has_room = len(self._running) < OVERLAPPING_ROUNDS
        return has_room and self._failures_in_a_row < _FAILURES_IN_A_ROW and not self._run.workers.is_closed

    def _next_round(self, is_fetching: bool) -> int | None:
        database = self._run.crawl.database
        with database.reading() as connection:
            backlog, running = journal.backlog(connection), rounds.rounds_in(connection, RoundState.RUNNING)
        if not all(stored.has_claimed for stored in running) or not (
            backlog.unclaimed or (backlog.leased and is_fetching)
        ):
            return None
        with database.writing() as connection:
            return rounds.start(connection, self._number)

    def _run_round(self, number: int) -> State[Any]:
        """Run one round to its end, as a subflow of the present flow run if there is one."""
        parameters = {"folder": str(self._run.crawl.folder), "number": number, "limits": self._flags}
        flow_run, stop = _create(self._deployment, parameters, f"round {number}"), self._run.stop
        state = _run(round_flow, flow_run, parameters)
        if reason := reason_in_history(flow_run.id):
            stop.interrupt(reason)
        if stop.is_hurried and not state.is_completed():
            force_state(flow_run.id, state := stopped(stop.reason))
        return state

    def close(self) -> None:
        """Wait for the rounds that are still running."""
        if self._running:
            self._run.stop.request("it failed")  # Otherwise one that waits for responses would wait on.
        self._threads.shutdown()

    def _count(self, number: int, state: State[Any]) -> int:
        error = None if state.is_completed() else state.result(raise_on_failure=False)
        if isinstance(error, StorageError):
            raise error  # No round can succeed without the disk or the database.
        if state.is_completed():
            log_round(self._run.crawl, number)
        # A round that a stop cut short has not failed; the next run finishes it.
        if not state.is_completed() and not self._run.stop.is_hurried:
            self._failures_in_a_row += 1
            record_failure(self._run, number, error)  # It may have failed before its steps began.
            get_run_logger().error("Round %d failed, and can be retried from its own page. %s", number, cause_of(error))
        elif self._failures_in_a_row < _FAILURES_IN_A_ROW:
            self._failures_in_a_row = 0
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            self._run.stop.request(f"{_FAILURES_IN_A_ROW} rounds failed in a row")
        return number


def run_here(flow: Flow[..., _Result], crawl: Crawl, **parameters: Any) -> _Result | None:
    """Call a flow on a crawl. Returns its result, or None if it was cancelled, and raises its error."""
    parameters["folder"] = str(crawl.folder)
    flow_run = _create(deployment_for(flow, crawl), parameters, flow.name)
    state = _run_alone(flow, flow_run, parameters)
    return None if state.is_cancelled() else cast("_Result", state.result())


def rerun_round(folder: Path, stored: StoredRound, flags: dict[str, Any]) -> str | None:
    """Run a failed round again, and return the cause if it fails again. The UI shows it as a retry of the same run."""
    parameters = {"folder": str(folder), "number": stored.number, "limits": flags}
    with open_crawl(folder) as crawl:
        deployment, flow_run = deployment_for(round_flow, crawl), None
    if stored.flow_run:
        # Its run may be older than the history, or on another server.
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            client.set_flow_run_state(UUID(stored.flow_run), Pending(), force=True)
            flow_run = client.read_flow_run(UUID(stored.flow_run))
    state = _run_alone(round_flow, flow_run or _create(deployment, parameters, round_flow.name), parameters)
    return None if state.is_completed() else cause_of(state.result(raise_on_failure=False))


def mark_crashed(flow_runs: list[str]) -> None:
    """Close the flow runs of a process that was killed, which would otherwise be Running for ever."""
    with get_client(sync_client=True) as client:
        for flow_run in flow_runs:
            with suppress(ObjectNotFound):
                if (state := client.read_flow_run(UUID(flow_run)).state) and not state.is_final():
                    client.set_flow_run_state(UUID(flow_run), Crashed(message="Its process was killed."), force=True)


def _create(deployment: UUID, parameters: dict[str, Any], name: str) -> FlowRun:
    """A pending flow run, as a subflow of the present one if there is one."""
    parent = FlowRunContext.get()
    with SyncClientContext.get_or_create() as context:
        # The UI nests a flow run under the one whose task run it belongs to.
        link = (
            parent
            and parent.flow_run
            and context.client.create_task_run(_as_subflow, parent.flow_run.id, uuid4().hex, name=name)
        )
        return context.client.create_flow_run_from_deployment(
            deployment,
            parameters=parameters,
            state=Pending(),
            tags=TagsContext.get().current_tags,
            parent_task_run_id=link.id if link else None,
        )


def _run(flow: Flow[..., Any], flow_run: FlowRun, parameters: dict[str, Any]) -> State[Any]:
    """The state in which the engine leaves a flow run. After Cancel or Pause, that may not be a final one."""
    try:
        with without_suspension():  # Or Pause on a subflow would leave its parent Running for ever.
            return cast("State[Any]", run_flow(flow, flow_run=flow_run, parameters=parameters, return_type="state"))
    except Pause:
        return Paused()
    except Abort as abort:
        return Cancelled(message=str(abort))


def _run_alone(flow: Flow[..., Any], flow_run: FlowRun, parameters: dict[str, Any]) -> State[Any]:
    if not (state := _run(flow, flow_run, parameters)).is_final():
        force_state(flow_run.id, state := Cancelled(message="It was stopped in Prefect."))
    return state
