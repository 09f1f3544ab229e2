"""What a run sends to identify itself: the user's headers, and the cookies that sites set. It lives in memory only."""

import threading
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from thresher.models import limits
from thresher.models.fetching import Response
from thresher.models.web.cookies import CookieJar, split_pairs
from thresher.models.web.masking import MASKED, carries_credential
from thresher.models.web.secrets import configured_secrets, is_credential, is_issued_secret, proxy_secrets, spellings
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, origin_of

# A full jar, and as many values again that it has replaced, which a cached page may still hold.
_ISSUED_SECRETS = 2 * limits.COOKIES


class _Login:
    """An origin that gets the user's credentials. The cookies that it sets are as secret, so go to it alone."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        cookie = "; ".join(value for name, value in headers.items() if name.lower() == "cookie")
        self._own = [secret for pair in headers.items() for secret in configured_secrets(*pair)]
        self.cookies = [(split_pairs(part)[0], part.strip()) for part in cookie.split(";") if part.strip()]
        self.jar = CookieJar(valued={name for (name, _), _ in self.cookies})
        self._secret_names = {name for (name, _), part in self.cookies if any(configured_secrets("Cookie", part))}
        self.issued: dict[str, set[bytes]] = {}

    def secret_of_length(self, length: int) -> str | None:
        """The secret that a URL would spell in this many characters: the latest issued, or the only one configured."""

        def fitting(secrets: Iterable[str]) -> list[str]:
            return [form for one in secrets for form in {quote(one, safe=""), one} if len(form) == length]

        issued, own = fitting(value.strip('"') for value in self.issued), fitting(self._own)
        return issued[-1] if issued else own[0] if len(own) == 1 else None

    def learn(self, pairs: Iterable[tuple[str, str]], url: str) -> None:
        """Remember those of the values from a URL that are secrets, as the most recent."""
        for name, value in pairs:
            if is_issued_secret(name, value, url=url, renews_secret=name in self._secret_names):
                self.issued[value] = self.issued.pop(value, set()) or spellings(value.strip('"'))
        for value in list(self.issued)[:-_ISSUED_SECRETS]:
            del self.issued[value]


class Credentials:
    """Serves any number of threads."""

    def __init__(self, headers: Mapping[str, Mapping[str, str]], proxy: str = "") -> None:
        self._headers = {
            origin: {name: value for name, value in named.items() if name.lower() != "cookie"}
            for origin, named in headers.items()
        }
        self._logins = {origin: _Login(named) for origin, named in headers.items() if any(map(is_credential, named))}
        self._logins_by_site: dict[str, list[_Login]] = {}
        for origin, login in self._logins.items():
            self._logins_by_site.setdefault(_site_of(f"{origin}/"), []).append(login)
        own = [secret for named in headers.values() for pair in named.items() for secret in configured_secrets(*pair)]
        self._configured = frozenset(form for secret in (*own, *proxy_secrets(proxy)) for form in spellings(secret))
        self._jars: dict[str, CookieJar] = {}  # By site, the least recently used first.
        self._lock = threading.Lock()

    def is_logged_in(self, url: str) -> bool:
        """Whether a request for the URL carries credentials of the user's."""
        return origin_of(url) in self._logins

    def headers(self, url: str) -> dict[str, str]:
        """The headers to add to a request. A cookie that the origin has renewed replaces the configured one."""
        origin, site = origin_of(url), _site_of(url)
        with self._lock:
            cookies = []
            if jar := self._jars.pop(site, None):
                self._jars[site] = jar
                cookies = [(name, f"{name}={value}") for name, value in jar.pairs(url)]
            if login := self._logins.get(origin):
                cookies = _overlaid(cookies, [(name, part) for (name, _), part in login.cookies])
                cookies = _overlaid(cookies, [(name, f"{name}={value}") for name, value in login.jar.pairs(url)])
        extra = self._headers.get(origin, {})
        return extra | {"Cookie": "; ".join(part for _, part in cookies)} if cookies else extra

    def unmasked(self, url: str) -> str:
        """A URL as it is sent. A link that carried one of its own origin's secrets was stored without it."""
        if not (login := self._logins.get(origin := origin_of(url))):
            return url
        with self._lock:
            return origin + MASKED.sub(lambda run: login.secret_of_length(len(run[0])) or run[0], url[len(origin) :])

    def receive(self, response: Response) -> None:
        """Take in the cookies and tokens of a response."""
        url, login = response.url, self._logins.get(origin_of(response.url))
        set_cookies = [value for name, value in response.headers if name.lower() == "set-cookie"][-limits.COOKIES :]
        if not login and not set_cookies:
            return
        with self._lock:
            jar = login.jar if login else self._jars.setdefault(_site_of(url), CookieJar())
            for header in set_cookies:
                jar.store(header, url)
            if len(self._jars) > limits.COOKIE_JARS:
                del self._jars[next(iter(self._jars))]
            if login:
                tokens = [
                    (name, value.rpartition(" ")[2])
                    for name, value in response.headers
                    if carries_credential(name) and "cookie" not in name.lower()
                ]
                in_use = [pair for pair in jar.pairs(url) if pair[1] in login.issued]
                pairs = [*tokens, *in_use, *(split_pairs(header)[0] for header in set_cookies)]
                login.learn((pair for pair in pairs if len(pair[1]) <= limits.COOKIE_JAR_BYTES), url)

    def secrets(self, url: str) -> frozenset[bytes]:
        """What must not be stored of an answer from this URL, in each spelling."""
        if not (logins := self._logins_by_site.get(_site_of(url))):
            return self._configured
        with self._lock:
            return self._configured.union(*(forms for login in logins for forms in login.issued.values()))


def _site_of(url: str) -> str:
    return site_of_host(host_of(url))


def _overlaid(cookies: list[tuple[str, str]], winners: list[tuple[str, str]]) -> list[tuple[str, str]]:
    names = {name for name, _ in winners}
    return [cookie for cookie in cookies if cookie[0] not in names] + winners
