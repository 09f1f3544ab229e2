"""Run a Prefect server on loopback until standard input closes, which it does however the parent ends."""

import gc
import os
import sys
import threading

import uvicorn

# Time for the server to write the task runs that it still holds.
_SHUTDOWN_SECONDS = 2.5


def main(port: int) -> None:
    """Serve."""

    def wait_for_parent() -> None:
        sys.stdin.buffer.read()
        if not servers or not servers[0].started:
            os._exit(0)
        servers[0].should_exit = True
        threading.Event().wait(_SHUTDOWN_SECONDS)
        os._exit(0)

    servers: list[uvicorn.Server] = []
    threading.Thread(target=wait_for_parent, daemon=True).start()
    gc.disable()  # Collections while half a million objects are being imported take a third of the start.
    from prefect.server.api.server import create_app

    servers.append(
        uvicorn.Server(
            uvicorn.Config(create_app(final=True), "127.0.0.1", port, log_level="warning", timeout_graceful_shutdown=1)
        )
    )
    gc.freeze()
    gc.enable()
    servers[0].run()
    os._exit(0)  # Tearing the interpreter down would take another second.


if __name__ == "__main__":
    main(int(sys.argv[1]))
