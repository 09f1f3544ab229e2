"""Parse RSS, RDF, Atom and JSON feeds."""

import io
import json
import re
import time
from collections.abc import Iterable
from typing import Any

import feedparser
import turbohtml

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome
from thresher.models.parsing.dates import parse_date
from thresher.models.parsing.document import Document, Kind, Link
from thresher.models.web.urls import resolve

# An entry's opening says what it is about.
_SUMMARY_CHARACTERS = 300
# Room for any headline, since a page that has none takes its entry's.
_TITLE_CHARACTERS = 300
_COMMENT = re.compile(r"#[\w-]{0,20}comment|[?&]showComment=", re.IGNORECASE)


def parse_feed(body: bytes, url: str, content_type: str) -> Document:
    """An XML feed's entries as links. A feed that is not well formed still gives those that can be read."""
    # A stream, because feedparser takes bytes for a file name and a string for a URL. It is not told the feed's URL,
    # against which it would resolve any opaque guid.
    feed = feedparser.parse(
        io.BytesIO(body),
        response_headers={"content-type": content_type},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    # feedparser files dc:date, the only date of an RDF item, under the name of Atom's date of the last change.
    has_dc_dates = not feed.get("version", "").startswith("atom") and "dc" in feed.get("namespaces", ())
    links = (_entry_link(entry, url, has_dc_dates=has_dc_dates) for entry in feed.entries[: limits.LINKS_PER_PAGE])
    older = next((link.get("href", "") for link in feed.feed.get("links", ()) if link.get("rel") == "next"), "")
    return _feed(url, _title(feed.feed), links, home=feed.feed.get("link", ""), older=older)


def parse_json_feed(body: bytes, url: str) -> Document:
    """The items of a JSON Feed, of version 1 or 1.1, as links. A field of the wrong type counts as missing."""
    try:
        feed = json.loads(body.decode(json.detect_encoding(body), "replace"), strict=False)
    except (ValueError, RecursionError):
        raise PageError(Outcome.UNREADABLE, "the body is not valid JSON") from None
    if "jsonfeed.org/version/" not in _string(feed, "version") or not isinstance(feed.get("items"), list):
        raise PageError(Outcome.UNSUPPORTED_TYPE, "JSON that is not a JSON Feed")
    links = (_item_link(item, url) for item in feed["items"][: limits.LINKS_PER_PAGE])
    return _feed(
        url, _string(feed, "title"), links, home=_string(feed, "home_page_url"), older=_string(feed, "next_url")
    )


def _feed(url: str, title: str, entries: Iterable[Link | None], *, home: str, older: str) -> Document:
    links = list(filter(None, entries))
    if links and older and (target := resolve(older, url)) and target != url:
        links.append(Link(target, navigation=True, kind=Kind.FEED))
    title = _one_line(title, _TITLE_CHARACTERS)
    return Document(kind=Kind.FEED, title=title, links=tuple(links), home=resolve(home, url) if home else None)


def _entry_link(entry: Any, base: str, *, has_dc_dates: bool) -> Link | None:
    # feedparser gives the guid for a missing link, whatever it looks like.
    stated = entry.get("link") if entry.get("link") != entry.get("id") or not entry.get("guidislink") else None
    address = entry.get("feedburner_origlink") or stated or _as_address(entry.get("id", ""))
    moment = entry.get("published_parsed") or (has_dc_dates and dict.get(entry, "updated_parsed"))
    published = parse_date(time.strftime("%Y-%m-%dT%H:%M:%S", moment)) if moment else None
    return _link(address, base, _title(entry), _plain(entry.get("summary", "")), published)


def _item_link(item: object, base: str) -> Link | None:
    address = _string(item, "url") or _as_address(_string(item, "id")) or _string(item, "external_url")
    summary = _string(item, "summary") or _string(item, "content_text") or _plain(_string(item, "content_html"))
    date = _string(item, "date_published")
    return _link(address, base, _string(item, "title"), summary, parse_date(date) if date else None)


def _link(address: str, base: str, title: str, summary: str, published: float | None) -> Link | None:
    if not address or not (url := resolve(address, base)):
        return None
    if _COMMENT.search(address):  # "Comment on Eggs by Ada" is not the title of the post.
        title, summary = "", f"{title} {summary}"
    title, summary = _one_line(title, _TITLE_CHARACTERS), _one_line(summary, _SUMMARY_CHARACTERS)
    return Link(url, title, summary, published=published, is_entry=True)


def _as_address(identifier: str) -> str:
    """An entry's id, if it is written like an address. Most that say they are no permalink still lead to the post."""
    return identifier if identifier.startswith(("http://", "https://", "/")) else ""


def _string(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    # JSON can spell half of a surrogate pair, which nothing can store.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _title(element: Any) -> str:
    title: str = element.get("title", "")
    is_text = element.get("title_detail", {}).get("type") == "text/plain"
    return title if is_text and "&" not in title else _plain(title)


def _plain(markup: str) -> str:
    return " ".join(turbohtml.parse(markup[:10_000]).remove("script, style").strings)


def _one_line(text: str, most_characters: int) -> str:
    return " ".join(text[:10_000].split())[:most_characters]
