"""Turn the records of a WARC file into the responses that a fetcher would have stored."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, pairwise

from fastwarc.stream_io import BrotliReader, ChunkedReader

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.pages.captures import Capture, Damage, Skip, is_success
from thresher.models.parsing.content import is_readable
from thresher.models.parsing.document import Kind
from thresher.models.parsing.sitemaps import download_limit
from thresher.models.web.cookies import split_pairs
from thresher.models.web.masking import carries_credential, mask_response
from thresher.models.web.secrets import configured_secrets, is_issued_secret, spellings
from thresher.models.web.urls import file_url, path_of, resolve
from thresher.storage.archive import warc
from thresher.storage.importing.records import Record

_WITH_CONTENT = frozenset({"response", "resource", "conversion"})
_TELLING = frozenset({Outcome.PAGE, Outcome.REDIRECT, Outcome.NOT_FOUND})
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]{1,16}[ \t]*(?:;[^\r\n]*)?\r?\n")
_CODING_START = {"gzip": b"\x1f\x8b", "x-gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}
_YEARS = range(1970, 3000)  # Every part of the crawl can count with these.
_LOGIN_IN_URL = re.compile(r"[^?#]*?:[/\\]*[^/\\?#]*@")


def captures_in(records: Iterable[Record | Damage], name: str, most_bytes: int) -> Iterator[Capture | Skip | Damage]:
    """One item for each record. Some programs write a request before its response, and some after it."""
    before = None
    for record, after in pairwise(chain(records, [None])):
        if isinstance(record, Record):
            try:
                yield _capture(record, _secrets(record, (before, after)), most_bytes)
            except PageError as error:
                is_large = error.outcome is Outcome.TOO_LARGE
                yield Skip.TOO_LARGE if is_large else Damage(name, record.offset, error.detail)
        elif record:
            yield record
        before = record


def _capture(record: Record, secrets: set[bytes], most_bytes: int) -> Capture | Skip:
    kind, fields = record.fields["warc-type"].lower(), record.fields
    if kind not in _WITH_CONTENT:
        return Skip.REVISIT if kind == "revisit" else Skip.NO_RESPONSE
    if not record.target:
        raise PageError(Outcome.BAD_RESPONSE, "The record has no URL")
    if not (url := resolve(record.target) or file_url(record.target)):
        return Skip.NOT_WEB
    if path_of(url) == "/robots.txt":
        return Skip.ROBOTS
    if record.body is None:
        return Skip.TOO_LARGE
    if kind == "response" and not record.status:
        raise PageError(Outcome.BAD_RESPONSE, "The record holds no HTTP response")
    spelling = fields.get(warc.IMPORTED_AS.lower(), record.target)
    is_fit = spelling.isprintable() and not _LOGIN_IN_URL.match(spelling) and len(spelling) <= limits.URL_LENGTH
    capture = Capture(
        url=url,
        recorded_url=spelling if is_fit and url == (resolve(spelling) or file_url(spelling)) else url,
        captured_at=_moment(fields.get("warc-date", "")),
        status=record.status or 200,
        reason=_one_line(record.reason) if record.status else "OK",
        headers=tuple(
            (_one_line(name), _one_line(value))
            for name, value in (record.headers if record.status else [("Content-Type", fields.get("content-type", ""))])
        ),
        body=record.body,
    )
    if outcome_of_status(capture.status) not in _TELLING:
        return Skip.STATUS
    if not is_success(capture.status):
        capture = replace(capture, body=b"", truncated=True)
    elif not is_readable(capture.header_list("content-type"), url, Kind.PAGE):
        return Skip.TYPE
    elif "warc-truncated" in fields or "warc-segment-number" in fields or not (whole := _dechunked(capture)):
        return Skip.TRUNCATED
    else:
        most_bytes = download_limit(url, Kind.PAGE, most_bytes)
        capture = _with_true_coding(whole, most_bytes)
        if len(capture.body) > most_bytes:
            return Skip.TOO_LARGE
    masked = mask_response(capture, secrets, most_bytes)
    return replace(capture, reason=masked.reason, headers=masked.headers, body=masked.body, truncated=masked.truncated)


def _dechunked(capture: Capture) -> Capture | None:
    """The capture without chunk framing, or None if its end is missing. Headers often outlive the framing."""
    body, length = capture.body, capture.header("content-length")
    if "chunked" in capture.header("transfer-encoding").lower():
        try:
            return replace(capture, body=ChunkedReader(io.BytesIO(body)).read()) if _CHUNK_SIZE.match(body) else capture
        except OSError:
            return None
    # A browser's recorder may have rewritten the page, and left its length.
    is_short = length.isdecimal() and float(length) > len(body) and b"</html>" not in body[-1_024:].lower()
    return None if is_short else capture


def _with_true_coding(capture: Capture, most_bytes: int) -> Capture:
    """Undo Brotli, which the parse step never meets otherwise, and disown a coding that was undone already."""
    coding, body = capture.header("content-encoding").lower(), capture.body
    if coding == "br":
        with suppress(OSError):
            body = BrotliReader(io.BytesIO(body)).read(most_bytes + 1)
    is_plain = not body.startswith(_CODING_START.get(coding, b"")) or body.lstrip().startswith((b"<", b"%PDF"))
    if coding != "br" and not (coding and is_plain):
        return capture
    stale = {"content-encoding", "content-length"}
    headers = tuple((warc.STALE_PREFIX * (name.lower() in stale) + name, value) for name, value in capture.headers)
    return replace(capture, headers=headers, body=body)


def _secrets(record: Record, neighbours: Iterable[Record | Damage | None]) -> set[bytes]:
    """The credentials that were sent for a response, which it may echo."""
    found: list[str] = []
    for other in neighbours:
        if isinstance(other, Record) and other.fields["warc-type"] == "request" and other.target == record.target:
            for header, value in other.headers:
                if header.lower() == "cookie":
                    pairs = split_pairs(value)
                    found += (text for name, text in pairs if is_issued_secret(name, text, url="", renews_secret=False))
                elif carries_credential(header):
                    found += configured_secrets(header, value)
    return {spelling for secret in found for spelling in spellings(secret)}


def _moment(date: str) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(date)
        if moment.year in _YEARS:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise PageError(Outcome.BAD_RESPONSE, "The record has no valid date")


def _one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")
