"""Read all outdated pages again, a batch at a time. Each batch is committed, so a second pass finishes a first."""

from collections.abc import Callable, Iterator
from contextlib import closing

from thresher.models.errors import ThresherError
from thresher.models.links.selection import LARGEST_ROUND
from thresher.models.reader import RereadSummary
from thresher.storage import definition, facts
from thresher.storage.corpus import feed_titles, outdated, pages
from thresher.storage.crawl import ARCHIVE_LOCK, PHRASES_LOCK, RANKING_LOCK, Crawl
from thresher.storage.crawling import journal
from thresher.storage.folder import WARC_FOLDER
from thresher.tasks.round.parse import parse
from thresher.tasks.round.reread import parse_stored, replace_readings
from thresher.tasks.round.score import Judged
from thresher.tasks.scoring import has_new_topic
from thresher.tasks.step import step
from thresher.tasks.workers.local import Workers


def obstacle_to_rereading(crawl: Crawl) -> str | None:
    """Why new texts could not be given their relevance just now."""
    if crawl.scorer and not crawl.scorer.function:
        return "Pages await a new reading, which needs this crawl's own scorer: run `thresher reread` with --scorer."
    if has_new_topic(crawl):
        return "Pages await a new reading, but `thresher crawl` has a new topic or scorer to apply first."
    return None


def reread_outdated(crawl: Crawl, on_progress: Callable[[int, int], None]) -> RereadSummary:
    """Try each page that awaits a new reading, and report how many are done, of how many. A crawl can run beside it."""
    if obstacle := obstacle_to_rereading(crawl):
        raise ThresherError(obstacle)
    summary, unapplied = RereadSummary(), _unapplied(crawl)
    with crawl.database.reading() as connection:
        total = outdated.count(connection)
    on_progress(0, total)
    with closing(Workers(crawl.settings.processes, crawl.folder / WARC_FOLDER)) as workers:
        feed_dates = None
        for url_ids in _batches(crawl):
            if feed_dates is None:
                feed_dates = _reread_feeds(crawl, workers)
            with crawl.database.lock(ARCHIVE_LOCK):  # So that no WARC file moves, and no site is forgotten.
                parsed = parse_stored(crawl, workers, url_ids)
                with crawl.database.lock(RANKING_LOCK):
                    if has_new_topic(crawl) or _unapplied(crawl) - unapplied:
                        raise ThresherError("A run has changed the crawl's definition. Read its pages again to go on.")
                    _count(summary, replace_readings(crawl, parsed))
                with crawl.database.writing() as connection:
                    for _ in outdated.of(connection, set(url_ids) - {one.reading.url_id for one in parsed}):
                        summary.kept["no response is on record"] += 1
                    outdated.mark_tried(connection, url_ids)
                    pages.date_undated(connection, {one: feed_dates[one] for one in url_ids if one in feed_dates})
            if summary.total < total:
                on_progress(summary.total, total)
    with crawl.database.writing() as connection:
        outdated.add_bands(connection)  # For those that have kept their text.
    on_progress(total, total)  # A crawl may have read some of them.
    return summary


@step("drop earlier readings")
def drop_earlier_readings(crawl: Crawl) -> bool:
    """Drop the bands and word counts of texts that were replaced. Returns whether phrases had been indexed."""
    with crawl.database.lock(PHRASES_LOCK), crawl.database.writing() as connection:
        pages.drop_unused_bands(connection)
        facts.write_bytes(connection, facts.Fact.WORD_COUNTS, None)
        return bool(facts.read(connection, facts.Fact.PROMOTED_TO, 0))


def _reread_feeds(crawl: Crawl, workers: Workers) -> dict[int, float]:
    """Note the titles that the stored feeds give, date the pages that lack a date, and return the feeds' dates."""
    dates: dict[int, float] = {}
    with crawl.database.reading() as connection:
        layers = journal.feed_versions(connection)
    for layer in layers:
        for start in range(0, len(layer), LARGEST_ROUND):
            with crawl.database.lock(ARCHIVE_LOCK):
                feeds = [one.reading for one in parse(crawl, workers, layer[start : start + LARGEST_ROUND])]
                titles = {url_id: title for feed in feeds for url_id, title in feed.entry_titles.items()}
                with crawl.database.lock(RANKING_LOCK), crawl.database.writing() as connection:
                    feed_titles.save(connection, titles, {})
            for feed in feeds:
                dates |= {url_id: date for url_id, date in feed.links.rows[["id", "published"]].tolist() if date}
    with crawl.database.writing() as connection:
        pages.date_undated(connection, dates)  # Those that a crawl has read again.
    return dates


def _batches(crawl: Crawl) -> Iterator[list[int]]:
    """Primary addresses come first, so that each copy is compared with a text from the same reader."""
    for with_copies in False, True:
        last = 0
        while True:
            with crawl.database.reading() as connection:
                batch = outdated.after(connection, last, LARGEST_ROUND, with_copies=with_copies)
            if not batch:
                break
            yield list(batch.values())
            last = max(batch)


def _unapplied(crawl: Crawl) -> set[str]:
    with crawl.database.reading() as connection:
        return definition.changes(connection, crawl.settings) & (definition.SCOPE | definition.SEEDS)


def _count(summary: RereadSummary, judged: list[Judged]) -> None:
    for one in judged:
        if one.verdict.has_new_text:
            summary.read += 1
        elif one.verdict.address and (outcome := one.verdict.address.version.rejected_as):
            summary.rejected[outcome] += 1
        else:
            summary.kept[", ".join(filter(None, (one.reading.outcome, one.reading.detail)))] += 1
