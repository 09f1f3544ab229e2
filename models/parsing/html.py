"""Parse an HTML page."""

import re

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome
from thresher.models.parsing.anchors import read_links
from thresher.models.parsing.dates import publication_date
from thresher.models.parsing.document import Document, Kind
from thresher.models.parsing.main_text import main_text
from thresher.models.web.robots import ROBOT_NAME

_CONTAINER_TAG = re.compile(
    r"<(/?)(?:div|span|section|article|blockquote|ul|ol|dl|table|font|b|i|em|strong)[\s>]", re.I
)
# A highlighter wraps each token of code in a span with a short class or none. These say nothing of the page's
# structure, yet on a page with code they are most of the nodes, and parsing costs by the node.
_TOKEN_SPAN = re.compile(r'<span(?<![<&]<span)(?: class="\w{1,3}")?>([^<]*+)</span>')
_TITLE_SEPARATOR = re.compile(r" [|—–·»-] ")
_HEADINGS = frozenset({"h1", "h2", "h3"})
# Enough to say what a page stresses; reference pages set thousands of words in bold.
_MARKED_NODES = 60
# On a longer page, a login form is a widget beside the text.
_FORM_TEXT = 1_000


def parse_html(body: bytes, url: str, content_type: str) -> Document:
    """Decode a page as a browser would, and read its text, metadata and links."""
    encoding, markup = html_to_unicode(content_type, body, url=url)
    markup = "".join(_TOKEN_SPAN.split(markup))
    _refuse_deep_nesting(markup)
    tree = LexborHTMLParser(markup)
    meta: dict[str, str] = {}
    directives = []
    for node in tree.tags("meta"):
        attributes = node.attributes
        names = (attributes.get(key) for key in ("name", "property", "itemprop", "http-equiv"))
        name, content = next(filter(None, names), "").lower(), attributes.get("content") or ""
        meta.setdefault(name, content)
        if name in {"robots", ROBOT_NAME}:
            directives.append(content)
    links, dropped, canonical = read_links(tree, url, encoding, meta.get("refresh", ""))
    text = main_text(markup)
    marked = [(node.tag, node.text().strip()[:200]) for node in tree.css("h1, h2, h3, strong, b, em")[:_MARKED_NODES]]
    title_node = tree.css_first("title:not(svg *)")
    opening = text[:20_000]
    # An h1 that the main text lacks is most often the site's logo.
    heading = max((words for tag, words in marked if tag == "h1"), key=lambda words: words[:12] in opening, default="")
    title = " ".join(((title_node and title_node.text()) or meta.get("og:title") or heading).split())[:500]
    return Document(
        title=title,
        subject=_without_site_name(title, heading),
        # What the main text lacks is boilerplate.
        headings="\n".join(words for tag, words in marked if tag in _HEADINGS and words[:12] in opening),
        emphasis="\n".join(words for tag, words in marked if tag not in _HEADINGS and words[:12] in opening),
        summary=f"{meta.get('description') or meta.get('og:description', '')}\n{meta.get('keywords', '')}"[:1_000],
        text=text,
        language=(tree.root and tree.root.attrs.get("lang")) or meta.get("content-language", ""),
        encoding=encoding,
        published=publication_date(tree, meta, url),
        directives=tuple(directives),
        canonical=canonical,
        asks_for_password=len(text) <= _FORM_TEXT and tree.css_first("input[type=password i]") is not None,
        feed=next((link.url for link in links if link.kind is Kind.FEED), None),
        links=tuple(links),
        dropped_links=dropped,
    )


def _without_site_name(title: str, heading: str) -> str:
    """The part of a title such as "Sparrows | The Bird Site" that belongs to this page."""
    parts = _TITLE_SEPARATOR.split(title)
    if len(parts) == 1:
        return title
    return next((part for part in parts if part[:20] in heading), " ".join(parts[:-1]))


def _refuse_deep_nesting(markup: str) -> None:
    if len(markup) < 3 * limits.NESTING or markup.count("<") < limits.NESTING:
        return
    depth = 0
    for closes in _CONTAINER_TAG.findall(markup):
        depth = max(depth - 1, 0) if closes else depth + 1
        if depth > limits.NESTING:
            raise PageError(Outcome.TOO_DEEP, f"more than {limits.NESTING:,} nested elements")
