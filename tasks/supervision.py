"""Turn Prefect's ways of ending a flow run into the run's `Stop`, and give the flow run the state that is true.

Left alone, Prefect ignores Cancel on a run that no runner started, and otherwise raises an exception wherever the flow
happens to be: on SIGTERM for Cancel, and at the next task for Pause.
"""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, get_client
from prefect._flow_run_suspension import FlowRunSuspensionRequest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, ObjectNotFound
from prefect.settings import temporary_settings
from prefect.states import Cancelled, Cancelling, Crashed, Failed

from thresher.models.errors import BusyError, StorageError
from thresher.storage.crawling import runs
from thresher.tasks.round.lifecycle import cause_of
from thresher.tasks.run import INTERRUPTED, Run, Stop
from thresher.tasks.workers.pool import StoppedError

_CANCELLED, _PAUSED = "it was cancelled in Prefect", "it was paused in Prefect"
_REASONS: dict[StateType | None, str] = {
    StateType.CANCELLING: _CANCELLED,
    StateType.CANCELLED: _CANCELLED,
    StateType.PAUSED: _PAUSED,
}
# A look costs the server two small queries. After a signal, the stop waits for one.
_POLL_SECONDS, _TIMEOUT_SECONDS = 1.0, 2.0
_is_supervised = ContextVar("is_supervised", default=False)


@contextmanager
def supervised(opening: AbstractContextManager[Run]) -> Iterator[Run]:
    """Open a run. In the outermost of Thresher's flows, also watch over that flow run and its rounds."""
    context = FlowRunContext.get()
    is_ours = context and context.flow and context.flow.fn.__module__.startswith("thresher.flows.")
    if not (context and context.flow_run and is_ours) or _is_supervised.get():
        with opening as run:
            yield run
        return
    supervisor = _Supervisor(context, context.flow_run)
    with ExitStack() as stack:
        stack.callback(_is_supervised.reset, _is_supervised.set(True))
        try:
            run = stack.enter_context(opening)
        except BusyError as error:
            if supervisor.owns_process:  # A schedule overlaps another run.
                supervisor.cancel(str(error))
            raise
        try:
            with supervisor.watching(run.stop):
                yield run
        except StoppedError:  # The stop has cut a long step short, such as a change of topic.
            supervisor.record(run, str(run.stop.reason))
            supervisor.conclude(run.stop)
            raise
        except Exception as error:
            if not isinstance(error, StorageError):
                supervisor.record(run, f"it failed: {cause_of(error).removesuffix('.')}")
                supervisor.fail(error)
            raise
        supervisor.conclude(run.stop)


def reason_in_history(flow_run: UUID) -> str | None:
    """Why the run must stop, if a round was ever told to. A short one can go from Paused to Completed unseen."""
    with get_client(sync_client=True) as client:
        return next(filter(None, map(_reason_in, client.read_flow_run_states(flow_run))), None)


def stopped(reason: str | None) -> State[Any]:
    """The final state of a flow run that was told to stop."""
    return Cancelled(message=f"The crawl stopped because {reason}. Its next run continues from there.")


def force_state(flow_run: UUID, state: State[Any]) -> None:
    """Set a flow run's state, whatever it is now."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        client.set_flow_run_state(flow_run, state, force=True)


def mark_crashed(flow_run: UUID) -> None:
    """Close the flow run of a process that was killed, which would otherwise be Running for ever."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        if (state := client.read_flow_run(flow_run).state) and not state.is_final():
            force_state(flow_run, Crashed(message="Its process was killed."))


def without_suspension() -> AbstractContextManager[object]:
    """Let tasks and subflows go on after Pause. Prefect shares one request among them and their parent flow."""
    context = FlowRunContext.get()
    return context.model_copy(update={"flow_run_suspension_request": _NoSuspension()}) if context else nullcontext()


class _NoSuspension(FlowRunSuspensionRequest):
    def mark_requested(self, state: State[Any]) -> None:
        pass


class _Supervisor:
    def __init__(self, context: FlowRunContext, flow_run: FlowRun) -> None:
        self._context, self._flow_run = context, flow_run
        self.owns_process = os.environ.get("PREFECT__FLOW_RUN_ID") == str(flow_run.id)  # Set by a runner or worker.
        self._wake = threading.Event()
        self._signal: int | None = None
        self._is_over = False

    @contextmanager
    def watching(self, stop: Stop) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(without_suspension())
            if threading.current_thread() is threading.main_thread():
                for number in signal.SIGINT, signal.SIGTERM:
                    stack.callback(signal.signal, number, signal.signal(number, self._on_signal))
            watch = stack.enter_context(ThreadPoolExecutor(1)).submit(copy_context().run, self._watch, stop)
            try:
                yield
            finally:
                self._is_over = True
                self._wake.set()
        watch.result()

    def record(self, run: Run, reason: str) -> None:
        """Give `status` the reason of a run that did not come to its last step."""
        with suppress(StorageError), run.crawl.database.writing() as connection:
            runs.close_own(connection, str(self._flow_run.id), reason)

    def conclude(self, stop: Stop) -> None:
        """End the flow run as Cancelled if it was told to stop."""
        if not stop.is_hurried:
            return
        self._close_rounds(stopped(stop.reason))
        if self._signal and not self.owns_process:
            signal.raise_signal(self._signal)  # It was meant for the program that called the flow, too.
        self.cancel(str(stopped(stop.reason).message))

    def cancel(self, message: str) -> None:
        """Have the flow run end as Cancelled. The engine would put Completed over a final state."""
        if self._flow_run.deployment_id:
            force_state(self._flow_run.id, Cancelled(message=message))
            raise Abort(message)
        # Its caller waits for a result. The server refuses Completed after Cancelling, and the engine calls the hook.
        force_state(self._flow_run.id, Cancelling(message=message))
        if (flow := self._context.flow) and _finish_cancelling not in flow.on_cancellation_hooks:
            flow.on_cancellation(_finish_cancelling)

    def fail(self, error: Exception) -> None:
        """The server refuses Failed after Cancelling, so force it."""
        with suppress(httpx.HTTPError), _impatient_client() as client:
            for asked in self._asked_to_stop(client):
                is_own = asked.id == self._flow_run.id
                force_state(asked.id, Failed(message=str(error)) if is_own else stopped(_reason_in(asked.state)))

    def _on_signal(self, number: int, _frame: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)  # A second Ctrl-C does not wait.
        self._signal = number
        self._wake.set()

    def _watch(self, stop: Stop) -> None:
        with _impatient_client() as client:
            while True:
                self._wake.wait(_POLL_SECONDS)
                self._wake.clear()
                # A runner passes Cancel on as SIGTERM, so the server is asked first what a signal means.
                is_last, reason = self._is_over, INTERRUPTED if self._signal else None
                with suppress(httpx.HTTPError):  # The server may be restarting.
                    reason = next((_reason_in(asked.state) for asked in self._asked_to_stop(client)), reason)
                if reason:
                    stop.interrupt(reason)
                if reason or is_last:
                    return

    def _asked_to_stop(self, client: SyncPrefectClient) -> list[FlowRun]:
        """The flow run and its rounds. The UI forces its states, even on a round that has ended meanwhile."""
        own, waiting = {"any_": [self._flow_run.id]}, [StateType.CANCELLING, StateType.PAUSED]
        filters = (
            {"id": own, "state": {"type": {"any_": list(_REASONS)}}},
            {"parent_flow_run_id": own, "state": {"type": {"any_": waiting}}},
        )
        return [
            flow_run
            for fields in filters
            for flow_run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(fields))
        ]

    def _close_rounds(self, state: State[Any]) -> None:
        with get_client(sync_client=True) as client:
            for asked in self._asked_to_stop(client):
                if asked.id != self._flow_run.id:
                    force_state(asked.id, state)


def _reason_in(state: State[Any] | None) -> str | None:
    return _REASONS.get(state.type if state else None)


@contextmanager
def _impatient_client() -> Iterator[SyncPrefectClient]:
    with (
        temporary_settings({"client.max_retries": 0, "client.server_version_check_enabled": False}),
        get_client({"timeout": _TIMEOUT_SECONDS}, sync_client=True) as client,
    ):
        yield client


def _finish_cancelling(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    force_state(flow_run.id, Cancelled(message=state.message))
