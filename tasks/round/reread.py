"""Give stored pages today's reading, by the steps of a round. It makes no request, and leaves the frontier alone."""

from collections.abc import Collection
from contextlib import suppress

from thresher.models.errors import S3Error
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.selection import LARGEST_ROUND
from thresher.models.outcomes import Outcome
from thresher.storage.corpus import outdated
from thresher.storage.crawl import RANKING_LOCK, Crawl
from thresher.storage.crawling import frontier, journal
from thresher.tasks.page_changes import save_changes
from thresher.tasks.round.commit import new_pages
from thresher.tasks.round.parse import Parsed, parse
from thresher.tasks.round.score import Judged, Scored, pages_around, score
from thresher.tasks.rules import admission_of
from thresher.tasks.step import step
from thresher.tasks.workers.local import Workers


def reread_around(crawl: Crawl, workers: Workers, parsed: list[Parsed]) -> None:
    """Read again the outdated pages that a round's responses will be compared with.

    Only texts from one reader show what is an edit, a wall or a copy.
    """
    with crawl.database.reading() as connection:
        if not outdated.exist(connection):
            return
    readings = [one.reading for one in parsed if one.reading.outcome is not Outcome.UNCHANGED]
    titles = [reading.page.fingerprint.title for reading in readings if reading.page]
    with crawl.database.writing() as connection:
        outdated.add_bands(connection)
        url_ids = outdated.of(connection, pages_around(connection, readings, in_bands=titles).addresses)
    with suppress(S3Error):  # A crawl does not depend on S3. `models.pages.life` then makes do with the stored text.
        for start in range(0, len(url_ids), LARGEST_ROUND):
            stored = parse_stored(crawl, workers, url_ids[start : start + LARGEST_ROUND])
            with crawl.database.lock(RANKING_LOCK):
                replace_readings(crawl, stored)


def parse_stored(crawl: Crawl, workers: Workers, url_ids: Collection[int]) -> list[Parsed]:
    """Parse the responses that gave some pages their text."""
    with crawl.database.reading() as connection:
        fetched = journal.behind_pages(connection, url_ids)
    return parse(crawl, workers, fetched)


def replace_readings(crawl: Crawl, parsed: list[Parsed]) -> list[Judged]:
    """Score and store the new readings of the pages that are still outdated. The caller holds the ranking lock."""
    with crawl.database.reading() as connection:
        awaiting = set(outdated.of(connection, [one.reading.url_id for one in parsed]))
    scored = score(crawl, [one for one in parsed if one.reading.url_id in awaiting])
    _commit(crawl, scored)
    return scored.pages


@step("commit readings")
def _commit(crawl: Crawl, scored: Scored) -> None:
    ids = [one.reading.url_id for one in scored.pages]
    with crawl.database.writing() as connection:
        rows = {row.id: row for row in frontier.known(connection, ids)}
        new = new_pages(0, scored.pages, UrlBatch(map(rows.__getitem__, ids)))  # Each keeps the number of its round.
        save_changes(connection, scored.changes, admission_of(crawl, connection), new, scored.version)
