"""What runs inside the worker processes. Importing this never imports Prefect or the database."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from thresher.models import limits
from thresher.models.errors import NotInS3Error, ThresherError
from thresher.models.fetching import FetchOrder, FetchReport, WarcPlace
from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Kind
from thresher.storage.archive.warc import DamagedRecordError, read_members, read_record

if TYPE_CHECKING:
    from thresher.models.reading import Reading, ReadingRules
    from thresher.tasks.fetching.fetcher import Fetcher


@dataclass(frozen=True, slots=True)
class StoredResponse:
    """A response to parse."""

    url_id: int
    place: WarcPlace
    archived_to: str | None
    expected: Kind
    is_seed: bool
    may_be_lost: bool = False  # If its record is missing or damaged, it is unreadable, and the batch goes on.


@dataclass(slots=True)
class _Worker:
    fetcher: "Fetcher | None" = None


_worker = _Worker()


def warm_up_fetcher() -> None:
    """Import what fetching needs, while Prefect is still starting."""
    import thresher.tasks.fetching.fetcher  # noqa: F401


def warm_up_parser() -> None:
    """Load what parsing needs, while Prefect is still starting."""
    from thresher.models.parsing.document import Document
    from thresher.models.reading import analyse

    analyse(Document(text="warm"), "http://localhost/", b"")


def exchange(order: FetchOrder, warc_folder: Path, *, report_seconds: float, close_file: bool) -> FetchReport | None:
    """Exchange requests for responses with this process's fetcher."""
    from thresher.tasks.fetching.fetcher import Fetcher

    if _worker.fetcher is None:
        if order.settings is None:
            return None
        _worker.fetcher = Fetcher(order.settings, warc_folder)
    return _worker.fetcher.exchange(order, report_seconds=report_seconds, close_file=close_file)


def parse_batch(responses: Sequence[StoredResponse], rules: "ReadingRules", warc_folder: Path) -> list["Reading"]:
    """Parse stored responses. A page that hangs a parser, even in C, ends this process."""
    readings = []
    for (file, archived_to), group in groupby(responses, lambda stored: (stored.place.file, stored.archived_to)):
        run = list(group)
        try:
            members = read_members(warc_folder, [stored.place for stored in run], archived_to)
        except (FileNotFoundError, NotInS3Error):
            if not all(stored.may_be_lost for stored in run):
                raise
            readings += [_lost(stored, f"{file} is missing") for stored in run]
        else:
            readings += [
                _parse(stored, member, rules, warc_folder) for stored, member in zip(run, members, strict=True)
            ]
    return readings


def _parse(stored: StoredResponse, member: bytes, rules: "ReadingRules", warc_folder: Path) -> "Reading":
    from thresher.models.reading import read_response

    try:
        response = read_record(member)
    except DamagedRecordError as error:
        if stored.may_be_lost:
            return _lost(stored, f"{stored.place.file} is damaged")
        raise ThresherError(
            f"{warc_folder / stored.place.file} is damaged at byte {stored.place.offset:,} ({error})."
        ) from None
    signal.alarm(limits.PARSE_SECONDS)  # With no handler, the signal kills.
    try:
        return read_response(stored.url_id, response, rules, expected=stored.expected, is_seed=stored.is_seed)
    finally:
        signal.alarm(0)


def _lost(stored: StoredResponse, cause: str) -> "Reading":
    from thresher.models.reading import Reading

    return Reading(url_id=stored.url_id, outcome=Outcome.UNREADABLE, detail=cause)
