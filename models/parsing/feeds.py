"""Parse RSS, RDF and Atom feeds."""

import calendar
import io
import time
from dataclasses import replace
from typing import Any

import feedparser
from selectolax.lexbor import LexborHTMLParser

from thresher.models import limits
from thresher.models.parsing.document import Document, Kind, Link
from thresher.models.web.urls import resolve

# An entry's opening says what it is about.
_SUMMARY_CHARACTERS = 300


def parse_feed(body: bytes, url: str, content_type: str) -> Document:
    """A feed's entries as links. A feed that is not well formed still gives those that can be read."""
    # A stream, because feedparser takes bytes for a file name and a string for a URL.
    feed = feedparser.parse(
        io.BytesIO(body),
        response_headers={"content-location": url, "content-type": content_type},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    links = [link for entry in feed.entries[: limits.LINKS_PER_PAGE] if (link := _entry_link(entry, url))]
    document = Document(kind=Kind.FEED, title=_plain(feed.feed.get("title", "")), links=tuple(links))
    return replace(document, home=resolve(home, url)) if (home := feed.feed.get("link")) else document


def _entry_link(entry: Any, base: str) -> Link | None:
    address = entry.get("feedburner_origlink") or entry.get("link")
    if not address or not (url := resolve(address, base)):
        return None
    moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    published = calendar.timegm(moment) if moment and moment.tm_year >= 1990 else None
    summary = _plain(entry.get("summary", ""))[:_SUMMARY_CHARACTERS]
    is_believable = published is not None and published < time.time() + 86_400
    return Link(url, _plain(entry.get("title", ""))[:120], summary, published=published if is_believable else None)


def _plain(markup: str) -> str:
    return " ".join(LexborHTMLParser(markup[:10_000]).text(separator=" ").split())
