"""Parse sitemaps and sitemap indexes, in XML or as plain lists."""

from itertools import islice

from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer

from models import limits
from models.parsing.document import Document, Kind, Link
from models.web.urls import resolve


def parse_sitemap(body: bytes, url: str, *, is_index: bool) -> Document:
    """The entries of an XML sitemap, up to the protocol's limit."""
    # Cutting first keeps the work within the limit, however many entries follow.
    body = b"loc>".join(body.split(b"loc>", 4 * limits.SITEMAP_ENTRIES + 1)[: 4 * limits.SITEMAP_ENTRIES + 1])
    soup = BeautifulSoup(body.lstrip(), "xml", parse_only=SoupStrainer("loc"))
    # Extensions list images and videos in elements of the same name.
    addresses = [loc.get_text().strip() for loc in soup.find_all("loc") if loc.prefix not in {"image", "video"}]
    return _listing(addresses, url, Kind.SITEMAP if is_index else Kind.PAGE)


def parse_url_list(text: str, url: str) -> Document:
    """The entries of a sitemap that is one URL a line."""
    return _listing([line for line in text.split() if line.startswith(("http://", "https://"))], url, Kind.PAGE)


def _listing(addresses: list[str], base: str, kind: Kind) -> Document:
    urls = dict.fromkeys(resolve(address, base) for address in islice(addresses, limits.SITEMAP_ENTRIES) if address)
    links = tuple(Link(url, kind=kind) for url in urls if url)
    return Document(kind=Kind.SITEMAP, links=links, dropped_links=len(addresses) - len(links))
