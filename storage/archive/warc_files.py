"""Which WARC files are finished, where each one is, and which records it holds."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from thresher.models.fetching import WarcFile
from thresher.storage.bulk import upsert_rows
from thresher.storage.schema import fetches, warc_files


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
