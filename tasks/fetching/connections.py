"""Connections that go only to vetted addresses, and that a wall-clock deadline can cut."""

import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import certifi
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPResponse, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util import create_urllib3_context
from urllib3.util.connection import create_connection

_WATCH_SECONDS = 0.1


@dataclass(slots=True, eq=False)
class Exchange:
    """One request, as its connection and the watchdog see it."""

    addresses: Sequence[str]
    deadline: float
    sent_on: socket.socket | None = None
    is_expired: bool = False


_current = threading.local()


class Watchdog:
    """Shuts the socket of any exchange past its deadline. A timeout on each read never stops a trickle."""

    def __init__(self) -> None:
        self._open: set[Exchange] = set()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def exchange(self, addresses: Sequence[str], seconds: float) -> Iterator[Exchange]:
        """Run this thread's next request against these addresses, within this time."""
        _current.exchange = exchange = Exchange(addresses, time.monotonic() + seconds)
        self._open.add(exchange)
        try:
            yield exchange
        finally:
            self._open.discard(exchange)

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            for exchange in self._open.copy():
                if exchange.sent_on and exchange.deadline < time.monotonic():
                    exchange.is_expired = True
                    with suppress(OSError):  # The plain socket's method, which leaves TLS state to the reader.
                        socket.socket.shutdown(exchange.sent_on, socket.SHUT_RDWR)


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        if self.proxy:
            return super()._new_conn()
        # No second look-up, whose answer could differ from the one that was vetted.
        failure = None
        for address in _current.exchange.addresses:
            try:
                return create_connection((address, self.port), self.timeout, socket_options=self.socket_options)
            except OSError as error:
                failure = error
        raise NewConnectionError(self, str(failure)) from failure

    def getresponse(self) -> HTTPResponse:  # type: ignore[override]
        _current.exchange.sent_on = self.sock
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class GuardedAdapter(HTTPAdapter):
    """requests' transport, used without a Session: no cookies, redirects, retries, .netrc or proxy discovery."""

    def __init__(self, hosts: int) -> None:
        # One context for all, since loading the certificates costs more than twenty pages.
        self._tls: ssl.SSLContext = create_urllib3_context()
        self._tls.load_verify_locations(os.environ.get("REQUESTS_CA_BUNDLE") or certifi.where())
        super().__init__(pool_connections=2 * hosts, pool_maxsize=1)

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        """Use the guarded connections."""
        super().init_poolmanager(*args, ssl_context=self._tls, **kwargs)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        """Use them through a proxy too."""
        manager = super().proxy_manager_for(proxy, ssl_context=self._tls, **kwargs)
        manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
        return manager

    def cert_verify(self, *_: Any) -> None:
        """Do nothing: the shared context verifies every connection, and this would load the bundle again."""
