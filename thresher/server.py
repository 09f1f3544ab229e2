"""The Prefect server that flows report to: the user's own, that of `thresher serve`, or a private one.

Nothing here imports Prefect before its settings are in the environment, because Prefect reads them once.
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
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_state_path

from thresher.models.errors import ServerLostError, ThresherError
from thresher.models.setting_values import without_password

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


@contextmanager
def prefect_server(*, ui_port: int | None = None) -> Iterator[Server]:
    """Point this process at a server, starting one if need be. With `ui_port`, that one serves the UI and schedules."""
    os.environ.update(NO_USAGE_REPORTS)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # Logs go to the UI.
    # Not seven "Completed" a round.
    os.environ.setdefault("PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL", "WARNING")
    if users_own := os.environ.get("PREFECT_API_URL"):
        yield Server(users_own, is_ours=False)
        return
    home().mkdir(parents=True, exist_ok=True)
    is_own_home = not os.environ.get("PREFECT_HOME")
    # A crawl's proxy is for pages. Calls to a server on loopback must not go through one.
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    with ExitStack() as stack:
        stack.enter_context(_variables(PREFECT_HOME=str(home()), no_proxy=no_proxy, NO_PROXY=no_proxy))
        notice = home() / "serving"
        if ui_port is None and notice.exists() and _is_healthy(url := notice.read_text()):
            stack.enter_context(_variables(PREFECT_API_URL=url))
            yield Server(url)
            return
        starting = stack.enter_context(ExitStack())
        # Two servers must not create or migrate the shared database at once.
        fcntl.flock(starting.enter_context((home() / "starting.lock").open("a")), fcntl.LOCK_EX)
        port = _free_port(ui_port or 0)
        url = f"http://127.0.0.1:{port}/api"
        stack.enter_context(_variables(PREFECT_API_URL=url))
        environment = dict(os.environ)
        if ui_port is None:
            # It travels in the environment, which other users cannot read. Prefect hands it on to Dask's workers.
            token = f"thresher:{secrets.token_urlsafe()}"
            stack.enter_context(_variables(PREFECT_API_AUTH_STRING=token))
            environment = _PRIVATE | dict(os.environ) | {"PREFECT_SERVER_API_AUTH_STRING": token}
        process = stack.enter_context(_server_process(port, environment, is_own_home=is_own_home))
        if ui_port is not None:
            notice.write_text(url)
            stack.callback(notice.unlink, missing_ok=True)
        yield Server(url, process, starting)


@contextmanager
def _variables(**values: str) -> Iterator[None]:
    """Set environment variables for the length of a block, so that the next server does not take them as the user's."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _server_process(
    port: int, environment: dict[str, str], *, is_own_home: bool
) -> Iterator["subprocess.Popen[bytes]"]:
    environment = environment | {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING"}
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
        if "prefect" in sys.modules and process.poll() is None and _is_healthy(f"http://127.0.0.1:{port}/api"):
            _send_what_is_queued()
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=2)
    APILogWorker.drain_all(timeout=2)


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
