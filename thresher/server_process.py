"""Run a Prefect server behind the guard, as the child of a command or as a service of deployments/compose.yaml."""

import argparse
import gc
import os
import sys
import threading
from datetime import timedelta
from typing import Any

import uvicorn

from thresher.server import NO_USAGE_REPORTS, SERVICES, home
from thresher.server_guard import Guard

_DEFAULTS = {
    # Without batches, back-to-back subflows stall on the server's own writes.
    f"{SERVICES}_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    f"{SERVICES}_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    f"{SERVICES}_EVENT_PERSISTER_BATCH_SIZE": "1000",
    # So that a restart of the server does not crash a run that holds a concurrency slot.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}
# Long enough to look into a failure after a holiday. A round leaves about 50 kB.
_HISTORY = timedelta(days=30)
# Time for the server to write the task runs that it still holds.
_SHUTDOWN_SECONDS = 2.5


def main() -> None:
    """Serve."""
    options = _options()
    servers: list[uvicorn.Server] = []
    if options.child:
        threading.Thread(target=_end_with_parent, args=(servers,), daemon=True).start()
    _configure()
    gc.disable()  # Collections while half a million objects are being imported take a third of the start.
    from prefect.server.api.server import create_app
    from prefect.settings import temporary_settings

    with temporary_settings(set_defaults=_vacuum_settings() if options.own_home else {}):
        app = Guard(create_app(final=True), options.name)
        config = uvicorn.Config(app, options.host, options.port, log_level="warning", timeout_graceful_shutdown=1)
        servers.append(uvicorn.Server(config))
        gc.freeze()
        gc.enable()
        servers[0].run()
    os._exit(0 if servers[0].started else 1)  # Tearing the interpreter down would take another second.


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--name", action="append", default=[], help="a host name by which programs call the server")
    parser.add_argument("--child", action="store_true", help="end when standard input closes")
    parser.add_argument("--own-home", action="store_true", help="the home holds only Thresher's runs: delete old ones")
    return parser.parse_args()


def _configure() -> None:
    # Prefect copies its UI before it serves it, by default into site-packages, which may be read-only.
    folders = {"PREFECT_HOME": str(home()), "PREFECT_UI_STATIC_DIRECTORY": str(home() / "ui")}
    os.environ.update(_DEFAULTS | folders | dict(os.environ) | NO_USAGE_REPORTS)
    os.environ["PREFECT_SERVER_UI_API_URL"] = "/api"  # The UI calls the origin that it came from, as the guard demands.


def _vacuum_settings() -> dict[Any, object]:
    """Have old runs deleted, at the start and then hourly, unless the user has named a database of their own."""
    from prefect.settings import get_current_settings

    database = get_current_settings().server.database.connection_url
    if not database or database.get_secret_value() != f"sqlite+aiosqlite:///{home()}/prefect.db":
        return {}
    return {
        "server.services.db_vacuum.enabled": {"events", "flow_runs"},
        "server.services.db_vacuum.retention_period": _HISTORY,
    }


def _end_with_parent(servers: list[uvicorn.Server]) -> None:
    sys.stdin.buffer.read()  # It closes however the parent ends.
    if servers and servers[0].started:
        servers[0].should_exit = True
        threading.Event().wait(_SHUTDOWN_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    main()
