"""Run rounds as flow runs in this process, in such a way that Retry in the Prefect UI works on them.

The UI offers Retry only for runs of a deployment, and `run_deployment` costs ten seconds a round. So a
round's run is created from a deployment and handed straight to the flow engine.
"""

import contextvars
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any, cast
from uuid import UUID, uuid4

from prefect import get_client, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext, SyncClientContext
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.states import Cancelled, Crashed, Pending
from prefect.tasks import Task

from thresher.flows.naming import deployment_name
from thresher.flows.round import round_flow
from thresher.models.errors import StorageError
from thresher.storage.crawl import Crawl, open_crawl
from thresher.storage.crawling.rounds import StoredRound
from thresher.tasks.round.lifecycle import cause_of
from thresher.tasks.session import Session

# The name in deployments/prefect.yaml.
_SHARED_DEPLOYMENT = "thresher"
# One round fetches while one is parsed and one is ranked.
_OVERLAPPING = 3
_as_subflow: Task[[], None] = Task(name="round", fn=lambda: None)


class Rounds:
    """The rounds of one run."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._deployment = _round_deployment(session.crawl)
        self._threads = ThreadPoolExecutor(_OVERLAPPING)
        self._running: dict[Future[State[Any]], int] = {}
        self.failures_in_a_row = 0

    def __len__(self) -> int:
        return len(self._running)

    def start(self, number: int, flags: dict[str, Any], *, overlap: bool) -> None:
        """Start a round. Return when it has fetched if the next may overlap it, and otherwise when it has ended."""
        fetched = self._session.fetched[number] = Event()
        future = self._threads.submit(contextvars.copy_context().run, self.run, number, flags)
        future.add_done_callback(lambda _: fetched.set())
        self._running[future] = number
        fetched.wait()
        self.wait(leaving=_OVERLAPPING - 1 if overlap else 0)

    def wait(self, *, leaving: int = 0) -> None:
        """Wait until few enough rounds run. One that has a huge page to parse does not hold up the others."""
        while ended := wait(self._running, 0 if len(self._running) <= leaving else None, FIRST_COMPLETED).done:
            for future in [future for future in self._running if future in ended]:
                self._count(self._running.pop(future), future.result())

    def run(self, number: int, flags: dict[str, Any]) -> State[Any]:
        """Run one round to its end, as a subflow of the present flow run if there is one."""
        parent = FlowRunContext.get()
        parameters = {"folder": str(self._session.crawl.folder), "number": number, "limits": flags}
        with SyncClientContext.get_or_create() as context:
            # The UI nests a flow run under the one whose task run it belongs to.
            link = (
                parent
                and parent.flow_run
                and context.client.create_task_run(_as_subflow, parent.flow_run.id, uuid4().hex, name=f"round {number}")
            )
            flow_run = context.client.create_flow_run_from_deployment(
                self._deployment, parameters=parameters, state=Pending(), parent_task_run_id=link.id if link else None
            )
            state = _run(flow_run, parameters)
            if self._session.is_stopping and not state.is_completed():
                stopped: State[Any] = Cancelled(message="The crawl was stopped. Its next run finishes this round.")
                context.client.set_flow_run_state(flow_run.id, stopped, force=True)
        return state

    def close(self) -> None:
        """Wait for the rounds that are still running."""
        self._threads.shutdown()

    def _count(self, number: int, state: State[Any]) -> None:
        error = None if state.is_completed() else state.result(raise_on_failure=False)
        if isinstance(error, StorageError):
            raise error  # No round can succeed without the disk or the database.
        # A round that a stop cut short has not failed; the next run finishes it.
        if state.is_completed() or self._session.is_stopping:
            self.failures_in_a_row = 0
            return
        self.failures_in_a_row += 1
        get_run_logger().error("Round %d failed, and can be retried from its own page. %s", number, cause_of(error))


def rerun_round(folder: Path, stored: StoredRound, flags: dict[str, Any]) -> str | None:
    """Run a failed round again, and return the cause if it fails again. The UI shows it as a retry of the same run."""
    parameters = {"folder": str(folder), "number": stored.number, "limits": flags}
    flow_run = None
    with get_client(sync_client=True) as client:
        with suppress(ObjectNotFound):
            if stored.flow_run:
                client.set_flow_run_state(UUID(stored.flow_run), Pending(), force=True)
                flow_run = client.read_flow_run(UUID(stored.flow_run))
        if not flow_run:  # It is older than the history, or on another server.
            with open_crawl(folder) as crawl:
                deployment = _round_deployment(crawl)
            flow_run = client.create_flow_run_from_deployment(deployment, parameters=parameters, state=Pending())
    state = _run(flow_run, parameters)
    return None if state.is_completed() else cause_of(state.result(raise_on_failure=False))


def mark_crashed(flow_runs: list[str]) -> None:
    """Close the flow runs of a process that was killed, which would otherwise be Running for ever."""
    with get_client(sync_client=True) as client:
        for flow_run in flow_runs:
            with suppress(ObjectNotFound):
                if (state := client.read_flow_run(UUID(flow_run)).state) and not state.is_final():
                    client.set_flow_run_state(UUID(flow_run), Crashed(message="Its process was killed."), force=True)


def _run(flow_run: FlowRun, parameters: dict[str, Any]) -> State[Any]:
    return cast("State[Any]", run_flow(round_flow, flow_run=flow_run, parameters=parameters, return_type="state"))


def _round_deployment(crawl: Crawl) -> UUID:
    own = deployment_name(crawl)
    with get_client(sync_client=True) as client:
        for name in own, _SHARED_DEPLOYMENT:
            with suppress(ObjectNotFound):
                return client.read_deployment_by_name(f"{round_flow.name}/{name}").id
        # `thresher serve` takes this deployment over, and can then retry rounds from before it started.
        return client.create_deployment(
            client.create_flow(round_flow),
            own,
            entrypoint="thresher.flows.round.round_flow",
            enforce_parameter_schema=False,
        )
