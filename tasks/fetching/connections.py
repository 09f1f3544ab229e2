"""Connections that go only to vetted addresses, send a URL as it is, and are subject to a deadline."""

import os
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import certifi
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util import create_urllib3_context
from urllib3.util.connection import create_connection

from thresher.models.web.urls import origin_of
from thresher.tasks.fetching.heads import LenientResponse
from thresher.tasks.fetching.watchdog import Deadline


@dataclass(slots=True)
class Exchange:
    """One try at a request: what its connection must know, and how far it got."""

    url: str
    sent_url: str  # With any secret that `url` has masked.
    addresses: Sequence[str]
    deadline: Deadline
    address: str = ""  # The one that was used, unless a proxy chose it.
    is_reused: bool = True  # The connection was kept from an earlier request.
    is_sent: bool = False
    is_answered: bool = False  # At least a byte has come back.


# requests and urllib3 pass nothing of a caller's down to the connection.
_current = threading.local()


class _Response(LenientResponse):
    def begin(self) -> None:
        _current.exchange.is_answered = bool(self.fp.peek(1))
        super().begin()


class _Connection(HTTPConnection):
    response_class = _Response
    _address = ""

    def _new_conn(self) -> socket.socket:
        exchange: Exchange = _current.exchange
        exchange.is_reused = False
        opened = super()._new_conn() if self.proxy else self._connect_to_any(exchange)
        exchange.deadline.watch(opened.fileno())
        return opened

    def _connect_to_any(self, exchange: Exchange) -> socket.socket:
        # No second look-up, whose answer could differ from the one that was vetted.
        failure = None
        for place, address in enumerate(exchange.addresses):
            # Addresses that never answer must leave time for the others.
            share = (exchange.deadline.at - time.monotonic()) / (len(exchange.addresses) - place)
            seconds = max(min(share, self.timeout or share), 0.001)
            try:
                opened = create_connection((address, self.port), seconds, socket_options=self.socket_options)
            except OSError as error:
                failure = failure or error
            else:
                opened.settimeout(self.timeout)
                self._address = address
                return opened
        raise NewConnectionError(self, str(failure)) from failure

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        exchange: Exchange = _current.exchange
        if self.sock is None:
            self.connect()
        elif exchange.is_reused:
            exchange.deadline.watch(self.sock.fileno())
        exchange.address, exchange.is_sent = self._address, True
        # urllib3 has escaped `url` again by RFC 3986, which changes what a server reads in `%`, `[` or `|`.
        target = exchange.sent_url.removeprefix(origin_of(exchange.url)) if url.startswith("/") else exchange.sent_url
        super().request(method, target, *args, **kwargs)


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

    def start(self, exchange: Exchange, request: PreparedRequest, **options: Any) -> Response:
        """Send a request, and return once the head of its response is read."""
        _current.exchange = exchange
        return self.send(request, stream=True, **options)

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        """Use the guarded connections."""
        super().init_poolmanager(*args, ssl_context=self._tls, **kwargs)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}

    def proxy_manager_for(self, proxy: str, **kwargs: Any) -> Any:
        """Use them through a proxy too, and verify the proxy like any server."""
        manager = super().proxy_manager_for(proxy, ssl_context=self._tls, proxy_ssl_context=self._tls, **kwargs)
        manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
        return manager

    def cert_verify(self, *_: Any) -> None:
        """Do nothing: the shared context verifies every connection, and this would load the bundle again."""

    def build_response(self, req: PreparedRequest, resp: Any) -> Response:
        """Wrap urllib3's response, without the copy of its headers and cookies that nothing here reads."""
        response = Response()
        response.raw = resp
        return response
