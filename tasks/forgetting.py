"""Drop all that a crawl holds of one site."""

from collections.abc import Iterable

from models.errors import BusyError
from models.outcomes import Outcome, State
from models.text.lexicon import lexicon
from models.web.sites import belongs_to
from storage import Connection
from storage.archive import cdxj, warc, warc_files
from storage.corpus import phrases, search, texts
from storage.crawl import ARCHIVE_LOCK, CRAWL_LOCK, PHRASES_LOCK, Crawl
from storage.crawling import frontier, hosts
from storage.folder import WARC_FOLDER
from tasks.nightly.score_phrases import rescore_phrases
from tasks.page_changes import drop_pages
from tasks.recovery import recover
from tasks.rules import admission_of
from tasks.scoring import refit

_BATCH = 2_000


def forget(crawl: Crawl, site: str) -> tuple[int, list[str]]:
    """Drop a site's pages, phrases and local responses, and never fetch it again.

    Returns the number of pages dropped, and the archived WARC files that still hold some of its responses.
    """
    database = crawl.database
    if database.is_locked(CRAWL_LOCK):
        raise BusyError.crawling(crawl.name)
    with database.lock(CRAWL_LOCK), database.lock(PHRASES_LOCK), database.lock(ARCHIVE_LOCK):
        recover(crawl)
        with database.writing() as connection:
            hosts.forget_site(connection, site)
            ids = [
                identity
                for identity, url in frontier.of_domain(connection, site.partition("/")[0])
                if belongs_to(url, site)
            ]
            frontier.move(connection, ids, State.SKIPPED, outcome=Outcome.FORGOTTEN, due_at=None)
            dropped = drop_pages(connection, ids, admission_of(crawl, connection))
            if dropped and database.is_sqlite:
                _rebuild_search(connection)
            holders = warc_files.offsets_of(connection, ids)
            archived = {file.name: file.archived_to for file in warc_files.finished(connection)}
        rescore_phrases(crawl)
        with database.writing() as connection:
            phrases.drop_unused(connection)
        for name, offsets in holders.items():
            if not archived.get(name):
                _rewrite_without(crawl, name, offsets)
    refit(crawl)
    return dropped, [f"{archived[name]}/{WARC_FOLDER}/{name}" for name in holders if archived.get(name)]


def _rebuild_search(connection: Connection) -> None:
    search.clear(connection)
    after = 0
    while batch := list(texts.every_text(connection, after, _BATCH)):
        terms = [[lexicon(language).indexed_terms(part) for part in parts] for _, language, *parts in batch]
        search.index(connection, [page[0] for page in batch], *zip(*terms, strict=True))
        after = batch[-1][0]


def _rewrite_without(crawl: Crawl, name: str, offsets: Iterable[int]) -> None:
    old, dropped = crawl.folder / WARC_FOLDER / name, set(offsets)
    writer = warc.WarcWriter(old.parent)
    # The first record describes the old file.
    kept = (pair for pair in warc.members(old) if pair[0] and pair[0] not in dropped)
    moved = {offset: writer.append(member).offset for offset, member in kept}
    with crawl.database.writing() as connection:
        warc_files.replace_file(connection, name, writer.close(), moved)
    old.unlink()
    cdxj.path_for(old).unlink(missing_ok=True)
