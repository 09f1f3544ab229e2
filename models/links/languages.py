"""Steer toward the languages that a crawl keeps.

Each link gets two numbers from 0 to 1: how strongly it suggests a wanted language, and how strongly another. A URL
keeps the highest of each. Signs can mislead, so they lower a priority and never drop a link.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from thresher.models.arrays import Booleans, Floats, floats
from thresher.models.links.evidence import Evidence
from thresher.models.parsing.document import Link, Translation
from thresher.models.text.codes import language_code
from thresher.models.text.language_names import CODES_BY_OWN_NAME, COMMON_LANGUAGES, name_of
from thresher.models.web.urls import host_of

# Of a wanted language, weakest first: the linking page is in one; the link names one; and it does so from a page that
# is not, which makes it the way in.
_FROM_WANTED, _NAMES_WANTED, _WAY_IN = 0.95, 0.995, 1.0
# Of another language, as the share of its priority that a link loses.
_NAMES_OTHER = 0.99
_FROM_OTHER = 0.9  # Most links within a site keep its language.
_CODE_ALONE = 0.7  # /it/ may be the IT department.
_DOUBTFUL = 0.5
# The least priority of a way in. Its anchor says nothing of the topic, so the ranking would leave it for last.
_WAY_IN_PRIORITY = 0.5

_TAG = r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|han[st]|latn|cyrl|419)){0,2}"
_TAG_IN_URL = re.compile(
    rf"(?<=://){_TAG}(?=\.[^/.]+\.)"  # de.example.org
    rf"|(?<=[^/]/){_TAG}(?=[/?]|\.html?\b|$)"  # /de/
    rf"|(?<=[._]){_TAG}(?=\.(?:html?|php|pdf|md|txt|xml)(?:\?|$))"  # index.de.html
    rf"|(?<=\.html\.){_TAG}$"  # index.html.de
    rf"|[?&](?:lang|language|locale|lng|hl)={_TAG}(?=&|$)"
)
# Older codes, and the countries that sites put in a language's place.
_ALIASES = {"nb": "no", "iw": "he", "fil": "tl", "cn": "zh", "jp": "ja", "kr": "ko", "cz": "cs", "ua": "uk"}
# What stands around a language's name: a region in brackets, flags and punctuation, "in" and "version".
_AROUND_NAME = re.compile(
    r"(?<=\w)\s*[(\uff08].*|[\[\]()|:.»«›→\U0001f1e6-\U0001f1ff]|\b(?:read|in|auf|en|em|på)\s|\b(?:version|edition|translation)\b"
)
_LONGEST_NAME = 40


class _Address(NamedTuple):
    codes: frozenset[str]  # The languages that a URL seems to name.
    rest: str  # The URL without them, which its translations share.
    host: str


def wanted_alternates(translations: Iterable[Translation], wanted: Collection[str]) -> tuple[Link, ...]:
    """Links to those of a page's `link rel=alternate` that are in a wanted language."""
    return tuple(
        Link(one.url, navigation=True) for one in translations if one.is_alternate and language_code(one.tag) in wanted
    )


def language_signs(
    urls: Sequence[str],
    anchors: Sequence[str],
    translations: Iterable[Translation],
    *,
    page_url: str,
    page_language: str,
    wanted: frozenset[str],
) -> Floats:
    """The signs of a wanted language and of another, of shape (links, 2). `page_language` is empty if unknown."""
    page, targets = _address(page_url, wanted), [_address(url, wanted) for url in urls]
    translated = {address.rest for address in (page, *targets) if address.codes & wanted}
    is_other = bool(page_language) and page_language not in wanted
    names = _wanted_names(wanted, page_language)
    hreflangs: dict[str, str] = {}
    for one in translations:  # One URL may stand for several languages, and for x-default.
        if (code := language_code(one.tag)) and hreflangs.get(one.url) not in wanted:
            hreflangs[one.url] = code

    def signs(url: str, anchor: str, target: _Address) -> tuple[float, float]:
        stated = hreflangs.get(url) or _named_by(anchor, names)
        # A code that the page's own URL has too is judged by the page's text.
        codes = {stated} if stated else target.codes - page.codes
        if codes & wanted:
            return (_WAY_IN if is_other else _NAMES_WANTED), 0
        if codes:
            return 0, (_NAMES_OTHER if stated or is_other or target.rest in translated else _CODE_ALONE)
        return _signs_from_page(page, page_language, target, wanted)

    return floats(np.array(list(map(signs, urls, anchors, targets))).reshape(-1, 2))


def is_way_in(evidence: Evidence) -> Booleans:
    """Which URLs lead from another language into a wanted one."""
    return np.asarray(evidence["in_language"] == _WAY_IN)


def steer(priority: Floats, evidence: Evidence) -> Floats:
    """Priorities with the languages taken into account. Without --language there are no signs, and nothing changes."""
    floor, factor = _floor_and_factor(evidence)
    return floor + factor * priority


def unsteer(priority: Floats, evidence: Evidence) -> Floats:
    """The priorities from which `steer` gave these."""
    floor, factor = _floor_and_factor(evidence)
    return np.maximum((priority - floor) / factor, 0)


def _floor_and_factor(evidence: Evidence) -> tuple[Floats, Floats]:
    wanted, other = floats(evidence["in_language"]), floats(evidence["other_language"])
    floor = floats(_WAY_IN_PRIORITY * is_way_in(evidence))
    return floor, 1 - floor - other * (other > wanted)


def _signs_from_page(page: _Address, language: str, target: _Address, wanted: frozenset[str]) -> tuple[float, float]:
    """For a link that names no language but what its page's URL does."""
    is_local, names_wanted = target.host == page.host, bool(target.codes & wanted)
    if not language:
        return (_NAMES_WANTED, 0) if names_wanted else (0, _CODE_ALONE * bool(target.codes))
    if language in wanted:
        if target.codes:
            return _NAMES_WANTED, 0
        # Out of /de/ is into the site's first language.
        return (0, _DOUBTFUL) if is_local and page.codes & wanted else (_FROM_WANTED, 0)
    if names_wanted:  # The page may be one that was never translated.
        return 0, _DOUBTFUL
    return 0, (_NAMES_OTHER if target.codes else _FROM_OTHER if is_local else _DOUBTFUL)


@lru_cache(maxsize=20_000)
def _address(url: str, wanted: frozenset[str]) -> _Address:
    codes = set()

    def take(match: re.Match[str]) -> str:
        tag = match[match.lastindex or 0]
        if (code := tag if tag in wanted else _ALIASES.get(tag, tag)) not in COMMON_LANGUAGES and code not in wanted:
            return match[0]
        codes.add(code)
        return "*"

    rest = _TAG_IN_URL.sub(take, url.lower())
    return _Address(frozenset(codes), rest, host_of(url))


@lru_cache(maxsize=200)
def _wanted_names(wanted: frozenset[str], page_language: str) -> dict[str, str]:
    """Only for a wanted language do "German" and "DE" count. As signs of another, "French" and "IT" would often err."""
    return {
        name.casefold(): code
        for code in wanted
        for name in (code, *(name_of(code, written_in=writer) for writer in {"en", code, page_language or "en"}))
    }


def _named_by(anchor: str, wanted_names: Mapping[str, str]) -> str:
    if len(anchor) > _LONGEST_NAME:
        return ""
    name = _AROUND_NAME.sub("", anchor.lower()).strip()
    tag = re.fullmatch(r"([a-z]{2})[-_][a-z]{2}", name)
    return wanted_names.get(tag[1] if tag else name.casefold()) or CODES_BY_OWN_NAME.get(name, "")
