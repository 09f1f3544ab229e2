"""Read all outdated pages again, a batch at a time. Each batch is committed, so a second pass finishes a first."""

from collections.abc import Callable, Iterator
from contextlib import closing

from thresher.models.errors import ThresherError
from thresher.models.links.selection import LARGEST_ROUND
from thresher.models.reader import RereadSummary
from thresher.storage import definition, facts
from thresher.storage.corpus import outdated, pages
from thresher.storage.crawl import ARCHIVE_LOCK, PHRASES_LOCK, RANKING_LOCK, Crawl
from thresher.storage.folder import WARC_FOLDER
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
        for url_ids in _batches(crawl):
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
