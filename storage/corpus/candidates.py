"""Each page's candidate phrases, packed into one row."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, delete, func, select

from thresher.models.phrases.candidates import CANDIDATES_PER_PAGE, SIGHTING
from thresher.storage.bulk import among, in_batches, insert_rows
from thresher.storage.conditions import IS_SHOWN
from thresher.storage.schema import candidates, pages, shown_again

# Counting needs no spellings, which come last.
_SIGHTINGS = func.substr(candidates.c.packed, 1, 1 + CANDIDATES_PER_PAGE * SIGHTING.itemsize, type_=LargeBinary)


def is_new(after: int) -> ColumnElement[bool]:
    """Rows of pages past a watermark, or that were hidden and are shown again."""
    # As one list of keys, since an OR would have the database read every row.
    past = select(pages.c.number).where(pages.c.number > after).correlate(None)
    return candidates.c.page.in_(past.union(select(shown_again.c.page)))


def uncounted(connection: Connection) -> list[int]:
    """The pages that are shown again."""
    return list(connection.scalars(select(shown_again.c.page)))


def mark_counted(connection: Connection, numbers: Iterable[int]) -> None:
    """Take pages off that list."""
    connection.execute(delete(shown_again).where(among(connection, shown_again.c.page, numbers)))


def seen_between(start: float, end: float) -> ColumnElement[bool]:
    """Rows of pages that a crawl last saw in a span of time."""
    return (candidates.c.seen_at >= start) & (candidates.c.seen_at < end)


def count(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    """How many rows there are."""
    return connection.execute(select(func.count()).select_from(candidates).where(*conditions)).scalar_one()


def sightings(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[tuple[tuple[Any, ...], ...]]:
    """The numbers, sites and packed sightings of shown pages, batch by batch."""
    query = select(candidates.c.page, pages.c.site, _SIGHTINGS).join_from(
        candidates, pages, pages.c.number == candidates.c.page
    )
    return in_batches(connection, query.where(IS_SHOWN, *conditions))


def of_pages(connection: Connection, numbers: Iterable[int]) -> dict[int, bytes]:
    """The packed candidates of pages."""
    return dict(
        connection.execute(
            select(candidates.c.page, candidates.c.packed).where(among(connection, candidates.c.page, numbers))
        ).all()
    )


def pages_where(connection: Connection, condition: ColumnElement[bool]) -> list[int]:
    """The numbers of the pages whose rows meet a condition."""
    return list(connection.scalars(select(candidates.c.page).where(condition).order_by(candidates.c.page)))


def replace(connection: Connection, packed: Mapping[int, bytes]) -> None:
    """Keep only these candidates of their pages. Rows are written anew, so that whole blocks come free."""
    gone = connection.execute(
        delete(candidates)
        .where(among(connection, candidates.c.page, packed))
        .returning(candidates.c.page, candidates.c.seen_at)
    )
    kept = sorted((page, seen_at) for page, seen_at in gone.all() if packed[page][0])
    insert_rows(
        connection,
        candidates,
        page=[page for page, _ in kept],
        seen_at=[moment for _, moment in kept],
        packed=[packed[page] for page, _ in kept],
    )
