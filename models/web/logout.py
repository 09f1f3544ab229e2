"""Recognise links that end a session."""

import re
from urllib.parse import unquote_plus

from thresher.models.web.urls import origin_of

# A whole name, once its separators are gone. The title of an article has other words too, and so does not match.
_LOGOUT = re.compile(
    r"(?:do|my|wp|force|single|global|user|member|customer|account|admin|auth|oauth2?|oidc|sso|saml2?|cas|session|ws?){0,2}"
    r"(?:(?:log|sign)(?:me)?(?:out|off)|(?:end|destroy|kill|close)session|session(?:end|destroy)"
    r"|abmelden|abmeldung|ausloggen|d[eé]connexion|(?:se)?d[eé]connecter|cerrarsesi[oó]n|uitloggen|wyloguj|loggaut)"
    r"(?:all|everywhere|user|now|confirm|action|handler|servlet|page|redirect|\d)?"
)
_SESSION_ACTION = re.compile(r"(?:^|/)sessions?/(?:destroy|end|delete)(?:[/.]|$)")
# A programmer's name for the action. A slug has hyphens, and more than one word before it.
_ENDPOINT = re.compile(r"/(?:(?:[a-z]+_)+|[a-z]+-)(?:log|sign)(?:out|off)(?:\.\w+|/)?$")
# What follows one of these in a path, or is its value in a query, is a subject to read about.
_SUBJECT = re.compile(r"q|s|query|search|terms?|keywords?|tags?|tagged|topics?|category|glossary|articles?|posts?")
_BETWEEN_NAMES = re.compile(r"[/.:;!=]")
_SEPARATOR = re.compile(r"[-_ ]")


def is_logout(url: str) -> bool:
    """Whether a URL names the end of a session, in its path or its query."""
    path, _, query = url.removeprefix(origin_of(url)).partition("?")
    parts = query.split("&")
    if path in {"/", "/index.php"}:  # There, Drupal's q is a path and no search.
        parts = [part.removeprefix("q=") for part in parts]
    return any(_names_logout(unquote_plus(part).lower()) for part in (path, *parts))


def _names_logout(text: str) -> bool:
    names = _BETWEEN_NAMES.split(_SEPARATOR.sub("", text))
    return bool(_SESSION_ACTION.search(text) or _ENDPOINT.search(text)) or any(
        _LOGOUT.fullmatch(name) and not _SUBJECT.fullmatch(before)
        for before, name in zip(["", *names], names, strict=False)
    )
