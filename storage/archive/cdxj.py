"""The CDXJ index of a WARC file, as replay tools such as pywb read it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from thresher.models.web.urls import resolve
from thresher.storage.archive import warc
from thresher.storage.archive.surt import surt_key

SUFFIX = ".cdxj"
# The warcinfo record that opens a file takes about 300 bytes, and no response takes as few as the rest of these.
_INFO_BYTES = 500


def path_for(warc_path: Path) -> Path:
    """Where the index of a WARC file goes."""
    return warc_path.with_name(warc_path.name.removesuffix(warc.SUFFIX) + SUFFIX)


def index_of(path: Path) -> bytes:
    """One sorted line for each whole response: its SURT key, its time, and where its record stands."""
    lines = []
    for offset, member in warc.members(path):
        fields, _ = warc.record_fields(member)
        if fields["WARC-Type"] == "response":
            response = warc.read_record(member)
            entry = {
                "url": response.url,
                "mime": response.header("content-type").partition(";")[0].strip() or "unk",
                "status": str(response.status),
                "digest": fields["WARC-Payload-Digest"],
                "length": str(len(member)),
                "offset": str(offset),
                "filename": path.name,
            }
            lines.append(
                (
                    f"{surt_key(response.url)} {re.sub(r'[^0-9]', '', fields['WARC-Date'])[:14]} {json.dumps(entry)}\n"
                ).encode()
            )
    return b"".join(sorted(lines))


def without(index: bytes, is_unwanted: Callable[[str], bool]) -> bytes:
    """An index without the lines of some URLs, nor any damaged line, which may be one of theirs."""
    return b"".join(line for line, url, _, _ in _read(index) if not is_unwanted(url))


def covers(index: bytes, size: int) -> bool:
    """Whether an index lists every byte of a WARC file of this size, from its first response on."""
    places = [(offset, length) for _, _, offset, length in _read(index)]
    first = min((offset for offset, _ in places), default=0)
    return first <= _INFO_BYTES and first + sum(length for _, length in places) == size


def _read(index: bytes) -> Iterator[tuple[bytes, str, int, int]]:
    for line in index.splitlines(keepends=True):
        with suppress(ValueError, LookupError):
            entry = json.loads(line.split(b" ", 2)[2])
            if resolve(entry["url"]):
                yield line, entry["url"], int(entry["offset"]), int(entry["length"])
