"""The pages that an earlier reader stored, and that await a new reading."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select, update

from thresher.models.reader import READER
from thresher.storage import facts
from thresher.storage.bulk import among, insert_into
from thresher.storage.conditions import WITH_FEATURES
from thresher.storage.schema import bands, features, pages

# A title on more pages than this is their site's, and no sign of a copy.
_MOST_NAMESAKES = 20
_AWAITS = pages.c.last_reader < READER
_IS_COPY = pages.c.duplicate_of.is_not(None)


def count(connection: Connection) -> int:
    """How many there are, with copies and hidden pages."""
    return connection.execute(select(func.count()).where(_AWAITS)).scalar_one()


def exist(connection: Connection) -> bool:
    """Whether there are any."""
    oldest = connection.scalar(select(func.min(pages.c.last_reader)))
    return oldest is not None and oldest < READER


def after(connection: Connection, number: int, most: int, *, with_copies: bool) -> dict[int, int]:
    """The URL ids of the next ones, by page number."""
    awaits = pages.c.last_reader + 0 < READER  # Through the index, each batch would sort them all.
    query = select(pages.c.number, pages.c.url_id).where(awaits, pages.c.number > number)
    query = query if with_copies else query.where(~_IS_COPY)
    return dict(connection.execute(query.order_by(pages.c.number).limit(most)).all())


def of(connection: Connection, url_ids: Iterable[int]) -> list[int]:
    """Those of some URLs that have one, primary addresses first."""
    query = select(pages.c.url_id).where(among(connection, pages.c.url_id, url_ids), _AWAITS)
    return list(connection.scalars(query.order_by(_IS_COPY, pages.c.number)))


def mark_tried(connection: Connection, url_ids: Iterable[int]) -> None:
    """Stop awaiting a reading of pages that could not get one."""
    connection.execute(
        update(pages).where(among(connection, pages.c.url_id, url_ids), _AWAITS).values(last_reader=READER)
    )


def try_again(connection: Connection) -> None:
    """Undo that, since a WARC file may be back. Pages that were rejected stay so."""
    was_tried = pages.c.reader < READER, ~_AWAITS, pages.c.rejected_as.is_(None)
    connection.execute(update(pages).where(*was_tried).values(last_reader=pages.c.reader))


def add_bands(connection: Connection) -> None:
    """Once, let new pages find their copies among these by bytes and by title, since their texts may differ."""
    if facts.read(connection, facts.Fact.BANDS_FOR_READER, 0) == READER:
        return
    titles = select(features.c.title_hash).group_by(features.c.title_hash).having(func.count() <= _MOST_NAMESAKES)
    for band, conditions in (
        (features.c.body_hash, []),
        (features.c.title_hash, [features.c.title_hash.in_(titles.correlate(None))]),
    ):
        rows = select(band, pages.c.number).select_from(WITH_FEATURES).where(pages.c.reader < READER, *conditions)
        connection.execute(insert_into(connection, bands).from_select(["band", "page"], rows).on_conflict_do_nothing())
    facts.write(connection, facts.Fact.BANDS_FOR_READER, READER)
