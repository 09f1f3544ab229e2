"""Write and read WARC 1.1 files, one gzip member for each record.

Records are written directly, because warcio's writer re-encodes header bytes and compresses at a level
that costs more than parsing the page. The tests read them back with warcio. They are read directly too, since
FastWARC trims header values and takes a cut gzip member for a whole one. `storage.importing` reads all other files.
"""

import base64
import hashlib
import mmap
import os
import secrets
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, cast

from isal import isal_zlib as zlib  # The same formats, at four times the speed.

from thresher.models.fetching import Response, WarcFile, WarcPlace
from thresher.models.pages.captures import Capture

SUFFIX = ".warc.gz"
# Small enough to upload and verify in one piece of memory-bounded work, and to lose little time on a retry.
_FILE_BYTES = 256 * 1024 * 1024
# Reading past this much costs less than another request.
_SKIPPED_BYTES = 1024 * 1024
_GZIP = 31  # The `wbits` of that format.
GZIP_START = b"\x1f\x8b\x08"  # RFC 1952 section 2.3.1.
_RECORD_START = b"WARC/1."
_READ_BYTES = 16_384
_INFO = b"software: Thresher\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
# These describe framing that is gone, or a length that is no longer true.
STALE_PREFIX = "X-Crawler-"
# The field that marks a record as imported, with its URL as that was first recorded.
IMPORTED_AS = "Thresher-Imported-As"
_ZlibError = cast("type[Exception]", zlib.error)  # Its stub declares an instance.


class DamagedRecordError(Exception):
    """Bytes that are no whole gzip member."""


class WarcWriter:
    """Appends records to one file at a time. A record survives the death of the process once `append` returns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._name, self._descriptor, self._size = "", -1, 0

    @property
    def is_full(self) -> bool:
        """Whether the file should be closed."""
        return self._size >= _FILE_BYTES

    def append(self, record: bytes) -> WarcPlace:
        """Add a record from `response_record`."""
        if not self._name:
            self.folder.mkdir(parents=True, exist_ok=True)
            name = new_name()
            self._descriptor = os.open(self.folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
            self._name, self._size = name, 0
        if not self._size:
            fields = {"WARC-Filename": self._name, "Content-Type": "application/warc-fields"}
            self._write(_record("warcinfo", datetime.now(UTC).timestamp(), fields, _INFO))
        return WarcPlace(self._name, self._write(record), len(record))

    def sync(self) -> None:
        """Make all records survive a loss of power too."""
        if self._name:
            os.fsync(self._descriptor)

    def close(self) -> list[WarcFile]:
        """Finish the file, if there is one. The next record starts another."""
        if not self._name:
            return []
        self.sync()
        os.close(self._descriptor)
        closed, self._name, self._size = WarcFile(self._name, self._size), "", 0
        return [closed]

    def _write(self, member: bytes) -> int:
        start = self._size
        try:
            written = 0
            while written < len(member):
                written += os.write(self._descriptor, member[written:])
        except OSError:  # A full disk must not leave half a record before the next.
            os.ftruncate(self._descriptor, start)
            os.lseek(self._descriptor, start, os.SEEK_SET)
            raise
        self._size += len(member)
        return start


def response_record(response: Response, fetched_at: float) -> bytes:
    """A response as a gzip member, with its header bytes as they were received."""
    is_reframed = response.truncated or bool(response.header("transfer-encoding"))
    stale = {"transfer-encoding", "content-length"} if is_reframed else set()
    lines = [f"{STALE_PREFIX * (name.lower() in stale)}{name}: {value}" for name, value in response.headers]
    lines += [f"Content-Length: {len(response.body)}"] * is_reframed
    head = "\r\n".join([f"HTTP/1.1 {response.status} {response.reason}", *lines, "", ""]).encode("latin-1", "replace")
    fields = {
        "WARC-Target-URI": response.url.replace(" ", "%20"),
        "Content-Type": "application/http; msgtype=response",
        "WARC-Payload-Digest": _digest(response.body),
    }
    if response.address:
        fields["WARC-IP-Address"] = response.address
    if isinstance(response, Capture):
        fields[IMPORTED_AS] = response.recorded_url
    if response.truncated:
        fields["WARC-Truncated"] = "length"
    return _record("response", fetched_at, fields, head + response.body)


def record_fields(member: bytes) -> tuple[dict[str, str], bytes]:
    """The WARC header and the block of a gzip member."""
    try:
        head, _, rest = zlib.decompress(member, wbits=_GZIP).partition(b"\r\n\r\n")
    except _ZlibError as error:
        raise DamagedRecordError(str(error)) from None
    return dict(_header_pairs(head.decode())), rest[:-4]


def read_record(member: bytes) -> Response:
    """The response that `response_record` stored."""
    fields, block = record_fields(member)
    head, _, body = block.partition(b"\r\n\r\n")
    _, status, reason = head.partition(b"\r\n")[0].decode("latin-1").split(" ", 2)
    build: Callable[..., Response] = Response
    if IMPORTED_AS in fields:
        moment = datetime.fromisoformat(fields["WARC-Date"]).timestamp()
        build = partial(Capture, recorded_url=fields[IMPORTED_AS], captured_at=moment)
    return build(
        url=fields["WARC-Target-URI"],
        status=int(status),
        reason=reason,
        headers=tuple(_header_pairs(head.decode("latin-1"))),
        body=body,
        truncated="WARC-Truncated" in fields,
        address=fields.get("WARC-IP-Address", ""),
    )


def read_members(folder: Path, places: Sequence[WarcPlace], archived_to: str | None) -> list[bytes]:
    """Records of one file, from the disk or, once it is archived, from S3. Neighbours share one range request."""
    if not archived_to:
        with (folder / places[0].file).open("rb", buffering=0) as file:
            return [os.pread(file.fileno(), place.length, place.offset) for place in places]
    from thresher.storage.archive.s3 import s3_folder  # boto3 is slow to import, and most crawls never need it.

    start, end = min(place.offset for place in places), max(place.offset + place.length for place in places)
    if end - start > sum(place.length for place in places) + _SKIPPED_BYTES:
        halves = places[: len(places) // 2], places[len(places) // 2 :]
        return [member for half in halves for member in read_members(folder, half, archived_to)]
    span = s3_folder(archived_to).read(f"{folder.name}/{places[0].file}", start, end - start)
    return [span[place.offset - start : place.offset - start + place.length] for place in places]


def is_intact(folder: Path, place: WarcPlace) -> bool:
    """Whether a record is still in its local file, and whole."""
    with suppress(FileNotFoundError, DamagedRecordError):
        return bool(record_fields(read_members(folder, [place], None)[0]))
    return False


def new_name() -> str:
    """A file name that sorts by time, and that no other worker will choose."""
    return f"{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(4)}{SUFFIX}"


def members(path: Path, known: dict[int, int] | None = None) -> Iterator[tuple[int, bytes]]:
    """The offset and bytes of each whole record. After one that is cut or damaged, reading goes on at the next.

    Members in `known`, which maps offsets to lengths, are stepped over without being read.
    """
    if not path.stat().st_size:  # An empty file cannot be mapped.
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        offset = 0
        while 0 <= offset < len(content):
            if known and offset in known:
                offset += known[offset]
            elif end := member_end(content, offset):
                yield offset, content[offset:end]
                offset = end
            else:
                offset = content.find(GZIP_START, offset + 1)


def member_end(file: mmap.mmap | IO[bytes], offset: int) -> int | None:
    """Where the record at an offset ends, if it is a whole gzip member."""
    file.seek(offset)
    inflater, opening, end = zlib.decompressobj(wbits=_GZIP), b"", offset
    while not inflater.eof and (part := file.read(_READ_BYTES)):
        end += len(part)
        try:
            inflated = inflater.decompress(part)
        except _ZlibError:
            return None
        opening += inflated[: len(_RECORD_START) - len(opening)]
    # A body that was sent as gzip can stand verbatim inside a damaged record, and is a whole member too.
    return end - len(inflater.unused_data) if inflater.eof and opening == _RECORD_START else None


def _header_pairs(head: str) -> Iterator[tuple[str, str]]:
    for line in head.split("\r\n")[1:]:
        name, _, value = line.partition(": ")
        yield name, value


def _record(kind: str, moment: float, fields: dict[str, str], block: bytes) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "WARC-Date": f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    head = "".join(["WARC/1.1\r\n", *(f"{name}: {value}\r\n" for name, value in fields.items()), "\r\n"])
    return zlib.compress(head.encode() + block + b"\r\n\r\n", wbits=_GZIP)


def _digest(content: bytes) -> str:
    # SHA-1 in base 32 is what the tools of web archives index by.
    return "sha1:" + base64.b32encode(hashlib.sha1(content, usedforsecurity=False).digest()).decode()
