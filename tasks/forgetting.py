"""Drop all that a crawl holds of one site. Each step looks for the site afresh, so a second run finishes a first."""

from thresher.models.errors import BusyError, ThresherError
from thresher.models.web.sites import belongs_to
from thresher.storage.archive import warc_files
from thresher.storage.archive.erasure import Eraser
from thresher.storage.corpus import phrases
from thresher.storage.crawl import ARCHIVE_LOCK, CRAWL_LOCK, PHRASES_LOCK, Crawl
from thresher.storage.crawling import hosts
from thresher.storage.folder import WARC_FOLDER, archive_url
from thresher.storage.forgetting import drop_site, urls_of, wipe_free_space
from thresher.tasks.nightly.score_phrases import rescore_phrases
from thresher.tasks.page_changes import drop_pages
from thresher.tasks.recovery import recover
from thresher.tasks.rules import admission_of
from thresher.tasks.scoring import refit


def forget(crawl: Crawl, site: str) -> tuple[int, list[str]]:
    """Drop a site from the database, the WARC files and S3, and never fetch it again.

    Returns the number of pages dropped, and each place that may still hold some of the site, with the cause.
    """
    database = crawl.database
    if database.is_locked(CRAWL_LOCK):
        raise BusyError.crawling(crawl.name)
    with database.lock(CRAWL_LOCK), database.lock(PHRASES_LOCK), database.lock(ARCHIVE_LOCK):
        recover(crawl)
        with database.writing() as connection:
            hosts.forget_site(connection, site)
            own = urls_of(connection, site)
            dropped = drop_pages(connection, own.keys(), admission_of(crawl, connection))
            drop_site(connection, site, own)
        rescore_phrases(crawl)
        with database.writing() as connection:
            phrases.drop_unused(connection)
        left = _erase_responses(crawl, site)
        try:
            refit(crawl)
            wipe_free_space(database)
        except ThresherError as error:
            left.append(f"The database's free space: {error}")
    return dropped, left


def _erase_responses(crawl: Crawl, site: str) -> list[str]:
    def wanted_in(name: str) -> dict[int, int]:
        with crawl.database.reading() as connection:
            return warc_files.places_in(connection, name)

    with crawl.database.reading() as connection:
        buckets = {file.archived_to for file in warc_files.finished(connection) if file.archived_to}
    if crawl.settings.archive_to:  # An upload may have arrived without being recorded.
        buckets.add(archive_url(crawl.settings))
    eraser = Eraser(lambda url: belongs_to(url, site), wanted_in)
    eraser.erase_folder(crawl.folder / WARC_FOLDER)
    for url in sorted(buckets):
        eraser.erase_bucket(url)
    return eraser.left
