"""Decide what a response is, and hand it to the right parser."""

import gzip
import io
import re
import zlib
from dataclasses import replace

import urllib3
from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Document, Kind
from thresher.models.parsing.html import parse_html
from thresher.models.parsing.sitemaps import download_limit, parse_sitemap, parse_url_list
from thresher.models.web.urls import is_file, path_of, resolve_location

_READABLE_TYPE = re.compile(
    r"text/(?:html|plain|xml|markdown)|application/(?:pdf|xml|(?:xhtml|rss|x-rss|atom|rdf)\+xml)|"
)
_UNLABELLED_TYPE = re.compile(r"(?:application|binary)/(?:octet-stream|(?:x-)?gzip)")
_ROOT_ELEMENT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->|<!(?i:doctype)[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:\w+:)?(\w+)", re.DOTALL
)
# RFC 6596 section 4. This is how a PDF names its canonical URL.
_CANONICAL_HEADER = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*"?canonical\b', re.IGNORECASE)
_NOT_FOUND = re.compile(
    r"(?:error\W*)?(?:404\W*(?:error\W*)?)?(?:(?:the |this )?(?:page|file|article) "
    r")?(?:(?:was )?not found|does(?: not|n.t) exist)"
    r"(?:\W*404)?\W*|(?:error\W*)?404(?: error)?|页面不存在",
    re.IGNORECASE,
)


def is_readable(content_type: str, url: str, expected: Kind) -> bool:
    """Whether a response is worth downloading, judging by its headers alone."""
    media_type = content_type.partition(";")[0].strip().lower()
    if _UNLABELLED_TYPE.fullmatch(media_type):
        return expected is not Kind.PAGE or path_of(url).lower().endswith((".pdf", ".xml", ".xml.gz", ".rss"))
    return bool(_READABLE_TYPE.fullmatch(media_type))


def decoded_body(response: Response, most_bytes: int) -> bytes:
    """The body with its Content-Encoding undone. No more than one byte past the limit is inflated."""
    if not (coding := response.header("content-encoding")):
        return response.body
    stream = urllib3.HTTPResponse(io.BytesIO(response.body), {"content-encoding": coding}, preload_content=False)
    try:
        return stream.read(most_bytes + 1, decode_content=True)
    except urllib3.exceptions.HTTPError:
        raise PageError(Outcome.BAD_RESPONSE, f"the body is not valid {coding[:20]}") from None


def parse_response(response: Response, expected: Kind, most_bytes: int) -> Document:
    """Parse a successful response. Its first bytes say what it is, since names and headers mislead."""
    content_type = response.header("content-type")
    if not is_readable(content_type, response.url, expected):
        raise PageError(Outcome.UNSUPPORTED_TYPE, content_type[:100])
    if response.truncated:
        raise PageError(Outcome.TOO_LARGE, f"more than {download_limit(response.url, expected, most_bytes):,} bytes")
    most_bytes = max(most_bytes, limits.SITEMAP_BYTES) if expected is Kind.SITEMAP else most_bytes
    body = _inflated(response, most_bytes)
    if most_bytes < min(len(body), limits.SITEMAP_BYTES) and _is_sitemap(body, response.url):
        most_bytes = limits.SITEMAP_BYTES
        body = _inflated(response, most_bytes)
    if len(body) > most_bytes:
        raise PageError(Outcome.TOO_LARGE, f"more than {most_bytes:,} bytes once inflated")
    document = parse_body(body, response.url, content_type, expected)
    if len(document.text) < 1_000 and any(map(_NOT_FOUND.fullmatch, (document.title, document.text[:80]))):
        raise PageError(Outcome.SOFT_404, document.title[:100])
    headers = [(name.lower(), value) for name, value in response.headers]
    canonical = _CANONICAL_HEADER.search(",".join(value for name, value in headers if name == "link"))
    return replace(
        document,
        text=document.text[: limits.TEXT_CHARACTERS],
        language=document.language or response.header("content-language"),
        directives=(*document.directives, *(value for name, value in headers if name == "x-robots-tag")),
        canonical=document.canonical or (canonical and resolve_location(canonical[1], response.url)),
    )


def _inflated(response: Response, most_bytes: int) -> bytes:
    body = decoded_body(response, most_bytes)
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise PageError(Outcome.BAD_RESPONSE, "the file is not valid gzip") from None


def _is_sitemap(body: bytes, url: str) -> bool:
    if match := _ROOT_ELEMENT.match(body[:4_096]):
        return match[1].lower() in {b"urlset", b"sitemapindex"}
    return "sitemap" in path_of(url)


def parse_body(body: bytes, url: str, content_type: str = "", expected: Kind = Kind.PAGE) -> Document:
    """Parse bytes of any supported kind. The rarer parsers are imported when they are first needed."""
    root = match[1].lower() if (match := _ROOT_ELEMENT.match(body[:4_096])) else b""
    if body.lstrip().startswith(b"%PDF-"):
        from thresher.models.parsing.pdf import parse_pdf

        return parse_pdf(body)
    if root in {b"rss", b"feed", b"rdf"} or (not root and re.search(r"(?:rss|atom|rdf)\+xml", content_type)):
        from thresher.models.parsing.feeds import parse_feed

        return parse_feed(body, url, content_type)
    if root in {b"urlset", b"sitemapindex"}:
        return parse_sitemap(body, url, is_index=root == b"sitemapindex")
    if b"\0\0\0" in body[:1_024] and not root:
        raise PageError(Outcome.UNSUPPORTED_TYPE, "binary data")
    if "html" in content_type.lower() or root == b"html" or (root and "text/plain" not in content_type):
        return parse_html(body, url, content_type)
    encoding, text = html_to_unicode(content_type, body, url=url)
    if expected is Kind.SITEMAP or ("sitemap" in path_of(url) and not is_file(url)):
        return parse_url_list(text, url)
    title = text.strip().partition("\n")[0].strip()[:200]
    return Document(title=title, text=text.strip(), encoding=encoding)
