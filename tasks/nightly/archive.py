"""Index finished WARC files, and move them to S3."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from thresher.models.errors import BusyError, ThresherError
from thresher.models.fetching import WarcFile
from thresher.models.text.counting import counted
from thresher.storage.archive import cdxj, warc_files
from thresher.storage.archive.s3 import S3Folder
from thresher.storage.crawl import ARCHIVE_LOCK, CRAWL_LOCK, Crawl
from thresher.storage.folder import WARC_FOLDER, archive_url, write_atomically
from thresher.tasks.recovery import recover
from thresher.tasks.step import step


@step("archive")
def archive(crawl: Crawl) -> str:
    """Upload what is new. A local file is removed only after its copy has been read back and its hash matches."""
    with crawl.database.lock(ARCHIVE_LOCK):
        # A file that a killed run left open can be finished, unless a crawl is running.
        with suppress(BusyError), crawl.database.lock(CRAWL_LOCK, seconds=0):
            recover(crawl)
        with crawl.database.reading() as connection:
            files = warc_files.finished(connection)
            unindexed = set(warc_files.finished(connection, unindexed_only=True))
        folder = crawl.folder / WARC_FOLDER
        pending = [file for file in files if file in unindexed or (crawl.settings.archive_to and not file.archived_to)]
        damaged = [file for file in pending if not file.archived_to and not _is_whole(folder, file)]
        sound = [file for file in pending if file not in damaged]
        summary = _upload(crawl, sound, files) if crawl.settings.archive_to else _index_locally(crawl, sound)
    if damaged:
        raise ThresherError(
            f"{folder / damaged[0].name} is missing, or is not the {damaged[0].size:,} bytes that were written. "
            "Put it back to archive it. All sound files are done."
        )
    return summary


def _index_locally(crawl: Crawl, files: list[WarcFile]) -> str:
    folder = crawl.folder / WARC_FOLDER
    for file in files:
        if not file.archived_to:
            write_atomically(cdxj.path_for(folder / file.name), cdxj.index_of(folder / file.name))
            _record(crawl, file)
    return f"No bucket is set, so the WARC files and their indexes stay in {folder}."


def _upload(crawl: Crawl, files: list[WarcFile], finished: list[WarcFile]) -> str:
    store, folder = S3Folder(archive_url(crawl.settings)), crawl.folder / WARC_FOLDER
    store.check()
    for file in files:
        _archive_file(crawl, store, file)
        _remove(folder / file.name)
    for file in finished:
        if file.archived_to:  # An earlier run may have been killed before it could remove it.
            _remove(folder / file.name)
    size = sum(file.size for file in files) / 2**20
    return f"Archived {counted(len(files), 'WARC file')} ({size:,.1f} MB) to {store.url}."


def _archive_file(crawl: Crawl, store: S3Folder, file: WarcFile) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if file.archived_to:  # A Dask worker put it there, without an index.
            store, path = S3Folder(file.archived_to), Path(scratch, file.name)
            store.download(f"{WARC_FOLDER}/{file.name}", path)
        else:
            path = crawl.folder / WARC_FOLDER / file.name
            store.upload(path, f"{WARC_FOLDER}/{file.name}")
        index = cdxj.path_for(Path(scratch, file.name))
        index.write_bytes(cdxj.index_of(path))
        store.upload(index, f"{WARC_FOLDER}/{index.name}")
    _record(crawl, replace(file, archived_to=store.url))


def _is_whole(folder: Path, file: WarcFile) -> bool:
    return (folder / file.name).exists() and (folder / file.name).stat().st_size == file.size


def _record(crawl: Crawl, file: WarcFile) -> None:
    with crawl.database.writing() as connection:
        warc_files.record(connection, [file], is_indexed=True)


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    cdxj.path_for(path).unlink(missing_ok=True)
