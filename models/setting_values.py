"""Read and check the values of settings, as people type them."""

import ipaddress
import json
import re
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from thresher.models.text.codes import language_code
from thresher.models.web.urls import origin_of, typed_url

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_DURATION_PART = re.compile(
    r"(\d+(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?|rs?)?|(d)(?:ays?)?|(w)|$)\s*"
)
# A long paragraph. Whole documents belong in --example.
_LONGEST_TOPIC = 5_000


def as_list(value: Any) -> Any:
    """Accept one value where several may stand, and a JSON list in a variable."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith(('["', "[]")) else [value]


def words(value: str) -> str:
    """A topic or an exclusion."""
    if not any(character.isalpha() for character in value):
        raise ValueError("it is empty; give a few words that say what the pages are about")
    if len(value) > _LONGEST_TOPIC:
        raise ValueError(f"it is longer than {_LONGEST_TOPIC:,} characters; give a long text with --example")
    return " ".join(value.split())


def web_address(value: str) -> str:
    """A seed."""
    if re.match(r"\w+://[^/]*@", value):
        raise ValueError("a URL may not hold a password; send it with the headers setting")
    if not (url := typed_url(value)):
        raise ValueError(f"{value!r} is not a web address")
    return url


def example(value: str) -> str:
    """An example page: a URL, or a file in the crawl's folder."""
    if "://" in value:
        return web_address(value)
    if value.startswith("/") or ".." in value.split("/"):
        raise ValueError(f"{value!r} must be a URL or a file inside the crawl's folder")
    return value


def url_pattern(value: str) -> str:
    """A pattern for --include or --skip."""
    if not value.strip():
        raise ValueError("an empty pattern would match every URL")
    if re.search(r"^\^|\\|\.\*.+\$$|\(.*\|.*\)", value):
        raise ValueError(f"{value!r} looks like a regular expression; a pattern is plain text, with * for anything")
    return value.strip()


def duration(value: Any) -> Any:
    """Seconds, from text such as 90, 20m or 1h30m."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f"{value!r} is not a duration such as 90s, 20m or 1h30m")
    return sum(float(number) * _UNIT_SECONDS["".join(unit)] for number, *unit in _DURATION_PART.findall(text))


def language(value: str) -> str:
    """A language code, as pages are labelled with it. A region is dropped."""
    if not (re.fullmatch(r"[a-z]{2,3}(?:[-_]\w+)*", value.strip().lower()) and (code := language_code(value))):
        raise ValueError(f"{value!r} is not a language code such as en or zh")
    return code


def contact(value: str) -> str:
    """An address that is safe inside a header."""
    if not re.fullmatch(r"[!-'*-~]{3,200}", value) or not ("@" in value or "." in value):
        raise ValueError("give an email address or a URL, in ASCII and without spaces or brackets")
    return value


def network(value: str) -> str:
    """An address range."""
    return str(ipaddress.ip_network(value.strip(), strict=False))


def timezone(value: str) -> str:
    """An IANA time zone."""
    try:
        return ZoneInfo(value).key
    except (KeyError, OSError, ValueError):
        raise ValueError(f"{value!r} is not a time zone such as Europe/Paris") from None


def s3_url(value: str) -> str:
    """A bucket and an optional prefix."""
    if not re.fullmatch(r"s3://[\w.-]{3,63}(/\S*)?", value):
        raise ValueError(f"{value!r} is not of the form s3://BUCKET/PREFIX")
    return value.rstrip("/")


def database_url(value: SecretStr) -> SecretStr:
    """The address of a PostgreSQL database."""
    if not re.match(r"postgres(ql)?(\+psycopg)?://", value.get_secret_value()):
        raise ValueError("give it as postgresql://USER@HOST/DATABASE")
    return value


def proxy_url(value: SecretStr) -> SecretStr:
    """The address of an HTTP proxy."""
    parts = urlsplit(value.get_secret_value())
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise ValueError("give it as http://HOST:PORT")
    return value


def headers(value: Any) -> Any:
    """Extra headers by origin. No message repeats a value, since values are secrets."""
    by_origin = json.loads(value) if isinstance(value, str) else value
    if not isinstance(by_origin, dict) or not all(isinstance(named, dict) for named in by_origin.values()):
        raise ValueError('name the origin that gets them, as in {"https://example.org": {"Cookie": "a=b"}}')
    for name, text in (pair for named in by_origin.values() for pair in named.items()):
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or (isinstance(text, str) and not re.fullmatch("[ -~]*", text)):
            raise ValueError(f"the header {name!r} has characters that HTTP does not allow")
    return {origin_of(web_address(origin)): named for origin, named in by_origin.items()}


def without_password(url: str) -> str:
    """A database or proxy URL that is safe to save or show."""
    url = re.sub(r"^([\w+]+://[^:/@]*):.*@", r"\1@", url)
    return re.sub(r"(?<=[?&])password=[^&]*&?", "", url).rstrip("?&")
