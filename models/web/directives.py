"""What a single page asks of crawlers, in robots meta tags and X-Robots-Tag headers."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC

from dateutil import parser as date_parser

from thresher.models.web.robots import ROBOT_NAME

# A date may hold commas, after its weekday or before its year. Any other name before a colon is a crawler's.
_PART = re.compile(
    r"unavailable_after\s*:\s*(?P<date>(?:[a-z]+,(?=\s*(?:\d|[a-z]+ \d)))?[^,;]*(?:,\s*\d{4}[^,;]*)?)"
    r"|max-[\w-]+\s*:\s*[\w-]*"
    r"|(?P<word>[\w*-]+)(?P<is_name>\s*:)?",
    re.IGNORECASE,
)
_LONGEST_DATE = 64


@dataclass(frozen=True, slots=True)
class Directives:
    """Those that bind this crawler."""

    noindex: bool = False
    nofollow: bool = False
    expires_at: float | None = None  # From `unavailable_after`.


def read_directives(values: Iterable[str]) -> Directives:
    """The strictest of some tags or headers. In each, a crawler's name holds for what follows it, up to the next."""
    words, dates = set(), []
    for value in values:
        is_for_us = True
        for part in _PART.finditer(value):
            if part["is_name"]:
                is_for_us = part["word"].lower() in {ROBOT_NAME, "*"}
            elif is_for_us and part["word"]:
                words.add(part["word"].lower())
            elif is_for_us and part["date"]:
                with suppress(ValueError, ArithmeticError):  # A zone given by name counts as UTC.
                    moment = date_parser.parse(part["date"][:_LONGEST_DATE], tzinfos=lambda _, offset: offset or 0)
                    dates.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return Directives(bool(words & {"noindex", "none"}), bool(words & {"nofollow", "none"}), min(dates, default=None))
