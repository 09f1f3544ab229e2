"""Run flows in this process, in such a way that the buttons of the Prefect UI work on them.

The UI offers Retry, Cancel and Pause only for runs of a deployment, and `run_deployment` costs ten seconds a run. So
a run is created from a deployment and handed straight to the flow engine.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from uuid import UUID, uuid4

import httpx
from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext, SettingsContext, SyncClientContext, TagsContext, get_settings_context
from prefect.exceptions import Abort, ObjectNotFound, Pause
from prefect.flow_engine import run_flow
from prefect.states import Cancelled, Paused, Pending
from prefect.tasks import Task
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random_exponential

from thresher.flows.registry import deployment_for
from thresher.flows.round import round_flow
from thresher.storage.crawl import Crawl, open_crawl
from thresher.storage.crawling.rounds import StoredRound
from thresher.tasks.round.lifecycle import cause_of
from thresher.tasks.supervision import force_state, without_suspension

_Result = TypeVar("_Result")
_BUSY_STATUSES = {408, 429, 502, 503}
# As long as Prefect's own retries last.
_RETRY_SECONDS = 60
_as_subflow: Task[[], None] = Task(name="subflow", fn=lambda: None)


def run_here(flow: Flow[..., _Result], crawl: Crawl, **parameters: Any) -> _Result | None:
    """Call a flow on a crawl. Returns its result, or None if it was cancelled, and raises its error."""
    parameters["folder"] = str(crawl.folder)
    flow_run = create_run(deployment_for(flow, crawl), parameters, flow.name)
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
    state = _run_alone(round_flow, flow_run or create_run(deployment, parameters, round_flow.name), parameters)
    return None if state.is_completed() else cause_of(state.result(raise_on_failure=False))


def create_run(deployment: UUID, parameters: dict[str, Any], name: str) -> FlowRun:
    """A pending flow run, as a subflow of the present one if there is one."""
    # On SQLite, the server answers 503 if another request writes meanwhile, and Prefect's own retry waits two seconds.
    with _without_retries(), SyncClientContext.get_or_create() as context:
        return _create_run(context.client, deployment, parameters, name, key=uuid4().hex)


def _without_retries() -> SettingsContext:
    """As `temporary_settings` would, which takes 30 ms to read all sources again."""
    context = get_settings_context()
    client = context.settings.client.model_copy(update={"max_retries": 0})
    return context.model_copy(update={"settings": context.settings.model_copy(update={"client": client})})


def _is_transient(error: BaseException) -> bool:
    is_busy = isinstance(error, httpx.HTTPStatusError) and error.response.status_code in _BUSY_STATUSES
    return is_busy or isinstance(error, httpx.TransportError)


@retry(
    retry=retry_if_exception(_is_transient),
    wait=wait_random_exponential(0.02, max=4),
    stop=stop_after_delay(_RETRY_SECONDS),
    reraise=True,
)
def _create_run(
    client: SyncPrefectClient, deployment: UUID, parameters: dict[str, Any], name: str, *, key: str
) -> FlowRun:
    # The UI nests a flow run under the one whose task run it belongs to.
    parent = (context := FlowRunContext.get()) and context.flow_run
    return client.create_flow_run_from_deployment(
        deployment,
        parameters=parameters,
        state=Pending(),
        tags=TagsContext.get().current_tags,
        idempotency_key=key,
        parent_task_run_id=client.create_task_run(_as_subflow, parent.id, key, name=name).id if parent else None,
    )


def run_in_engine(flow: Flow[..., Any], flow_run: FlowRun, parameters: dict[str, Any]) -> State[Any]:
    """The state in which the engine leaves a flow run. After Cancel or Pause, that may not be a final one."""
    try:
        with without_suspension():  # Or Pause on a subflow would leave its parent Running for ever.
            return cast("State[Any]", run_flow(flow, flow_run=flow_run, parameters=parameters, return_type="state"))
    except Pause:
        return Paused()
    except Abort as abort:
        return Cancelled(message=str(abort))


def _run_alone(flow: Flow[..., Any], flow_run: FlowRun, parameters: dict[str, Any]) -> State[Any]:
    if not (state := run_in_engine(flow, flow_run, parameters)).is_final():
        force_state(flow_run.id, state := Cancelled(message="It was stopped in Prefect."))
    return state
