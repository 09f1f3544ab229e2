"""Export pages as a folder of Markdown files with YAML front matter.

Each file is signed with the id of its crawl and a hash of its name and content. A file without a true signature was
written, edited or renamed by someone else, and is never replaced or removed. Nothing else keeps track of the files, so
an export can be killed at any moment.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from thresher.models.errors import ThresherError
from thresher.records import Record, as_json
from thresher.storage.folder import replacing

# With the hash and the affixes of a partial file, a name stays within the 143 bytes that eCryptfs allows.
_HOST_BYTES, _WORDS_BYTES = 40, 110
_HASH_DIGITS = 12
_SIGNATURE = re.compile(rb"---\n# thresher (\S+) ([0-9a-f]{%d})\n" % _HASH_DIGITS)
_SIGNATURE_BYTES = 200


@dataclass(slots=True)
class FolderChanges:
    """What an export did besides writing pages."""

    removed: int = 0
    spared: list[str] = field(default_factory=list)  # Files of someone else's that have the names of pages.


def write_folder(records: Iterable[Record], folder: Path, crawl_id: str, *, removes_others: bool) -> FolderChanges:
    """Write a file for each page. With `removes_others`, the crawl's other files there go once that has ended well."""
    if folder.exists() and not folder.is_dir():
        raise ThresherError(f"{folder} is a file. Markdown is exported to a folder, with a file for each page.")
    folder.mkdir(parents=True, exist_ok=True)
    changes, others = FolderChanges(), {_composed(path): path.name for path in folder.glob("*.md")}
    for record in records:
        path = folder / os.fsdecode(file_name(record["url"]).encode())  # UTF-8 in any locale.
        others.pop(_composed(path), None)
        content, exists = _signed(path, _unsigned(record), crawl_id), os.path.lexists(path)
        if exists and _signer(path) is None:
            changes.spared.append(path.name)
        elif not exists or path.read_bytes() != content:
            with replacing(path, syncs=False) as file:
                file.write(content)
    for path in (folder / name for name in others.values() if removes_others):
        if _signer(path) == crawl_id:
            path.unlink()
            changes.removed += 1
    return changes


def file_name(url: str) -> str:
    """The words of a URL and a hash of it, such as `en-wikipedia-org-wiki-owl-14ee3ef0bae3.md`.

    It has only letters, digits and hyphens before its suffix, so no system takes it for a path, an option or a device.
    """
    parts = urlsplit(url)
    host = (parts.hostname or "").removeprefix("www.")
    with suppress(UnicodeError):
        host = host.encode().decode("idna")
    host = _cut(_words(host), _HOST_BYTES)
    *folders, last = (_words(unquote(segment)) for segment in parts.path.rstrip("/").split("/"))
    room = _WORDS_BYTES - _size(f"{host}-{last}")
    kept = [last]
    while folders and (room := room - _size(f"-{folders[-1]}")) >= 0:  # The end of a path says the most.
        kept.insert(0, folders.pop())
    words = _cut(_words("-".join([host, *kept, unquote(parts.query)])), _WORDS_BYTES)
    return f"{words or 'page'}-{_hash(url.encode())}.md"


def _words(text: str) -> str:
    """Marks count as letters, since Hindi and Thai write vowels with them."""
    kept = (letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text.lower())
    return unicodedata.normalize("NFC", "-".join("".join(kept).split()))


def _size(text: str) -> int:
    return len(unicodedata.normalize("NFD", text).encode())  # Some file systems store names so.


def _cut(words: str, most_bytes: int) -> str:
    words = words[:most_bytes]
    while _size(words) > most_bytes:
        words = words[:-1]
    return words.rstrip("-")


def _unsigned(record: Record) -> bytes:
    fields = (
        f"{name}: {value.isoformat() if isinstance(value, datetime) else as_json(value)}\n"
        for name, value in record.items()
        if name not in {"text", "markdown"}
    )
    return "".join([*fields, "---\n\n", record["markdown"].removesuffix("\n"), "\n"]).encode()


def _signed(path: Path, rest: bytes, crawl_id: str) -> bytes:
    return f"---\n# thresher {crawl_id} {_hash(_composed(path) + rest)}\n".encode() + rest


def _composed(path: Path) -> bytes:
    """A file's name as it was given. HFS+ lists names decomposed."""
    return unicodedata.normalize("NFC", os.fsencode(path.name).decode(errors="replace")).encode()


def _signer(path: Path) -> str | None:
    """The id of the crawl that wrote a file, if the file is as that left it."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        if not (signature := _SIGNATURE.match(start := file.read(_SIGNATURE_BYTES))):
            return None
        content, crawl_id = start + file.read(), signature[1].decode(errors="replace")
    return crawl_id if content == _signed(path, content[signature.end() :], crawl_id) else None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]
