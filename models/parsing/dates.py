"""Read dates as machines and people write them. Month names and the order of day and month come from CLDR."""

import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property, lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

from thresher.models.text.codes import language_code
from thresher.models.text.language import detect_language
from thresher.models.web.urls import host_of

_URL_DATE = re.compile(r"/((?:19|20)\d\d)([/-]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])[/_-]\D")
# Earlier dates are placeholders such as the Unix epoch; the web is younger.
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC).timestamp()
# Tried after the page's own, since many pages declare no language, or their theme's. The Levant has its own months.
_COMMON_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "tr", "sv", "id", "ar-SY")
# Country domains that are sold to everyone.
_GENERIC_DOMAINS = frozenset({"ai", "cc", "co", "fm", "gg", "io", "ly", "me", "sh", "to", "tv"})
_EPOCH = re.compile(r"(1[0-9]{9})(?:[0-9]{3})?")  # Seconds or milliseconds.
# The year before the first of each Japanese era.
_ERAS = {"令和": 2018, "平成": 1988}
_NAME = r"[^\s\d.,/:|()-]{2,12}"
_DATE = re.compile(
    rf"""(?=\d)(?<!\d)(?<!\d[.:])(?:
      (?P<ymd>(\d{{4}}|(?<=令和|平成)\d\d?)\s?[-/.年년]\s?(\d\d?)\s?[-/.月월]\s?(\d\d?)(?:[日일](?!\d))?)  # 2021-02-03
    | (?P<numbers>(\d\d?)\u200f?(?P<mark>[-/.])\s?(\d\d?)\u200f?(?P=mark)(\s?\d{{4}}|\d\d))(?!\.\d)  # 2/3/21
    | (?P<dmy>(\d\d?)(?:st|nd|rd|th|er|\.?º)?+[-/.,\s]{{0,3}}(?:(?:de|of)\s)?  # 3 de febrero de 2021
        ({_NAME}|(?:tháng|thg)\s\d\d?|[ก-๛.]{{3,5}})[-/.,\s]{{1,3}}(?:(?:del?|năm|[คพ]\.ศ\.)\s)?(\d{{4}}|['’]\d\d))
    | (?P<dy>(\d\d?)(?:st|nd|rd|th)?(?:[.,]\s?|\s)  # Feb 3, 2021, with the month found later
        (?:\d\d:\d\d:\d\d\s(?:[A-Z]{{3,4}}\s)?)?(\d{{4}}|['’]\d\d))
    | (?P<ydn>(\d{{4}})\.\s?gada\s(\d\d?)\.\s?({_NAME}))  # 2021. gada 3. februāris
    | (?P<ynd>(\d{{4}})[-.\s]\s?(?:m\.\s)?({_NAME})[-.\s]\s?(\d\d?))(?![:\d]|\w*,?\s\d{{4}})  # 2021. február 3.
    )(?!\d)""",
    re.VERBOSE,
)
_NAME_BEFORE = re.compile(rf"({_NAME})[.,]?\s?$")
_CLOCK = re.compile(
    r"(?:T|\D{1,6}?)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s?(?:([AaPp])\.?[Mm]\b\.?)?\s?"
    r"(?:(?(3)|(?!-\d\d:))(?:GMT|UTC)?([-+]\d\d):?(\d\d)?(?![\d:])|([ECMP][SD]T|CES?T|JST)\b)?"
)
# The zones of RFC 5322, section 4.3, and others whose names mean one thing.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2, "JST": 9}


class WrittenDate(NamedTuple):
    """A date in a text."""

    start: int
    end: int
    seconds: float | None  # Since the epoch. None if it is unbelievable, or its day and month cannot be told apart.


@dataclass(frozen=True)
class Convention:
    """How a page writes dates."""

    language: str = ""  # A BCP 47 tag, as declared.
    country: str = ""  # Of its domain.
    text: str = field(default="", repr=False)  # Its language is detected only if a date needs it.

    @classmethod
    def of_page(cls, language: str, url: str, text: str = "") -> "Convention":
        """From a page's declared language, its address and its main text."""
        domain = host_of(url).rpartition(".")[2]
        is_country = len(domain) == 2 and domain.isalpha() and domain not in _GENERIC_DOMAINS
        country = domain.replace("uk", "gb").upper() if is_country else ""
        return cls(language[:20].strip().replace("_", "-"), country, text)

    def month(self, name: str) -> int:
        """The number of a month, or 0."""
        name = _folded(name)
        return next(filter(None, (_months(language).get(name) for language in self._languages())), 0)

    def is_weekday(self, name: str) -> bool:
        """Whether a word names a day of the week."""
        return any(_folded(name) in _weekdays(language) for language in self._languages())

    def is_day_first(self) -> bool | None:
        """Whether 03/02/2021 is in February, if anything tells."""
        tags = [self.language, f"und-{self.country}"]
        if self.country and self.language.lower() in {"en", "en-us"}:  # The default of themes everywhere.
            tags.insert(0, f"en-{self.country}")
        if not (locale := next(filter(None, map(_locale, (self._undeclared_language, *tags))), None)):
            return None
        pattern = locale.date_formats["short"].pattern
        return bool(pattern.find("d") < pattern.find("M"))

    def _languages(self) -> Iterator[str]:
        yield self.language
        yield self._undeclared_language
        yield from (f"und-{self.country}", *_COMMON_LANGUAGES)

    @cached_property
    def _undeclared_language(self) -> str:
        """The text's language, if the page declares another or none. English is written in either order."""
        detected = detect_language(self.text, self.language) if self.text else ""
        return "" if detected in {"en", language_code(self.language)} else detected


def parse_date(text: str, convention: Convention = Convention()) -> float | None:
    """Seconds since the epoch, or None unless the text gives a whole and believable date. The default zone is UTC."""
    text = " ".join(text[:100].split())
    if epoch := _EPOCH.fullmatch(text):
        return _believable(datetime.fromtimestamp(int(epoch[1]), UTC))
    try:
        return _believable(datetime.fromisoformat(text))
    except ValueError:
        return next((date.seconds for date in find_dates(text, convention)), None)


def date_in_url(url: str) -> float | None:
    """The day in a path such as /2004/07/12/title. A bare /2004/07/12/ is an archive, not a post."""
    match = _URL_DATE.search(url)
    return parse_date(f"{match[1]}-{match[3]}-{match[4]}") if match else None


def find_dates(text: str, convention: Convention) -> Iterator[WrittenDate]:
    """Each date that has a day, a month and a year, with the time that follows it."""
    position = 0
    while match := _DATE.search(text, position):
        start, position = match.span()
        year, month, day, is_clear = _numbers(match, convention)
        if match["dy"] and (name := _NAME_BEFORE.search(text, max(start - 14, 0), start)):
            start, month = name.start(), convention.month(name[1])
        elif len(year) <= 2 and match["ymd"]:
            start, year = start - 2, str(_ERAS[text[start - 2 : start]] + int(year))
        try:
            moment = datetime(_full_year(year), month, day, tzinfo=UTC)
        except ValueError:
            position = match.start() + 1
            continue
        if clock := _CLOCK.match(text, position):
            with suppress(ValueError):
                moment, position = _at_time(moment, clock), clock.end()
        yield WrittenDate(start, position, _believable(moment) if is_clear else None)


def _numbers(match: re.Match[str], convention: Convention) -> tuple[str, int, int, bool]:
    """The year, the month (0 for none) and the day, and whether the order of the last two is known."""
    parts = [part for part in match.groups() if part][1:]
    if match["ymd"]:
        return parts[0], int(parts[1]), int(parts[2]), True
    if match["dmy"]:
        return parts[2], convention.month(parts[1]), int(parts[0]), True
    if match["ynd"]:
        return parts[0], convention.month(parts[1]), int(parts[2]), True
    if match["ydn"]:
        return parts[0], convention.month(parts[2]), int(parts[1]), True
    if match["dy"]:
        return parts[1], 0, int(parts[0]), True
    first, mark, second, year = int(parts[0]), parts[1], int(parts[2]), parts[3]
    if mark == "." and len(match[0]) < len("03.02.21"):  # A version, such as 3.2.21.
        return year, 0, 0, True
    is_day_first = first > 12 or first == second or (second <= 12 and (mark == "." or convention.is_day_first()))
    month, day = (second, first) if is_day_first else (first, second)
    return year, month, day, is_day_first is not None


def _full_year(digits: str) -> int:
    year = int(digits.lstrip("'’"))
    if year < 100:
        return year + (1900 if year >= 90 else 2000)
    return year - 543 if year > 2500 else year  # Thailand counts from the Buddhist era.


def _at_time(day: datetime, clock: re.Match[str]) -> datetime:
    hour, minute, second, half, hours_east, minutes_east, zone = clock.groups("")
    offset = timedelta(hours=_ZONES.get(zone, 0))
    if hours_east:
        offset = timedelta(hours=int(hours_east), minutes=int(hours_east[0] + (minutes_east or "0")))
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    return day.replace(hour=hours, minute=int(minute), second=int(second or 0), tzinfo=timezone(offset))


def _believable(moment: datetime) -> float | None:
    is_day = not (moment.hour or moment.minute or moment.second)  # Midnight stands for a day with no time, in any zone.
    seconds = moment.replace(tzinfo=UTC if is_day else moment.tzinfo or UTC).timestamp()
    return seconds if _EARLIEST <= seconds <= time.time() + 86_400 else None


@lru_cache(maxsize=256)
def _locale(tag: str) -> Locale | None:
    for name in (tag, tag.partition("-")[0]):
        if name not in {"und", "und-"}:
            with suppress(ValueError, UnknownLocaleError):
                return Locale.parse(name, sep="-")
    return None


@lru_cache(maxsize=256)
def _months(tag: str) -> dict[str, int]:
    """Each name of a month, in each grammatical form, and its abbreviations that fit no other month."""
    if not (locale := _locale(tag)):
        return {}
    names = {
        _folded(name): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    }
    short = {(name[:length], number) for name, number in names.items() for length in (3, 4)}
    starts = [start for start, _ in short]
    return {start: number for start, number in short if starts.count(start) == 1} | names


@lru_cache(maxsize=256)
def _weekdays(tag: str) -> frozenset[str]:
    if not (locale := _locale(tag)):
        return frozenset()
    names = (name for width in ("wide", "abbreviated") for name in locale.days["format"][width].values())
    return frozenset(_folded(name.split()[0]) for name in names)


def _folded(name: str) -> str:
    """A name without "of" in Catalan, "in" in Hebrew, or the dot under a Hindi letter that many leave out."""
    name = unicodedata.normalize("NFC", name).casefold().rstrip(".")
    return name.removeprefix("de ").removeprefix("ב").replace("\N{DEVANAGARI SIGN NUKTA}", "")
