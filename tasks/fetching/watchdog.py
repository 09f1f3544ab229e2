"""A wall-clock deadline for a whole request. A timeout on each read never stops a trickle."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_WATCH_SECONDS = 0.1


class Deadline:
    """Shuts a connection when its time is up.

    It keeps a descriptor of its own, because each layer of TLS replaces the connection's socket object.
    """

    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.has_cut = False
        self._descriptor: int | None = None
        self._lock = threading.Lock()  # A closed descriptor's number is soon another connection's.

    def watch(self, descriptor: int | None) -> None:
        """Apply to this connection from now on, or to none."""
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None
            if descriptor is not None:
                self._descriptor = os.dup(descriptor)

    def cut(self) -> None:
        """End whatever is waiting for the connection."""
        with self._lock, suppress(OSError):  # The peer may have gone first.
            if self._descriptor is not None:
                self.has_cut = True
                connection = socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, self._descriptor)
                try:
                    connection.shutdown(socket.SHUT_RDWR)
                finally:
                    connection.detach()


class Watchdog:
    """One thread that enforces the deadlines of all requests."""

    def __init__(self) -> None:
        self._open: set[Deadline] = set()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[Deadline]:
        """A deadline that holds until the block ends."""
        deadline = Deadline(seconds)
        self._open.add(deadline)
        try:
            yield deadline
        finally:
            self._open.discard(deadline)
            deadline.watch(None)

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            for deadline in self._open.copy():
                if deadline.at < time.monotonic():
                    deadline.cut()
