"""What surrounds a round's steps: finding its session, preparing a rerun, and recording a failure."""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from thresher.models.errors import StorageError, ThresherError
from thresher.storage.archive import warc
from thresher.storage.crawling import fetches, rounds
from thresher.storage.crawling.rounds import RoundState
from thresher.tasks.recovery import recover, rest_hosts
from thresher.tasks.session import Session, session_of


@contextmanager
def running_round(folder: str, number: int, flags: Mapping[str, Any], flow_run: str | None) -> Iterator[Session]:
    """The session for a round. A rerun waits here for the crawl's lock."""
    with session_of(folder, flags, wait=True) as session:
        with session.crawl.database.writing() as connection:
            if not rounds.get_round(connection, number):
                raise ThresherError(f"{folder} has no round {number}.")
            rounds.update_round(connection, number, flow_run=flow_run)
        try:
            if session.is_rerun(number):
                _prepare_rerun(session, number)
            yield session
        except OSError as error:
            if error.errno not in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
                _record_failure(session, number, error)
                raise
            raise StorageError(f"The disk that holds {folder} is full ({error.strerror}).") from error
        except StorageError:
            raise  # No fault of the round's own. The next run finishes it.
        except Exception as error:
            _record_failure(session, number, error)
            raise
        finally:
            session.release_fetcher(number)


def cause_of(error: object) -> str:
    """Why a round failed, in one line."""
    cause = error if isinstance(error, ThresherError) else f"{type(error).__name__}: {getattr(error, 'orig', error)}"
    return " ".join(str(cause).split())[:500]


def _prepare_rerun(session: Session, number: int) -> None:
    crawl = session.crawl
    session.connect()
    if not session.progress.finished:  # Otherwise this session's own WARC file is open, and it has recovered already.
        recover(crawl)
    with crawl.database.reading() as connection:
        fetched = fetches.awaiting_commit(connection, number)
    lost = [
        one.fetch.url_id
        for one in fetched
        if (place := one.fetch.place) and not one.archived_to and not warc.is_intact(session.warc_folder, place)
    ]
    with crawl.database.writing() as connection:
        fetches.drop(connection, number, lost)
        rest_hosts(crawl, connection, (request.url for request in fetches.unfetched(connection, number)))


def _record_failure(session: Session, number: int, error: Exception) -> None:
    if session.is_stopping:  # The stop may have ended its workers. The next run finishes it.
        return
    with suppress(StorageError), session.crawl.database.writing() as connection:
        if (stored := rounds.get_round(connection, number)) and stored.state != RoundState.DONE:
            rounds.update_round(connection, number, state=RoundState.FAILED, error=cause_of(error))
