"""Which WARC files are finished, where each one is, and which records it holds."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, select, update

from models.fetching import WarcFile
from storage.bulk import among, update_rows, upsert_rows
from storage.schema import fetches, warc_files


def finished(connection: Connection, *, unindexed_only: bool = False) -> list[WarcFile]:
    """The files that nothing writes to any more, oldest first."""
    query = select(warc_files.c.name, warc_files.c.size, warc_files.c.archived_to).order_by(warc_files.c.name)
    return [
        WarcFile(*row) for row in connection.execute(query.where(~warc_files.c.is_indexed) if unindexed_only else query)
    ]


def record(connection: Connection, files: Sequence[WarcFile], *, is_indexed: bool = False) -> None:
    """Record that files are finished, or have been archived."""
    columns = {name: [getattr(file, name) for file in files] for name in WarcFile.__slots__}
    upsert_rows(connection, warc_files, is_indexed=[is_indexed] * len(files), **columns)


def places_in(connection: Connection, name: str) -> dict[int, int]:
    """The offset and length of each record of a file that a fetch points to."""
    return dict(connection.execute(select(fetches.c.start, fetches.c.length).where(fetches.c.file == name)).all())


def offsets_of(connection: Connection, url_ids: Iterable[int]) -> dict[str, set[int]]:
    """Where the responses of some URLs stand, by file."""
    found: dict[str, set[int]] = {}
    query = select(fetches.c.file, fetches.c.start).where(
        among(connection, fetches.c.url_id, url_ids), fetches.c.file.is_not(None)
    )
    for name, start in connection.execute(query):
        found.setdefault(name, set()).add(start)
    return found


def replace_file(connection: Connection, old: str, new: Sequence[WarcFile], moved: dict[int, int]) -> None:
    """Point fetches to a rewritten file, of which there is none if no record was kept.

    `moved` maps the old offsets of the records kept to their new ones."""
    rows = connection.execute(
        select(fetches.c.round, fetches.c.url_id, fetches.c.start).where(fetches.c.file == old)
    ).all()
    kept = [row for row in rows if row.start in moved]
    connection.execute(update(fetches).where(fetches.c.file == old).values(file=None, start=None))
    update_rows(
        connection,
        fetches,
        round=[row.round for row in kept],
        url_id=[row.url_id for row in kept],
        file=[new[0].name for _ in kept],
        start=[moved[row.start] for row in kept],
    )
    connection.execute(delete(warc_files).where(warc_files.c.name == old))
    record(connection, new)
