"""Parse sitemaps and sitemap indexes, in XML or as plain lists.

The XML is scanned, not parsed. Many sitemaps are not well formed, and after its first error a recovering XML parser
drops the entities from every later URL.
"""

import html
import re
from collections.abc import Iterator
from itertools import islice

from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.parsing.document import Document, Kind, Link
from thresher.models.web.urls import origin_of, resolve

_SITEMAP_ADDRESS = re.compile(r"site[-_]?map|\.xml(?:\.gz)?(?:\?|$)", re.IGNORECASE)
# A comment or a CDATA section that is never closed ends with the file, which keeps the scan linear.
_CDATA = r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)"
_COMMENT = r"<!--.*?(?:-->|\Z)"
_ELEMENT = re.compile(
    rf"{_COMMENT}|{_CDATA}|<(?P<prefix>[\w.-]++:|)(?P<name>url|sitemap|loc)(?:\s[^<>]*+)?>"
    rf"(?P<text>(?:[^<]++|{_CDATA}|{_COMMENT})*+)",
    re.DOTALL,
)
# XML's own entities only: in HTML, the "&copy" of "?a=1&copy=2" would be one too.
_MARKUP = re.compile(rf"{_CDATA}|{_COMMENT}|(&(?:amp|lt|gt|quot|apos|#[0-9]{{1,8}}|#x[0-9a-fA-F]{{1,8}});)", re.DOTALL)


def download_limit(url: str, expected: Kind, most_bytes: int) -> int:
    """How much of a body to download. What is announced as a sitemap, or is named like one, may be larger."""
    may_be_sitemap = expected is Kind.SITEMAP or _SITEMAP_ADDRESS.search(url, len(origin_of(url)))
    return max(most_bytes, limits.SITEMAP_BYTES) if may_be_sitemap else most_bytes


def parse_sitemap(body: bytes, url: str, *, is_index: bool) -> Document:
    """The entries of an XML sitemap, up to the protocol's limit."""
    return _listing(_locations(html_to_unicode(None, body)[1]), url, Kind.SITEMAP if is_index else Kind.PAGE)


def parse_url_list(text: str, url: str) -> Document:
    """The entries of a sitemap that is one URL a line."""
    return _listing((line for line in text.split() if line.startswith(("http://", "https://"))), url, Kind.PAGE)


def _locations(xml: str) -> Iterator[str]:
    entry_prefix = ""
    for element in _ELEMENT.finditer(xml):
        if element["name"] in {"url", "sitemap"}:
            entry_prefix = element["prefix"]
        # Extensions list images and videos in elements of the same name, under a prefix of their own.
        elif element["name"] and element["prefix"] in {"", entry_prefix}:
            yield _MARKUP.sub(lambda markup: markup[1] or html.unescape(markup[2] or ""), element["text"]).strip()


def _listing(addresses: Iterator[str], base: str, kind: Kind) -> Document:
    read = list(islice(addresses, limits.SITEMAP_ENTRIES))
    urls = dict.fromkeys(resolve(address, base) for address in read if address)
    links = tuple(Link(url, kind=kind) for url in urls if url)
    return Document(kind=Kind.SITEMAP, links=links, dropped_links=len(read) - len(links) + sum(1 for _ in addresses))
