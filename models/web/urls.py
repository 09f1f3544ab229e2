"""Resolve links as a browser does, and decide when two URLs are one page."""

import re
import string
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

import ada_url

from thresher.models.hashing import hash63

_USERINFO = re.compile(r"^(https?://)[^/]*@")
_HOST = re.compile(r"\[[0-9a-f:]+\]|(?=.{1,254}$)(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_BARE_ADDRESS = re.compile(
    r"(?:(?P<local>localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\])|(?:[\w-]+\.)+[^\W\d][\w-]+\.?|[\w-]+(?=:\d))"
    r"(?P<port>:\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
# Parameters that name the visitor or the campaign, never the page. Short names such as "sid" also
# mean "story id", so they go only with a value that looks like a random token.
_VISITOR_PARAMETER = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|_ga|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken)=.*"
    r"|(?:sid|sess|sessid|session|session_?id|oscsid|zenid)=(?=.*[a-z])(?=.*\d)(?:[a-z\d]{16,}|[a-f\d-]{36})",
    re.IGNORECASE,
)


def resolve(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The absolute http(s) URL to request, with no fragment or credentials, or None if there is none.

    The path is sent in UTF-8 and the query in the page's `encoding`, as the WHATWG URL standard says.
    """
    href = "".join(href.partition("#")[:2])  # The mark stays for now, since spaces before it count.
    if "?" in href and not href.isascii() and not encoding.startswith("utf"):
        path, _, query = href.removesuffix("#").partition("?")
        encoded = query.encode(encoding, "xmlcharrefreplace")
        encoded = re.sub(rb"&#(\d+);", rb"%26%23\1%3B", encoded)
        href = f"{path}?{quote(encoded, safe=string.punctuation.replace('#', ''))}"
    try:
        url = ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    url = url.removesuffix("#")
    if "@" in url:
        url = _USERINFO.sub(r"\1", url)
    return url if _has_valid_host(url[: url.index("/", 8) + 1]) else None


def file_url(text: str) -> str | None:
    """The resolved form of an imported file's URL. It has a host, as every other has (RFC 8089 section 2)."""
    with suppress(ValueError):
        if (url := ada_url.URL(text)).protocol == "file:" and not url.host:
            return f"file://localhost{url.pathname}"
    return None


def is_file(url: str) -> bool:
    """Whether a resolved URL is that of an imported file."""
    return url.startswith("file:")


def resolve_location(header: str, base: str) -> str | None:
    """The target of a redirect. The header's bytes are kept, whatever their encoding."""
    return resolve(quote(header.strip(), safe=string.punctuation, encoding="latin-1"), base) if header.strip() else None


def typed_url(text: str) -> str | None:
    """The URL that a person means by text such as example.org or localhost:8080/docs, if any."""
    text = text.strip().strip("<>\"'“”‘’")
    if match := re.match(r"(?:feed:)?(https?://)|feed://", text, re.IGNORECASE):
        return resolve((match[1] or "http://") + text[match.end() :])
    if not (match := _BARE_ADDRESS.match(text)):
        return None
    # Servers on a port of their own, or with no public name, seldom have a certificate.
    return resolve(("http://" if match["local"] or match["port"] not in {None, ":443"} else "https://") + text)


def origin_of(url: str) -> str:
    """Scheme, host and port of a resolved URL: the reach of one robots.txt."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """The host of a resolved URL, without its port: the unit of politeness."""
    authority = url.split("/", 3)[2]
    host = authority[: authority.index("]") + 1] if authority[0] == "[" else authority.partition(":")[0]
    return host.removesuffix(".")


def port_of(url: str) -> int:
    """The port that a resolved URL connects to."""
    port = origin_of(url).rpartition(":")[2]
    return int(port) if port.isdigit() else 443 if url.startswith("https") else 80


def path_of(url: str) -> str:
    """The path of a resolved URL, without its query."""
    return url[url.index("/", 8) :].partition("?")[0]


def is_home_page(url: str) -> bool:
    """Whether a resolved URL is the root of its host."""
    return len(url) == len(origin_of(url)) + 1


def url_key(url: str) -> str:
    """The form under which a resolved URL is compared with others. It is never requested."""
    if "%" in url:
        url = _ESCAPE.sub(_normalise_escape, _STRAY_PERCENT.sub("%25", url))
    address, _, query = url.partition("?")
    if ";" in address:
        address = _PATH_SESSION.sub("", address)
    if not query:
        return address
    pairs = dict.fromkeys(pair for pair in query.split("&") if pair and not _VISITOR_PARAMETER.fullmatch(pair))
    return f"{address}?{'&'.join(pairs)}" if pairs else address


def url_id(url: str) -> int:
    """The identity of a resolved URL in the database."""
    return hash63(url_key(url))


@lru_cache(maxsize=4_096)
def _has_valid_host(root: str) -> bool:
    return bool(_HOST.fullmatch(host_of(root)))


def _normalise_escape(escape: re.Match[str]) -> str:
    # RFC 3986 section 6.2.2.
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()
