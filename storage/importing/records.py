"""The records of any WARC file, plain or compressed. After damage, reading goes on at the next whole record.

FastWARC stops at its first error, so each stretch between two errors gets an iterator of its own.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, BinaryIO, cast
from zipfile import BadZipFile

from backports import zstd
from fastwarc.stream_io import GzipReader, WarcReader, ZstdReader
from fastwarc.warc import ArchiveIterator, WarcRecord

from thresher.models import limits
from thresher.models.pages.captures import Damage
from thresher.storage.archive import warc

READ_ERRORS = (OSError, EOFError, BadZipFile, zlib.error, zstd.ZstdError)
# RFC 8878 section 3.1.1, and the skippable frame in which a .warc.zst file keeps its dictionary.
_ZSTD_START, _DICTIONARY_START = b"\x28\xb5\x2f\xfd", b"\x5d\x2a\x4d\x18"
_DICTIONARY_BYTES = 16 * 1024 * 1024  # Twice what writers of that format may count on.
_PLAIN_START, _BLANK_LINE = b"WARC/", b"\r\n\r\n"
_FIRST_LINE = re.compile(rb"WARC/\d\.\d+\r\n")
_MARKERS = {".gz": warc.GZIP_START, ".zst": _ZSTD_START}
# FastWARC calls a digest wrong if it is spelt in any other way.
_CHECKABLE_DIGEST = re.compile(r"sha1:(?:[A-Z2-7]{32}|[0-9a-f]{40})|sha256:[0-9a-f]{64}")
_READ_BYTES = 65_536


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A whole record."""

    offset: int
    fields: dict[str, str]  # By their names in lower case.
    status: int | None = None  # This, the reason and the headers are those of an HTTP message.
    reason: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes | None = None  # None if it is past the limit.

    @property
    def target(self) -> str:
        """Its URL. wget follows the grammar of WARC 1.0, which has it in angle brackets."""
        target = self.fields.get("warc-target-uri", "")
        return target[1:-1] if target.startswith("<") and target.endswith(">") else target


def is_warc(opening: bytes) -> bool:
    """Whether a file's first bytes are those of a WARC file."""
    with suppress(*READ_ERRORS):
        if opening.startswith(warc.GZIP_START):
            opening = zlib.decompressobj(wbits=31).decompress(opening, 16)
        elif opening.startswith(_ZSTD_START):
            opening = zstd.ZstdDecompressor().decompress(opening, 16)
    return bool(_FIRST_LINE.match(opening))


class RecordReader:
    """Reads one file, and holds no more than two records of it."""

    def __init__(self, file: IO[bytes], name: str, most_bytes: int) -> None:
        self._file, self._name, self._most_bytes = file, name, most_bytes
        opening = self._bytes_at(0, 8).replace(_DICTIONARY_START, _ZSTD_START)
        by_name = next((marker for suffix, marker in _MARKERS.items() if name.lower().endswith(suffix)), _PLAIN_START)
        self._marker = next(filter(opening.startswith, (*_MARKERS.values(), _PLAIN_START)), by_name)
        self._dictionary, self._first_record = self._read_dictionary()

    def __iter__(self) -> Iterator[Record | Damage]:
        offset: int | None = self._first_record
        while offset is not None:
            # A checksum or a wrong length may only show as the next record is opened, so each one waits for that.
            held: Record | Damage | None = None
            start, count = offset, 0
            try:
                for record in ArchiveIterator(self._stream_at(offset), parse_http=False, stream_detect=False):
                    if held:
                        yield held
                        held, start = None, max(record.stream_pos, start)
                    held, count = self._read(record, start), count + 1
                    if isinstance(held, Damage) and self._marker == _PLAIN_START:
                        raise OSError(held.cause)  # If it was cut, it has run on into the records after it.
            except READ_ERRORS as error:
                cause = str(error)
            else:
                yield from [held] if held else []
                return
            is_plain = self._marker == _PLAIN_START
            damaged_at, is_whole = self._after_plain(held, start) if is_plain else self._after_frames(offset, count)
            if held and is_whole:
                yield held
            offset = self._next_record(damaged_at + 1)
            yield Damage(self._name, damaged_at, cause if offset else f"{cause}; no record was found after it")

    def _read(self, record: WarcRecord, offset: int) -> Record | Damage:
        fields = {name.decode("latin-1").lower(): _text(value) for name, value in record.headers.items_bytes()}
        if "warc-type" not in fields or not fields.get("content-length", "").isdecimal():
            raise OSError("The record has no type or no length")
        length, is_kept = record.content_length, record.content_length <= self._most_bytes + limits.HEAD_BYTES
        if is_kept:
            record.freeze()
        if record.consume() < length:
            raise EOFError("The record is cut short")
        if not is_kept:
            return Record(offset=offset, fields=fields)
        record.reader.seek(0)
        kind = fields["warc-type"]
        # wget gives a revisit record the digest of an empty block.
        has_digest = kind != "revisit" and _CHECKABLE_DIGEST.fullmatch(fields.get("warc-block-digest", ""))
        if has_digest and not record.verify_block_digest():
            return Damage(self._name, offset, "The record does not match its digest")
        is_web = "http" in fields.get("warc-target-uri", "")[:5].lower()
        record.is_http = kind in {"request", "response"} and (is_web or record.is_http)
        if not record.is_http:
            return Record(offset=offset, fields=fields, body=record.reader.read())
        try:
            record.parse_http(auto_decode="none", max_header_len=limits.HEAD_BYTES, quirks_mode=True)
        except OSError as error:
            return Damage(self._name, offset, str(error))
        head = record.http_headers
        return Record(
            offset=offset,
            fields=fields,
            status=head.status_code,
            reason=b"".join((head.status_line_bytes or b"").split(None, 2)[2:]).decode("latin-1"),
            headers=tuple(
                (name.decode("latin-1"), value.decode("latin-1")) for name, value in head.items_bytes() if name
            ),
            body=record.reader.read(),
        )

    def _stream_at(self, offset: int) -> WarcReader | BinaryIO:
        self._file.seek(offset)
        file = cast("BinaryIO", self._file)
        if self._marker == _PLAIN_START:
            return file
        return GzipReader(file) if self._marker == warc.GZIP_START else ZstdReader(file, dictionary=self._dictionary)

    def _read_dictionary(self) -> tuple[bytes | None, int]:
        """The dictionary that opens the file, if any, and where it ends."""
        head = self._bytes_at(0, 8)
        if not head.startswith(_DICTIONARY_START):
            return None, 0
        content = self._file.read(min(int.from_bytes(head[4:], "little"), _DICTIONARY_BYTES))
        if content.startswith(_ZSTD_START):
            content = zstd.ZstdDecompressor().decompress(content, _DICTIONARY_BYTES)
        return content, self._file.tell()

    def _after_plain(self, held: Record | Damage | None, start: int) -> tuple[int, bool]:
        """Where the damage starts, and whether that is after the last record read."""
        if isinstance(held, Record):
            head = self._bytes_at(start, _READ_BYTES).partition(_BLANK_LINE)[0]
            end = start + len(head) + len(_BLANK_LINE) + int(held.fields["content-length"])
            if self._bytes_at(end, len(_BLANK_LINE)) == _BLANK_LINE:
                return end + len(_BLANK_LINE), True
        return start, False

    def _after_frames(self, offset: int, count: int) -> tuple[int, bool]:
        """The same after `count` compressed records. FastWARC's positions can be a frame off."""
        reached = self._file.tell()
        for _ in range(count):
            end = warc.member_end(self._file, offset) if self._marker == warc.GZIP_START else self._frame_end(offset)
            if end is None or end > reached:
                return offset, False
            offset = end
        return offset, True

    def _frame_end(self, start: int) -> int | None:
        with suppress(*READ_ERRORS, ValueError):
            inflater = zstd.ZstdDecompressor(zstd.ZstdDict(self._dictionary) if self._dictionary else None)
            self._file.seek(start)
            while not inflater.eof:
                part = self._file.read(_READ_BYTES) if inflater.needs_input else b""
                if inflater.needs_input and not part:
                    return None
                inflater.decompress(part, _READ_BYTES)
            return self._file.tell() - len(inflater.unused_data)
        return None

    def _next_record(self, offset: int) -> int | None:
        while len(part := self._bytes_at(offset, 2 * _READ_BYTES)) >= len(self._marker):
            for found in re.finditer(re.escape(self._marker), part[: _READ_BYTES + len(self._marker) - 1]):
                # The four bytes that start a Zstandard frame do not turn up by chance.
                if self._marker == _ZSTD_START or is_warc(part[found.start() : found.start() + 4_096]):
                    return offset + found.start()
            offset += _READ_BYTES
        return None

    def _bytes_at(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
