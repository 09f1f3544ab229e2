"""One bounded request. Pages, robots.txt, feeds and sitemaps all go through here."""

import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from http.client import BadStatusLine, LineTooLong, RemoteDisconnected, UnknownProtocol
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPResponse

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.settings import Settings
from thresher.models.web.addresses import AddressGuard, connection_order
from thresher.models.web.credentials import Credentials
from thresher.models.web.logout import is_logout
from thresher.models.web.masking import mask_text
from thresher.models.web.urls import host_of, origin_of, port_of
from thresher.tasks.fetching.connections import Exchange, GuardedAdapter
from thresher.tasks.fetching.heads import HeadTooLargeError
from thresher.tasks.fetching.watchdog import Watchdog

_ACCEPT = "text/html, application/xhtml+xml, application/xml;q=0.9, application/pdf;q=0.8, text/plain;q=0.8, */*;q=0.1"
_CONNECT_SECONDS = 10
_ADDRESS_LIFETIME = 300
_ADDRESSES_KEPT = 50_000
# A redirect or error this small is read, because that keeps the connection. A larger one is not read at all.
_SMALL_BODY = 16_384
_MALFORMED = (BadStatusLine, HeadTooLargeError, LineTooLong, UnknownProtocol)


class UnreachableError(Exception):
    """No request reached the server, so none was spent."""


class Client:
    """Makes requests for any number of threads."""

    def __init__(self, settings: Settings) -> None:
        self._guard = AddressGuard(
            networks=settings.allow_network, typed_seeds=[*settings.seeds, *settings.example_urls]
        )
        self._settings = settings
        self._adapter = GuardedAdapter(settings.concurrency)
        self._watchdog = Watchdog()
        proxy = settings.proxy.get_secret_value() if settings.proxy else ""
        self._proxies = {"all": proxy} if proxy else {}
        self._proxy_name = urlsplit(proxy).netloc.rpartition("@")[2]
        headers = {
            origin: {name: value.get_secret_value() for name, value in named.items()}
            for origin, named in settings.headers.items()
        }
        self.credentials = Credentials(headers, proxy)
        self._resolved: dict[str, tuple[float, list[str]]] = {}
        contact = f"; +{settings.contact}" if settings.contact else ""
        agent = f"Thresher/{version('thresher-crawler')} (focused crawler{contact})"
        self._headers = {"User-Agent": agent, "Accept": _ACCEPT, "Accept-Encoding": "gzip, zstd"}

    def vet(self, url: str) -> list[str]:
        """Refuse a URL that may not be requested, or give the addresses to try. A proxy's target is checked too."""
        if self.credentials.is_logged_in(url) and is_logout(url):
            raise PageError(Outcome.LOGOUT_LINK)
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
        ordered = connection_order(allowed)
        self._resolved[origin] = time.monotonic() + _ADDRESS_LIFETIME, ordered
        return ordered

    def get(
        self, url: str, headers: Mapping[str, str], *, most_bytes: int, is_wanted: Callable[[str], bool]
    ) -> Response:
        """Request a URL. The body is read only if `is_wanted` accepts its type, and only up to `most_bytes`."""
        addresses, seconds = self.vet(url), self._settings.timeout
        request = requests.PreparedRequest()
        request.method, request.url = "GET", url
        request.headers = CaseInsensitiveDict({**self._headers, **self.credentials.headers(url), **headers})
        with self._watchdog.deadline(seconds) as deadline:
            # A server may close an idle connection just as it is reused (RFC 9112 section 9.3.1). That drops the
            # connection, so the next try is on a new one, and is the last.
            while True:
                exchange = Exchange(url, self.credentials.unmasked(url), addresses, deadline)
                try:
                    response = self._exchange(exchange, request, most_bytes, is_wanted)
                except Exception as error:  # Bad servers raise far more than RequestException.
                    if deadline.has_cut or exchange.is_answered or not (exchange.is_sent and exchange.is_reused):
                        raise self._failure(exchange, error) from error
                else:
                    is_idle_timeout = response.status == 408 and response.header("connection").lower() == "close"
                    if deadline.has_cut or not (exchange.is_reused and is_idle_timeout):
                        break
        if deadline.has_cut:  # A body without a length seems whole when it is cut.
            raise self._failure(exchange, TimeoutError())
        if response.status == 407:
            proxy = f"the proxy {self._proxy_name}" if self._proxies else "a proxy on the way"
            raise UnreachableError(f"{proxy} wants a valid login (407); give it in THRESHER_PROXY")
        if exchange.address in addresses[1:]:  # Those before it failed, perhaps slowly.
            addresses[:] = sorted(addresses, key=lambda address: address != exchange.address)
        return response

    def _exchange(
        self, exchange: Exchange, request: requests.PreparedRequest, most_bytes: int, is_wanted: Callable[[str], bool]
    ) -> Response:
        seconds = self._settings.timeout
        timeouts = min(seconds, _CONNECT_SECONDS), seconds + 1
        with self._adapter.start(exchange, request, timeout=timeouts, proxies=self._proxies) as reply:
            raw = reply.raw
            head = Response(
                url=exchange.url,
                status=raw.status,
                reason=raw.reason or "",
                headers=tuple(raw.headers.items()),
                address=exchange.address,
            )
            self.credentials.receive(head)  # A renewed cookie counts even if the body then fails.
            body, truncated = _read_body(raw, most_bytes, is_wanted)
        return replace(head, body=body, truncated=truncated)

    def _failure(self, exchange: Exchange, error: BaseException) -> PageError | UnreachableError:
        if exchange.deadline.has_cut:
            outcome, detail = Outcome.TIMEOUT, f"no whole answer in {self._settings.timeout:g} s"
        else:
            outcome, detail = _root_cause(error)
            detail = mask_text(detail, self.credentials.secrets(exchange.url))[:200]  # It may quote the server.
        if exchange.is_sent:
            return PageError(outcome, detail)
        return UnreachableError(f"{detail}, through the proxy {self._proxy_name}" if self._proxies else detail)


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
    is_malformed = isinstance(error, _MALFORMED) and not isinstance(error, RemoteDisconnected)
    return Outcome.BAD_RESPONSE if is_malformed else Outcome.NETWORK_ERROR, f"{type(error).__name__}: {error}"
