"""Find the day on which a page was published."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime

import turbohtml
from dateutil import parser as date_parser

_META_NAMES = (
    "article:published_time",
    "og:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "dcterms.created",
    "dc.date",
    "parsely-pub-date",
    "publishdate",
    "pubdate",
    "date",
)
_JSON_LD_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_URL_DATE = re.compile(r"/((?:19|20)\d\d)([/-]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])[/_-]\D")
_MARKED_TIME = "time[pubdate], [itemprop=datePublished], time.published, abbr.published, time.dt-published"
# Earlier dates are placeholders such as the Unix epoch; the web is younger.
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC).timestamp()


def parse_date(text: str) -> float | None:
    """Seconds since the epoch, or None unless the text gives a whole and believable date."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        try:
            # dateutil fills in missing parts from the default, so two defaults expose a partial date.
            moment, other = (
                date_parser.parse(text[:64], default=datetime(year, year % 10, year % 10, tzinfo=UTC), ignoretz=True)
                for year in (2001, 2002)
            )
        except (ValueError, ArithmeticError):
            return None
        if moment != other:
            return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds if _EARLIEST <= seconds <= time.time() + 86_400 else None


def date_in_url(url: str) -> float | None:
    """The day in a path such as /2004/07/12/title. A bare /2004/07/12/ is an archive, not a post."""
    match = _URL_DATE.search(url)
    return parse_date(f"{match[1]}-{match[3]}-{match[4]}") if match else None


def publication_date(tree: turbohtml.Document, meta: dict[str, str], url: str) -> float | None:
    """The page's own date, from the most reliable place that has one. Listings have none."""
    return next(filter(None, map(parse_date, _stated_dates(tree, meta))), None) or date_in_url(url)


def _stated_dates(tree: turbohtml.Document, meta: dict[str, str]) -> Iterator[str]:
    yield from (meta[name] for name in _META_NAMES if name in meta)
    nodes = tree.select('script[type="application/ld+json"], time, abbr.published, [itemprop=datePublished]')
    linked = [date for node in nodes if node.tag == "script" for date in _JSON_LD_DATE.findall(node.text)]
    if len({date[:10] for date in linked}) == 1:
        yield linked[0]
    if any(node.tag != "script" for node in nodes):
        times = tree.select(_MARKED_TIME) or tree.select("article time") or tree.select("time")
        asides = {node for node in tree.select(":is(aside, nav, .comment, .comments, #comments, .sidebar) time")}
        stated = [
            node.attr("datetime") or node.attr("content") or node.attr("title") or node.text
            for node in times
            if node not in asides
        ]
        # A post shows when it was published, and perhaps when it was updated. A listing shows many dates.
        if stated and len(set(stated)) <= 2 and (len(set(stated)) == 1 or len(tree.select("article")) <= 1):
            yield stated[0]
