"""Find the files to import, and read each one by what it is."""

import os
import re
import stat
import time
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from thresher.models import limits
from thresher.models.errors import ThresherError
from thresher.models.pages.captures import Capture, Damage, Skip
from thresher.models.web.urls import file_url
from thresher.storage.folder import WARC_FOLDER, is_crawl
from thresher.storage.importing.records import READ_ERRORS, RecordReader, is_warc
from thresher.storage.importing.responses import captures_in

# Heritrix ends a file's name with .open while it writes.
_WARC_NAME = re.compile(r"\.(?:warc|wet)(?:\.gz|\.zst)?(?:\.open)?$", re.IGNORECASE)
_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".rst"), "text/plain"),
    ".pdf": "application/pdf",
}
# A mirror of a site has pages with any name, such as index.php?p=1.
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head)\b", re.I | re.S)
_OPENING_BYTES = 4_096


def check_paths(paths: Sequence[Path], crawl_folder: Path) -> None:
    """Refuse a path that there is no reading."""
    if not paths:
        raise ThresherError("There is nothing to import. Give WARC files, documents or folders.")
    for path in paths:
        try:
            mode = path.stat().st_mode
        except OSError as error:
            raise ThresherError(f"{path} cannot be imported: {error.strerror}.") from None
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise ThresherError(f"{path} is neither a file nor a folder. Save what comes from a pipe to a file first.")
        if not os.access(path, os.R_OK):
            raise ThresherError(f"{path} cannot be imported: there is no permission to read it.")
        if path.resolve().is_relative_to(crawl_folder.resolve()):
            raise ThresherError(f"{path} is part of the crawl {crawl_folder}, and cannot be imported into it.")


def files_under(paths: Sequence[Path], crawl_folder: Path) -> Iterator[Path | Damage]:
    """Each file, in the order of names. Links are followed, and no folder is entered twice."""
    entered, pending = set[Path](), list(reversed(paths))
    while pending:
        path = pending.pop()
        try:
            mode, real = path.stat().st_mode, path.resolve()
            if real in entered or real.is_relative_to(crawl_folder):
                continue
            if stat.S_ISREG(mode):
                yield path
            elif stat.S_ISDIR(mode):
                entered.add(real)
                names = (entry for entry in path.iterdir() if not entry.name.startswith("."))
                # The rest of another crawl's folder is its database and its report.
                pending += path.glob(WARC_FOLDER) if is_crawl(path) else sorted(names, reverse=True)
        except OSError as error:
            yield Damage(str(path), None, error.strerror or str(error))


def read_file(path: Path, file: IO[bytes], most_bytes: int) -> Iterator[Capture | Skip | Damage]:
    """One item for each record of an archive, or one for a document."""
    opening = file.read(_OPENING_BYTES)
    if _WARC_NAME.search(path.name) or is_warc(opening):
        yield from _read_warc(file, str(path), most_bytes)
    elif path.suffix.lower() == ".wacz":
        yield from _read_wacz(file, str(path), most_bytes)
    elif not (content_type := _type_of(path, opening)):
        yield Skip.TYPE
    elif len(body := opening + file.read(max(most_bytes + 1 - len(opening), 0))) > most_bytes:
        yield Skip.TOO_LARGE
    elif not body.strip():
        yield Skip.EMPTY
    else:
        recorded = path.resolve().as_uri()
        yield Capture(
            url=file_url(recorded) or recorded,
            recorded_url=recorded,
            captured_at=time.time(),
            status=200,
            reason="OK",
            headers=(("Content-Type", content_type),),
            body=body,
        )


def _read_warc(file: IO[bytes], name: str, most_bytes: int) -> Iterator[Capture | Skip | Damage]:
    return captures_in(RecordReader(file, name, max(most_bytes, limits.SITEMAP_BYTES)), name, most_bytes)


def _read_wacz(file: IO[bytes], name: str, most_bytes: int) -> Iterator[Capture | Skip | Damage]:
    with zipfile.ZipFile(file) as package:
        for member in filter(_WARC_NAME.search, package.namelist()):
            try:
                with package.open(member) as inner:
                    yield from _read_warc(inner, f"{name}/{member}", most_bytes)
            except (*READ_ERRORS, RuntimeError) as error:  # The last is for a password, or an unknown compression.
                yield Damage(f"{name}/{member}", None, str(error))


def _type_of(path: Path, opening: bytes) -> str | None:
    if named := _TYPES.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return named
    return "application/pdf" if opening.startswith(b"%PDF-") else "text/html" if _HTML_START.match(opening) else None
