"""Decide what a response is, and hand it to the right parser."""

import codecs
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
from thresher.models.parsing.document import Document, Kind, Link
from thresher.models.parsing.headers import Refresh, content_type_of, linked, read_refresh
from thresher.models.parsing.html import parse_html
from thresher.models.parsing.sitemaps import download_limit, parse_sitemap, parse_url_list
from thresher.models.web.urls import is_file, path_of, resolve, resolve_location

_PDF_TYPE = re.compile(r"(?:applications?|text)/(?:x-|vnd\.)?(?:pdf|acrobat)")
_MARKDOWN_TYPE = re.compile(r"text/(?:x-)?(?:web-)?markdown")
_READABLE_TYPE = re.compile(
    r"text/(?:html|plain|xml)|(?:application|text)/(?:xml|(?:xhtml|rss|x-rss|atom|rdf)\+xml|feed\+json)|"
    rf"|{_PDF_TYPE.pattern}|{_MARKDOWN_TYPE.pattern}"
)
_JSON_TYPE = re.compile(r"(?:application|text)/(?:feed\+)?json")
_UNLABELLED_TYPE = re.compile(r"(?:application|binary)/(?:x-)?(?:octet-stream|gzip|(?:force-)?download|unknown)")
_MARKDOWN_NAMES = (".md", ".markdown")
_READABLE_NAMES = (".pdf", ".xml", ".xml.gz", ".rss", ".atom", *_MARKDOWN_NAMES)
_FEED_NAME = re.compile(r"(?:\b|_|json)(?:feeds?|rss|atom)(?:\b|_)", re.IGNORECASE)
_JSON_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_PDF_START, _PDF_END = re.compile(rb"%PDF-\d"), re.compile(rb"startxref\s+\d+\s+%%EOF[\s\0]*\Z")
_BEFORE_PDF = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*+(?=%PDF-)")
_ROOT_ELEMENT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<\?[^>]*>|<!--.*?-->|<!(?i:doctype)[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:\w+:)?(\w+)", re.DOTALL
)
_LIST_ROOTS = frozenset({b"rss", b"feed", b"rdf", b"urlset", b"sitemapindex"})
_LAST_TAG = re.compile(rb"</((?:\w+:)?(\w+))>\s*\Z")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
# PDF readers look for the end marker within this many bytes of a file's end.
_PDF_TAIL = 1_024
# A page that refreshes within this many seconds, and has no more characters than "This page has moved" and an
# apology take, is not there to be read.
_AT_ONCE, _FORWARDING_TEXT = 1, 300


def is_readable(content_type: str, url: str, expected: Kind) -> bool:
    """Whether a response is worth downloading, judging by its headers alone."""
    media_type = content_type_of(content_type).partition(";")[0]
    if _UNLABELLED_TYPE.fullmatch(media_type):
        return expected is not Kind.PAGE or path_of(url).lower().endswith(_READABLE_NAMES)
    if _READABLE_TYPE.fullmatch(media_type):
        return True
    return bool(_JSON_TYPE.fullmatch(media_type) and (expected is Kind.FEED or _FEED_NAME.search(path_of(url))))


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
    content_type = content_type_of(response.header_list("content-type"))
    # A small body comes with its headers, wanted or not, and JSON that is at hand may be a feed under any name.
    is_json_at_hand = _JSON_TYPE.match(content_type) and not response.truncated
    if not (is_readable(content_type, response.url, expected) or is_json_at_hand):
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
    return _with_headers(parse_body(body, response.url, content_type, expected), response)


def _with_headers(document: Document, response: Response) -> Document:
    """A document with what its headers add. They are how a PDF names its canonical URL (RFC 6596 section 4)."""
    canonical, following = (
        resolve_location(next(linked(response.header_list("link"), relation), ""), response.url)
        for relation in ("canonical", "next")
    )
    refresh = _refresh(document, response)
    known = {response.url, *(link.url for link in document.links)} if following or refresh else set()
    onward = {following: document.kind, refresh and refresh.address: Kind.PAGE}
    is_slight = document.kind is Kind.PAGE and len(document.text) <= _FORWARDING_TEXT
    return replace(
        document,
        text=document.text[: limits.TEXT_CHARACTERS],
        language=document.language or response.header("content-language"),
        directives=(
            *document.directives,
            *(value for name, value in response.headers if name.lower() == "x-robots-tag"),
        ),
        canonical=document.canonical or canonical,
        links=(*document.links, *(Link(url, kind=kind) for url, kind in onward.items() if url and url not in known)),
        redirect=refresh.address if refresh and is_slight and refresh.seconds <= _AT_ONCE else None,
    )


def _refresh(document: Document, response: Response) -> Refresh | None:
    """Where a browser would go next, if elsewhere. It obeys the header before the meta tag."""
    if refresh := read_refresh(response.header("refresh")):
        target = resolve_location(refresh.address, response.url)
    elif refresh := read_refresh(document.refresh):
        target = resolve(refresh.address, response.url, document.encoding or "utf-8")
    else:
        return None
    return Refresh(refresh.seconds, target) if target and target != response.url else None


def _inflated(response: Response, most_bytes: int) -> bytes:
    body = decoded_body(response, most_bytes)
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise PageError(Outcome.BAD_RESPONSE, "the file is not valid gzip") from None


def _is_sitemap(body: bytes, url: str) -> bool:
    if root := _root(body):
        return root in {b"urlset", b"sitemapindex"}
    return "sitemap" in path_of(url)


def parse_body(body: bytes, url: str, content_type: str = "", expected: Kind = Kind.PAGE) -> Document:
    """Parse bytes of any supported kind. The rarer parsers are imported when they are first needed."""
    is_markdown = _MARKDOWN_TYPE.match(content_type) or path_of(url).lower().endswith(_MARKDOWN_NAMES)
    if (recoded := _from_utf16(body)) is not body and _root(recoded) in _LIST_ROOTS:
        body, content_type = recoded, "application/xml; charset=utf-8"
    if not is_markdown and "text/plain" not in content_type:
        body = _without_warnings(body)
    root = _root(body)
    if (start := _pdf_start(body, content_type)) is not None:
        from thresher.models.parsing.pdf import parse_pdf

        return parse_pdf(body[start:])
    if (_JSON_TYPE.match(content_type) and not root) or (_JSON_OBJECT.match(body) and b"jsonfeed.org" in body[:4_096]):
        from thresher.models.parsing.feeds import parse_json_feed

        return parse_json_feed(body, url)
    if root in {b"rss", b"feed", b"rdf"} or (not root and re.search(r"(?:rss|atom|rdf)\+xml", content_type)):
        from thresher.models.parsing.feeds import parse_feed

        return parse_feed(body, url, content_type)
    if root in {b"urlset", b"sitemapindex"}:
        return parse_sitemap(body, url, is_index=root == b"sitemapindex")
    if b"\0\0\0" in body[:1_024] and not root:
        raise PageError(Outcome.UNSUPPORTED_TYPE, "binary data")
    if "html" in content_type or root == b"html" or (root and "text/plain" not in content_type and not is_markdown):
        return parse_html(body, url, content_type)
    encoding, text = html_to_unicode(content_type, body, url=url)
    if is_markdown:
        from thresher.models.parsing.markdown_source import parse_markdown

        return parse_markdown(text, url, encoding)
    if expected is Kind.SITEMAP or ("sitemap" in path_of(url) and not is_file(url)):
        return parse_url_list(text, url)
    title = text.strip().partition("\n")[0].strip()[:200]
    return Document(title=title, has_headline=False, text=text.strip(), encoding=encoding)


def _root(body: bytes) -> bytes:
    return match[1].lower() if (match := _ROOT_ELEMENT.match(body[:4_096])) else b""


def _from_utf16(body: bytes) -> bytes:
    """A body in UTF-16, which its first bytes show (XML 1.0 appendix F), as UTF-8. Any other is returned itself."""
    starts = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
    encoding = starts.get(body[:2])
    return _DECLARATION.sub("", body.decode(encoding, "replace")).encode() if encoding else body


def _without_warnings(body: bytes) -> bytes:
    """A feed or sitemap less what its server printed first, as PHP does. Its last tag says what it is."""
    last = _LAST_TAG.search(body[-200:])
    if not last or last[2].lower() not in _LIST_ROOTS or _root(body) in {b"html", *_LIST_ROOTS}:
        return body
    start = re.search(rb"<\?xml\s|<%b[\s>]" % last[1], body)
    return body[start.start() :] if start else body


def _pdf_start(body: bytes, content_type: str) -> int | None:
    """Where a PDF begins, after whatever its server printed first. A page that only quotes one is no PDF."""
    if _PDF_TYPE.match(content_type) or _PDF_END.search(body[-_PDF_TAIL:]):
        return match.start() if (match := _PDF_START.search(body)) else None
    return match.end() if (match := _BEFORE_PDF.match(body)) else None
