"""Erase the responses of some URLs from WARC files and their indexes, on the disk and in S3.

A record is overwritten by a blank one of the same length, so every other record keeps its file and its offset. Each
file is then replaced in one step that no database or index has to follow, and a run that is cut short can start over.
"""

import os
import shutil
import struct
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from thresher.models.errors import ThresherError
from thresher.storage.archive import cdxj, warc
from thresher.storage.archive.s3 import S3Folder, Version
from thresher.storage.folder import WARC_FOLDER, replacing, write_atomically

_GZIP_HEADER, _GZIP_TRAILER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff", struct.Struct("<II")
# RFC 1951 section 3.2.4: whether it is the last block, its length, and the complement of that.
_STORED_BLOCK, _BLOCK_BYTES = struct.Struct("<?HH"), 0xFFFF
_SUFFIXES = (warc.SUFFIX, cdxj.SUFFIX)


@dataclass(slots=True)
class Eraser:
    """Erases from one place after another. A file that fails is noted in `left`, and the others are still done."""

    is_unwanted: Callable[[str], bool]
    # By a file's name, the offsets and lengths of the records that are known to be wanted.
    wanted_in: Callable[[str], dict[int, int]]
    left: list[str] = field(default_factory=list)

    def erase_folder(self, folder: Path) -> None:
        """Erase from local files, which nothing else may be writing to."""
        for path in sorted(folder.glob("*")):
            with self._noting_failure(str(path)):
                if path.suffix == ".partial":  # A replacement that was cut short.
                    path.unlink()
                elif path.name.endswith(_SUFFIXES):
                    self._erase_file(path)

    def erase_bucket(self, url: str) -> None:
        """Erase from the latest version of each object, and then delete the older versions that need it."""
        with self._noting_failure(url):
            store = S3Folder(url)
            latest = {version.name: version for version in _versions(store) if version.is_latest}
            clean = set()
            for name, version in latest.items():
                with self._noting_failure(f"{url}/{name}"):
                    if not self._index_clears(store, version, latest):
                        with _downloaded(store, version) as path:
                            if self._erase_file(path):
                                store.upload(path, name)
                    clean.add(name)
            for version in _versions(store):
                if not version.is_latest:
                    with self._noting_failure(f"{url}/{version.name}, version {version.id}"):
                        self._delete_old(store, version, is_replaced=version.name in clean)

    def _index_clears(self, store: S3Folder, version: Version, latest: dict[str, Version]) -> bool:
        """Whether a WARC file's index accounts for all of it and has no unwanted URL, which saves its download."""
        listed = latest.get(cdxj.path_for(Path(version.name)).as_posix())
        if not listed:  # It is an index itself, or has none.
            return False
        with _downloaded(store, listed) as path:
            index = path.read_bytes()
        return cdxj.covers(index, version.size) and cdxj.without(index, self.is_unwanted) == index

    def _delete_old(self, store: S3Folder, version: Version, *, is_replaced: bool) -> None:
        with _downloaded(store, version) as path:
            if not self._erase_file(path):
                return
        if not is_replaced:
            raise ThresherError("No later version has its other records, so it is kept. Restore it or delete it.")
        store.delete(version)

    def _erase_file(self, path: Path) -> bool:
        """Returns whether the file had anything to erase."""
        if path.name.endswith(cdxj.SUFFIX):
            index = path.read_bytes()
            if is_changed := (kept := cdxj.without(index, self.is_unwanted)) != index:
                write_atomically(path, kept)
            return is_changed
        if spans := list(self._unwanted_spans(path)):
            with path.open("rb") as old, replacing(path) as new:
                shutil.copyfileobj(old, new)
                for start, end in spans:
                    new.seek(start)
                    new.write(_blank(end - start) if end - start >= _SHORTEST_BLANK else bytes(end - start))
        return bool(spans)

    def _unwanted_spans(self, path: Path) -> Iterator[tuple[int, int]]:
        """The unwanted records, and any damaged bytes that are not known to be a wanted one's."""
        kept = dict(self.wanted_in(path.name))
        unwanted: dict[int, int] = {}
        for offset, member in warc.members(path, kept):
            url = warc.record_fields(member)[0].get("WARC-Target-URI")
            (unwanted if url and self.is_unwanted(url) else kept)[offset] = len(member)
        yield from ((offset, offset + length) for offset, length in unwanted.items())
        size, end = path.stat().st_size, 0
        with path.open("rb") as file:
            for offset, length in [*sorted((kept | unwanted).items()), (size, 0)]:
                gap = min(offset, size) - end
                if gap > 0 and (gap >= _SHORTEST_BLANK or any(os.pread(file.fileno(), gap, end))):
                    yield end, end + gap
                end = max(end, offset + length)

    @contextmanager
    def _noting_failure(self, place: str) -> Iterator[None]:
        try:
            yield
        except (ThresherError, OSError) as error:
            self.left.append(f"{place}: {error}")


def _versions(store: S3Folder) -> list[Version]:
    return [version for version in store.versions(WARC_FOLDER) if version.name.endswith(_SUFFIXES)]


@contextmanager
def _downloaded(store: S3Folder, version: Version) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="thresher-") as scratch:
        path = Path(scratch, Path(version.name).name)
        store.download(version.name, path, None if version.is_latest else version.id)
        yield path


def _blank_record(padding: int) -> bytes:
    head = (
        f"WARC/1.1\r\nWARC-Type: metadata\r\nWARC-Record-ID: <urn:uuid:{uuid.uuid4()}>\r\n"
        f"WARC-Date: {datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\r\nContent-Type: text/plain\r\n"
        f"Content-Length: {padding:012}\r\n\r\n"
    )
    return head.encode() + b" " * padding + b"\r\n\r\n"


# Well below any record that is written, whose id and digests do not compress.
_SHORTEST_BLANK = len(_GZIP_HEADER) + _STORED_BLOCK.size + len(_blank_record(0)) + _GZIP_TRAILER.size


def _blank(length: int) -> bytes:
    """A record of spaces, as a gzip member of just this length. Only uncompressed blocks make a length exact."""
    room = length - len(_GZIP_HEADER) - _GZIP_TRAILER.size
    blocks = -(-room // (_STORED_BLOCK.size + _BLOCK_BYTES))
    record = _blank_record(length - _SHORTEST_BLANK - (blocks - 1) * _STORED_BLOCK.size)
    parts = [_GZIP_HEADER]
    for number in range(blocks):
        block = record[number * _BLOCK_BYTES : (number + 1) * _BLOCK_BYTES]
        parts += [_STORED_BLOCK.pack(number == blocks - 1, len(block), len(block) ^ 0xFFFF), block]
    return b"".join([*parts, _GZIP_TRAILER.pack(zlib.crc32(record), len(record))])
