"""What a parser finds in a response."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """What a URL is, or is announced to be."""

    PAGE = 0
    FEED = 1
    SITEMAP = 2


class Link(NamedTuple):
    """One link out of a document. A tuple, because a round makes tens of thousands."""

    url: str
    anchor: str = ""
    context: str = ""  # The text around the anchor.
    block: int = 0  # Links in the same list, table or paragraph share a number.
    navigation: bool = False
    kind: Kind = Kind.PAGE
    published: float | None = None  # From a feed.


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """The text of a response, by where it stands, and its links."""

    kind: Kind = Kind.PAGE
    title: str = ""  # Without the name of the site.
    has_headline: bool = True  # False if nothing on the page confirms the title, which may then be the site's.
    is_listing: bool = False  # Mostly links to, or teasers of, other pages.
    headings: str = ""
    summary: str = ""  # Meta description and keywords.
    emphasis: str = ""
    text: str = ""  # Main text, without boilerplate.
    markdown: str = ""  # The same, with its structure.
    author: str = ""
    language: str = ""  # As declared.
    encoding: str = ""
    published: float | None = None
    directives: tuple[str, ...] = ()  # Its robots meta tags and headers.
    canonical: str | None = None
    refresh: str = ""  # The content of its meta refresh.
    asks_for_password: bool = False
    feed: str | None = None  # The feed that a page announces.
    home: str | None = None  # The site that a feed speaks for.
    links: tuple[Link, ...] = ()
    dropped_links: int = 0  # Unparsable, or past the limit.
