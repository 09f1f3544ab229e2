"""Tell the secrets in headers and cookies from their harmless values, which pages may well contain."""

import base64
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

from thresher.models.web.cookies import split_pairs

# Headers that state a preference. Any other that a user sets may be a login.
_PREFERENCE = re.compile(
    r"accept(?:-.*)?|user-agent|from|referer|origin|host|dnt|cache-control|pragma|connection|content-type|sec-.*",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    r"sess|sid(?![a-z])|token|auth(?!or(?!i))|key(?![a-z])|secret|passw|log(?:in|ged)|jwt|remember|[cx]srf|credential",
    re.IGNORECASE,
)
# A UUID, or a run of letters and digits that no word, date or slug has.
_RANDOM = re.compile(
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}|[0-9]{16}|(?<![^\W_])(?=[^\W_]{12})[^\W_]*?(?:[0-9][A-Za-z]|[a-z][A-Z]{2})"
)
_ADDRESS = re.compile(r"https?(?::|%3A)|(?:/|%2F)[a-z0-9/._-]*(?:$|[?%])")
_WORD = re.compile(r"[A-Z]?[a-z]{1,15}")
# Anything shorter turns up in pages by chance.
_SHORTEST = 8
# A user's own value of this length is no preference, whatever it looks like.
_LONG = 16


def is_credential(header: str) -> bool:
    """Whether a request header, by its name, may identify the user."""
    return not _PREFERENCE.fullmatch(header)


def configured_secrets(header: str, value: str) -> Iterator[str]:
    """The texts that would give away a header that the user set."""
    if header.lower() == "cookie":
        for name, text in split_pairs(value):
            if _is_own_secret(name, text):
                yield text.strip('"')
            elif _SECRET_NAME.search(name) and len(f"{name}={text}") >= _SHORTEST and len(text) >= _SHORTEST / 2:
                yield f"{name}={text}"  # Too short to be looked for alone.
    elif is_credential(header) and _is_own_secret(header, value):
        yield value
        scheme, _, token = value.partition(" ")
        if len(token) >= _SHORTEST:
            yield token
        if scheme.lower() == "basic":
            with suppress(ValueError):
                yield from _login_secrets(base64.b64decode(token).decode("latin-1"))


def proxy_secrets(url: str) -> Iterator[str]:
    """The texts that would give away the login in a proxy's URL."""
    parts = urlsplit(url)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        yield from configured_secrets(
            "Authorization", f"Basic {base64.b64encode(login.encode('latin-1', 'replace')).decode()}"
        )


def is_issued_secret(name: str, value: str, *, url: str, renews_secret: bool) -> bool:
    """Whether a value that a server gave to a logged-in user is a secret, and not, say, the last page seen."""
    if len(value) < _SHORTEST or _ADDRESS.match(value):
        return False
    if renews_secret or (_SECRET_NAME.search(name) and not _WORD.fullmatch(value)):
        return True
    return bool(_RANDOM.search(value)) and value not in url


def spellings(secret: str) -> set[bytes]:
    """A secret as it would stand in text, a URL, HTML or JSON."""
    forms = set()
    for text in {secret, unquote(secret, "latin-1")}:
        in_json, in_url = json.dumps(text)[1:-1], quote(text, safe="", encoding="latin-1")
        forms |= {text, in_json, in_json.replace("/", "\\/"), html.escape(text), in_url, in_url.replace("%2F", "/")}
        forms.add(re.sub("%..", lambda escape: escape[0].lower(), in_url))
    return {form.encode("latin-1") for form in forms if len(form) >= _SHORTEST}


def _is_own_secret(name: str, value: str) -> bool:
    if len(value) < _SHORTEST:
        return False
    is_mixed = bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value))
    return bool(_SECRET_NAME.search(name)) or ((is_mixed or len(value) >= _LONG) and not _ADDRESS.match(value))


def _login_secrets(login: str) -> list[str]:
    user, _, password = login.partition(":")
    # An API key is often sent as the user's name.
    return [text for text in (login, password, user if _RANDOM.search(user) else "") if len(text) >= _SHORTEST]
