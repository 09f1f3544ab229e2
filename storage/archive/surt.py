"""The SURT key that replay tools such as pywb look a URL up by. It must equal theirs, quirks included."""

import re
import string
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNESCAPED = string.punctuation.replace("#", "").replace("%", "")
_WWW = re.compile(r"^www\d*\.")
# ASP.NET's cookieless sessions, as in /(S(id))/page.aspx and /(id)/page.aspx.
_PATH_SESSIONS = (re.compile(r"\((?:[a-z]\([a-z0-9]{24}\))+\)"), re.compile(r"\([a-z0-9]{24}\)"))
# In this order, the last of each kind goes, with the & after it. It need not start a parameter's name.
_QUERY_SESSIONS = [
    re.compile(f"(?=({session}(?:&|$)))")
    for session in (
        *(f"{name}=[a-z0-9]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]+&cftoken=[^&]+",
    )
]


def surt_key(url: str) -> str:
    """The key of a resolved URL: http://www.a.org/X/?b&a gives org,a)/x?a&b."""
    parts = urlsplit(url)
    host = _WWW.sub("", (parts.hostname or "").strip("."))
    port = f":{parts.port}" if parts.port and parts.port != _DEFAULT_PORTS[parts.scheme] else ""
    query = _query(_escaped_once(parts.query))
    return f"{','.join(reversed(host.split('.')))}{port}){_path(_escaped_once(parts.path))}{'?' * bool(query)}{query}"


def _escaped_once(text: str) -> str:
    raw = text.encode()
    while (plainer := unquote_to_bytes(raw)) != raw:
        raw = plainer
    return quote_from_bytes(raw, _UNESCAPED).lower()


def _path(path: str) -> str:
    segments: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == ".." and segments:
            segments.pop()
        elif segment != ".":
            segments.append(segment)
    segments = [segment for segment in segments if segment]
    for session in _PATH_SESSIONS:
        for place in reversed(range(len(segments))):
            if session.fullmatch(segments[place]) and ".aspx" in "/".join(segments[place + 1 :]).partition("?")[0][1:]:
                del segments[place]
                break
    return "/" + "/".join(segments)


def _query(query: str) -> str:
    for session in _QUERY_SESSIONS:
        if found := list(session.finditer(query)):
            query = query[: found[-1].start()] + query[found[-1].end(1) :]
    return "&".join(sorted(query.split("&"), key=lambda parameter: parameter.split("=", 1)))
