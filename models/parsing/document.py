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
    is_entry: bool = False  # The headline of a teaser, or an entry of a feed.


class Translation(NamedTuple):
    """A target whose language `hreflang` states."""

    url: str
    tag: str
    is_alternate: bool  # It is from a `link` element, and so not among the page's links.


@dataclass(frozen=True, slots=True, kw_only=True)
class Signs:
    """What a small page's markup shows of its being a wall or a shell.

    Its content is what is left of its body without the menus, the footer, a cookie banner and notices about scripts.
    """

    heading: str = ""  # The first of the content.
    lines: tuple[str, ...] = ()  # Of the content's text, less the lines that are only a link, a label or a button.
    banner: str = ""  # The text of what is marked as a cookie banner.
    links: int = 0  # In the content, outside forms.
    has_media: bool = False  # The content has a picture, a player or an embedded page.
    has_button: bool = False
    has_field: bool = False  # The content has a field for one line of text,
    has_password: bool = False  # or for a password,
    has_captcha: bool = False  # or a CAPTCHA that guards no message.
    is_challenge: bool = False  # By a vendor's markup,
    is_parked: bool = False  # as is this.
    has_script: bool = False
    has_script_notice: bool = False
    has_bare_mount: bool = False  # An element for a framework to fill, which has no link yet.
    is_frameset: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """The text of a response, by where it stands, and its links."""

    kind: Kind = Kind.PAGE
    title: str = ""  # Without the name of the site.
    has_headline: bool = True  # False if nothing on the page confirms the title, which may then be the site's.
    is_listing: bool = False  # Mostly links to, or teasers of, other pages.
    is_pdf: bool = False
    headings: str = ""
    summary: str = ""  # Meta description and keywords.
    tags: tuple[str, ...] = ()  # What its author files it under, in lower case.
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
    redirect: str | None = None  # Where it sends its reader at once, having nothing to say itself.
    signs: Signs | None = None  # Of being a wall or a shell, if it is a small HTML page.
    feed: str | None = None  # The feed that a page announces.
    home: str | None = None  # The site that a feed speaks for.
    links: tuple[Link, ...] = ()
    translations: tuple[Translation, ...] = ()
    dropped_links: int = 0  # Unparsable, or past the limit.
