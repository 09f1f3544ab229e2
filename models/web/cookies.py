"""A bounded cookie jar (RFC 6265 section 5). http.cookiejar has no bound, and no order by which to evict."""

import math
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from thresher.models import limits
from thresher.models.web.urls import host_of, path_of

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Cookie:
    name: str
    value: str
    domain: str
    path: str
    is_host_only: bool
    is_secure: bool
    expires_at: float

    @property
    def size(self) -> int:
        return len(self.name) + len(self.value) + len(self.path)

    def goes_to(self, url: str) -> bool:
        host, path = host_of(url), path_of(url)
        return (
            (host == self.domain or (not self.is_host_only and host.endswith(f".{self.domain}")))
            and (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
            and (not self.is_secure or url.startswith("https"))
            and self.expires_at > time.time()
        )


class CookieJar:
    """The cookies of one site. When it is full the oldest go, and those with a name in `valued` go last."""

    def __init__(self, valued: Collection[str] = ()) -> None:
        self._valued = valued
        self._cookies: dict[tuple[str, str, str], _Cookie] = {}

    def store(self, header: str, url: str) -> None:
        """Obey a Set-Cookie header that came from a URL."""
        if not (cookie := _parse(header, url)):
            return
        cookies, key = self._cookies, (cookie.name, cookie.domain, cookie.path)
        cookies.pop(key, None)
        if cookie.expires_at > time.time():
            cookies[key] = cookie
        while len(cookies) > limits.COOKIES or sum(kept.size for kept in cookies.values()) > limits.COOKIE_JAR_BYTES:
            del cookies[min(cookies, key=lambda key: key[0] in self._valued)]

    def pairs(self, url: str) -> list[tuple[str, str]]:
        """The names and values to send to a URL, those with longer paths first."""
        matching = [cookie for cookie in self._cookies.values() if cookie.goes_to(url)]
        return [(cookie.name, cookie.value) for cookie in sorted(matching, key=lambda cookie: -len(cookie.path))]


def split_pairs(header: str) -> list[tuple[str, str]]:
    """The cookies of a Cookie header, or the cookie and attributes of a Set-Cookie header."""
    parts = (part.partition("=") for part in header.split(";"))
    return [(name.strip(" \t"), value.strip(" \t")) for name, _, value in parts]


def _parse(header: str, url: str) -> _Cookie | None:
    if len(header) > limits.COOKIE_JAR_BYTES or "=" not in header.partition(";")[0] or _CONTROL.search(header):
        return None
    (name, value), *rest = split_pairs(header)
    attributes = {key.lower(): text for key, text in rest}
    host, domain, path = host_of(url), attributes.get("domain", "").lower().lstrip("."), attributes.get("path", "")
    if not name or (domain and not f".{host}".endswith(f".{domain}")):
        return None
    return _Cookie(
        name=name,
        value=value,
        domain=domain or host,
        path=path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/",
        is_host_only=not domain,
        is_secure="secure" in attributes,
        expires_at=_expiry(attributes),
    )


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch(r"-?[0-9]+", attributes.get("max-age", "")):
        return time.time() + float(attributes["max-age"])
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(attributes.get("expires", "")):
            return mktime_tz(date)
    return math.inf
