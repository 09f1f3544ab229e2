"""What surrounds a round's steps: finding its run, preparing a rerun, and recording a failure."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from thresher.models.errors import StorageError, ThresherError
from thresher.models.links.selection import LARGEST_ROUND
from thresher.storage.archive import warc
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import imports, journal, rounds
from thresher.storage.crawling.journal import Fetched
from thresher.storage.crawling.rounds import RoundState, StoredRound
from thresher.storage.folder import WARC_FOLDER
from thresher.tasks.fetch_service import FetchService
from thresher.tasks.recovery import recover
from thresher.tasks.run import Run, current_run, naming_a_full_disk, open_run


@contextmanager
def running_round(folder: str, number: int, flags: Mapping[str, Any], flow_run: str | None) -> Iterator[Run]:
    """The run for a round. A rerun waits here for the crawl's lock."""
    is_rerun = current_run(folder) is None
    with open_run(folder, flags, wait=True) as run:
        with run.crawl.database.writing() as connection:
            if not (stored := rounds.get_round(connection, number)):
                raise ThresherError(f"{folder} has no round {number}.")
            rounds.update_round(connection, number, flow_run=flow_run)
        try:
            with naming_a_full_disk(folder):
                if is_rerun:
                    _refetch_damaged(run, stored)
                yield run
        except StorageError:
            raise  # No fault of the round's own. The next run finishes it.
        except Exception as error:
            record_failure(run, number, error)
            raise


def cause_of(error: object) -> str:
    """Why a round failed, in one line."""
    cause = error if isinstance(error, ThresherError) else f"{type(error).__name__}: {getattr(error, 'orig', error)}"
    return " ".join(str(cause).split())[:500]


def _refetch_damaged(run: Run, stored: StoredRound) -> None:
    crawl = run.crawl
    recover(crawl)
    while lost := _lost_responses(crawl, stored.number):
        with crawl.database.writing() as connection:
            if imported := [one.fetch for one in lost if one.is_imported]:
                imports.withdraw(connection, stored.number, imported)
            journal.lease_again(connection, stored.number, [one.fetch.url_id for one in lost if not one.is_imported])
        FetchService(run, stored.run).finish_leases()
        with crawl.database.writing() as connection:  # This may bring more from the same damaged file.
            journal.claim(connection, stored.number, LARGEST_ROUND)


def _lost_responses(crawl: Crawl, number: int) -> list[Fetched]:
    with crawl.database.reading() as connection:
        local = [one for one in journal.awaiting_commit(connection, number) if not one.archived_to]
    folder = crawl.folder / WARC_FOLDER
    return [one for one in local if one.fetch.place and not warc.is_intact(folder, one.fetch.place)]


def record_failure(run: Run, number: int, error: object) -> None:
    """Mark a round as failed. It keeps the responses that it has claimed."""
    if run.stop.is_hurried:  # The stop may have ended its workers. The next run finishes it.
        return
    with suppress(StorageError), run.crawl.database.writing() as connection:
        if (stored := rounds.get_round(connection, number)) and stored.state != RoundState.DONE:
            rounds.update_round(connection, number, state=RoundState.FAILED, error=cause_of(error))
