"""One bounded request. Pages, robots.txt, feeds and sitemaps all go through here."""

import socket
import time
from collections.abc import Callable, Mapping
from http.client import BadStatusLine, LineTooLong, RemoteDisconnected
from importlib.metadata import version

import requests
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPResponse

from models import limits
from models.errors import PageError
from models.fetching import Response
from models.outcomes import Outcome, outcome_of_status
from models.settings import Settings
from models.web.addresses import AddressGuard
from models.web.urls import host_of, origin_of, port_of
from tasks.fetching.connections import GuardedAdapter, Watchdog

_ACCEPT = "text/html, application/xhtml+xml, application/xml;q=0.9, application/pdf;q=0.8, text/plain;q=0.8, */*;q=0.1"
_CONNECT_SECONDS = 10
_ADDRESS_LIFETIME = 300
_ADDRESSES_KEPT = 50_000
# A redirect or error this small is read, because that keeps the connection. A larger one is not read at all.
_SMALL_BODY = 16_384


class UnreachableError(Exception):
    """No request could be sent, so none was spent."""


class Client:
    """Makes requests for any number of threads."""

    def __init__(self, settings: Settings) -> None:
        self._guard = AddressGuard(
            networks=settings.allow_network, typed_seeds=[*settings.seeds, *settings.example_urls]
        )
        self._settings = settings
        self._adapter = GuardedAdapter(settings.concurrency)
        self._watchdog = Watchdog()
        self._proxies = {"all": settings.proxy.get_secret_value()} if settings.proxy else {}
        self._resolved: dict[str, tuple[float, list[str]]] = {}
        contact = f"; +{settings.contact}" if settings.contact else ""
        agent = f"Thresher/{version('thresher-crawler')} (focused crawler{contact})"
        self._headers = {"User-Agent": agent, "Accept": _ACCEPT, "Accept-Encoding": "gzip, zstd"}

    def addresses(self, url: str) -> list[str]:
        """The addresses of a URL's host that may be connected to. It is checked even when a proxy will connect."""
        origin = origin_of(url)
        expiry, allowed = self._resolved.get(origin, (0.0, []))
        if expiry > time.monotonic():
            return allowed
        host, port = host_of(url), port_of(url)
        try:
            found = [str(entry[4][0]) for entry in socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError) as error:
            raise UnreachableError(f"its name could not be looked up ({error})") from error
        allowed = [address for address in found if self._guard.allows(host, port, address)]
        if not allowed or (self._proxies and allowed != found):  # A proxy may pick any of them.
            raise PageError(Outcome.PRIVATE_ADDRESS, next(address for address in found if address not in allowed))
        if len(self._resolved) > _ADDRESSES_KEPT:
            self._resolved.clear()
        # IPv4 first, since a broken IPv6 route fails only by timing out.
        self._resolved[origin] = (
            time.monotonic() + _ADDRESS_LIFETIME,
            sorted(allowed, key=lambda address: ":" in address)[:3],
        )
        return self._resolved[origin][1]

    def get(
        self, url: str, headers: Mapping[str, str], *, most_bytes: int, is_wanted: Callable[[str], bool]
    ) -> Response:
        """Request a URL. The body is read only if `is_wanted` accepts its type, and only up to `most_bytes`."""
        addresses = self.addresses(url)
        extra = {
            name: value.get_secret_value() for name, value in self._settings.headers.get(origin_of(url), {}).items()
        }
        request = requests.PreparedRequest()
        request.method, request.url, request.headers = (
            "GET",
            url,
            CaseInsensitiveDict({**self._headers, **extra, **headers}),
        )
        seconds = self._settings.timeout
        with self._watchdog.exchange(addresses, seconds) as exchange:
            try:
                reply = self._adapter.send(
                    request, stream=True, timeout=(min(seconds, _CONNECT_SECONDS), seconds + 1), proxies=self._proxies
                )
                with reply:
                    body, truncated = _read_body(reply.raw, most_bytes, is_wanted)
            except Exception as error:  # Bad servers raise far more than RequestException.
                if exchange.sent_on is None:
                    raise UnreachableError(_root_cause(error)[1]) from error
                if not exchange.is_expired:
                    raise PageError(*_root_cause(error)) from error
        if exchange.is_expired:
            raise PageError(Outcome.TIMEOUT, f"no whole answer in {seconds:g} s")
        return Response(
            url=url,
            status=reply.status_code,
            reason=reply.reason or "",
            headers=tuple(
                (name, " ".join(value.splitlines()) if "\n" in value or "\r" in value else value)
                for name, value in reply.raw.headers.items()
            ),
            body=body,
            truncated=truncated,
            address="" if self._proxies else addresses[0],
        )


def _read_body(raw: HTTPResponse, most_bytes: int, is_wanted: Callable[[str], bool]) -> tuple[bytes, bool]:
    """The body as it was sent, and whether some of it was left unread."""
    length = raw.length_remaining
    is_page = outcome_of_status(raw.status) is Outcome.PAGE and is_wanted(raw.headers.get("content-type", ""))
    if not is_page and (length is None or length > _SMALL_BODY):
        return b"", True
    # Reading again after a short read is what makes urllib3 notice a body that ended early.
    parts, size = [], 0
    while size <= most_bytes and (part := raw.read(min(most_bytes + 1 - size, 1 << 20), decode_content=False)):
        parts.append(part)
        size += len(part)
        if (length or 0) > most_bytes and size >= limits.ROBOTS_BYTES:  # Only a robots.txt is of use when cut.
            break
    return b"".join(parts), size > most_bytes or (length or 0) > size


def _root_cause(error: BaseException) -> tuple[Outcome, str]:
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    is_malformed = isinstance(error, BadStatusLine | LineTooLong) and not isinstance(error, RemoteDisconnected)
    return Outcome.BAD_RESPONSE if is_malformed else Outcome.NETWORK_ERROR, f"{type(error).__name__}: {error}"[:200]
