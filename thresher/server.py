"""The Prefect server that flows report to: the user's own, that of `thresher serve`, or a private one.

Prefect reads its settings once. So they go into the environment, for a Prefect that is imported later and for other
processes, and into a context of settings, for one that is imported already.
"""

import fcntl
import http.client
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_state_path

from thresher.models.errors import ServerLostError, ThresherError
from thresher.models.setting_values import without_password
from thresher.process import CONSOLE_LEVEL, TASK_LEVEL, Shared, quiet_prefect, variables

NO_USAGE_REPORTS = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}
SERVICES = "PREFECT_SERVER_SERVICES"
# A private server only keeps records. It must not start the scheduled runs that are in the same database.
_UNUSED = (
    "SCHEDULER",
    "LATE_RUNS",
    "FOREMAN",
    "PAUSE_EXPIRATIONS",
    "CANCELLATION_CLEANUP",
    "REPOSSESSOR",
    "TRIGGERS",
    "CLEANUP_RECONCILER",
    "EVENT_PERSISTER",
)
_PRIVATE = {f"{SERVICES}_{name}_ENABLED": "false" for name in _UNUSED} | {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}
# The first start creates Prefect's database, which can take this long on a slow disk.
_START_SECONDS = 180
# Long enough for `thresher serve` to be restarted.
_WATCH_SECONDS, _MOST_MISSES = 3, 5


class Server:
    """A Prefect API that is ready, or soon will be."""

    def __init__(
        self,
        url: str,
        process: "subprocess.Popen[bytes] | None" = None,
        starting: ExitStack | None = None,
        *,
        is_ours: bool = True,
    ) -> None:
        self.url, self._is_ours = url, is_ours
        self._process, self._starting = process, starting

    def wait(self) -> None:
        """Return once it answers."""
        if self._process is None:
            return _check_reachable(self.url)
        deadline = time.monotonic() + _START_SECONDS
        while not _is_healthy(self.url):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise ThresherError(f"The Prefect server did not start. Its log is {home() / 'server.log'}.")
            time.sleep(0.05)
        if self._starting:
            self._starting.close()
        return None

    def watch_over(self, work: Future[Any]) -> None:
        """Wait for work that reports to the server, and fail if one of Thresher's own servers goes meanwhile."""
        misses = 0
        while wait([work], _WATCH_SECONDS).not_done:
            misses = misses + 1 if self._is_ours and not _is_healthy(self.url) else 0
            if misses >= _MOST_MISSES:
                raise ServerLostError(
                    f"The Prefect server at {self.url} has stopped. What was fetched is kept: run the crawl again."
                )
        work.result()


def home() -> Path:
    """Where Thresher's own servers keep their history. All of a user's crawls share it, and so one UI."""
    return Path(os.environ.get("PREFECT_HOME") or user_state_path("thresher") / "prefect").absolute()


_environment: Shared[dict[str, str]] = Shared()
_own: Shared[Server] = Shared()


@contextmanager
def prefect_server(*, ui_port: int | None = None) -> Iterator[Server]:
    """Point this process at a server, starting one if need be. With `ui_port`, that one serves the UI and schedules."""
    is_loaded = "prefect.context" in sys.modules
    # Logs go to the UI, and without seven "Completed" a round.
    levels = {} if is_loaded else {CONSOLE_LEVEL: "CRITICAL", TASK_LEVEL: "WARNING"}
    values = {name: os.environ.get(name, level) for name, level in levels.items()} | NO_USAGE_REPORTS
    with ExitStack() as stack:
        stack.enter_context(_environment.using(lambda: variables(**values)))
        with _own.lock:
            url = (is_loaded and _address_in_use()) or os.environ.get("PREFECT_API_URL")
            if url and not (_own.value and _own.value.url == url):
                server = Server(url, is_ours=False)
            else:
                server = stack.enter_context(_own.using(lambda: _own_server(ui_port)))
        if is_loaded:
            stack.enter_context(_reporting_to(server.url))
        yield server


def _address_in_use() -> str | None:
    """The server in Prefect's settings, or else the temporary one that Prefect started for the calling flow or task."""
    from prefect.context import AsyncClientContext, SyncClientContext
    from prefect.settings import get_current_settings

    caller = SyncClientContext.get() or AsyncClientContext.get()
    return get_current_settings().api.url or (str(caller.client.api_url) if caller else None)


@contextmanager
def _reporting_to(url: str) -> Iterator[None]:
    """Set up this context for a Prefect that is imported already."""
    from prefect.context import TaskRunContext
    from prefect.settings import temporary_settings
    from prefect.transactions import Transaction

    with ExitStack() as stack:
        if url != _address_in_use():
            keys = {f"api.{name}": os.environ.get(f"PREFECT_API_{name.upper()}") for name in ("auth_string", "key")}
            updates: dict[Any, object] = {"api.url": url, "cloud.enable_orchestration_telemetry": False}
            updates.update((name, key) for name, key in keys.items() if key)
            stack.enter_context(temporary_settings(updates))
        # A calling task would get our logs and artifacts, and its transaction would keep every step's batch in memory.
        calling: Any
        for calling in TaskRunContext.__var__, Transaction.__var__:
            stack.callback(calling.reset, calling.set(None))
        stack.enter_context(quiet_prefect())
        yield


@contextmanager
def _own_server(ui_port: int | None) -> Iterator[Server]:
    home().mkdir(parents=True, exist_ok=True)
    is_own_home = not os.environ.get("PREFECT_HOME")
    # A crawl's proxy is for pages. Calls to a server on loopback must not go through one.
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    with ExitStack() as stack:
        stack.enter_context(variables(PREFECT_HOME=str(home()), no_proxy=no_proxy, NO_PROXY=no_proxy))
        notice = home() / "serving"
        if ui_port is None and notice.exists() and _is_healthy(url := notice.read_text()):
            stack.enter_context(variables(PREFECT_API_URL=url))
            stack.callback(_send_what_is_queued, url)
            yield Server(url)
            return
        starting = stack.enter_context(ExitStack())
        # Two servers must not create or migrate the shared database at once.
        fcntl.flock(starting.enter_context((home() / "starting.lock").open("a")), fcntl.LOCK_EX)
        port = _free_port(ui_port or 0)
        url = f"http://127.0.0.1:{port}/api"
        stack.enter_context(variables(PREFECT_API_URL=url))
        environment = dict(os.environ)
        if ui_port is None:
            # It travels in the environment, which other users cannot read. Prefect hands it on to Dask's workers.
            token = f"thresher:{secrets.token_urlsafe()}"
            stack.enter_context(variables(PREFECT_API_AUTH_STRING=token))
            environment = _PRIVATE | dict(os.environ) | {"PREFECT_SERVER_API_AUTH_STRING": token}
        process = stack.enter_context(_server_process(port, environment, is_own_home=is_own_home))
        if ui_port is not None:
            notice.write_text(url)
            stack.callback(notice.unlink, missing_ok=True)
        yield Server(url, process, starting)


@contextmanager
def _server_process(
    port: int, environment: dict[str, str], *, is_own_home: bool
) -> Iterator["subprocess.Popen[bytes]"]:
    environment = environment | {CONSOLE_LEVEL: "WARNING"}
    options = ["--child", "--own-home"] if is_own_home else ["--child"]
    with (home() / "server.log").open("wb") as log:
        # In a session of its own, so that Ctrl-C reaches only us. It ends when its standard input closes.
        command = [sys.executable, "-P", "-m", "thresher.server_process", str(port), *options]
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=home(), start_new_session=True
        )
    try:
        yield process
    finally:
        _send_what_is_queued(f"http://127.0.0.1:{port}/api")
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _send_what_is_queued(url: str) -> None:
    """Also ends Prefect's senders, which would otherwise take the next server's events to this one."""
    if "prefect.context" not in sys.modules:
        return
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    seconds = 2 if _is_healthy(url) else 0
    with ThreadPoolExecutor(1) as thread:  # Beside a running event loop, as in a notebook, they would not wait.
        for sender in EventsWorker, APILogWorker:
            thread.submit(sender.drain_all, timeout=seconds).result()


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise ThresherError(
            f"Port {wanted} cannot be used ({os.strerror(error.errno or 0)}). Choose another with --port."
        ) from None


def _is_healthy(url: str) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=2)) as connection,
    ):
        connection.request("GET", "/api/health")
        return connection.getresponse().status == http.HTTPStatus.OK
    return False


def _check_reachable(url: str) -> None:
    from prefect.client.orchestration import get_client
    from prefect.settings import temporary_settings

    with temporary_settings({"client.max_retries": 0}), get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise ThresherError(
                f"The Prefect server at {without_password(url)} does not answer ({error}). "
                "Start it, or unset PREFECT_API_URL."
            )
