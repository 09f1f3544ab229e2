"""The fingerprints of stored pages, by which copies and unchanged pages are recognised."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from models.text.fingerprints import Fingerprint
from storage.bulk import among
from storage.conditions import WITH_FEATURES
from storage.schema import bands, features, pages

_PRINTS = select(
    *pages.c["url_id", "round"], *features.c["body_hash", "text_hash", "title_hash", "sketch"]
).select_from(WITH_FEATURES)


class StoredPrint(NamedTuple):
    """What identifies a stored page's content."""

    url_id: int
    round: int
    body_hash: int
    fingerprint: Fingerprint


def of_urls(connection: Connection, url_ids: Iterable[int]) -> dict[int, StoredPrint]:
    """The fingerprints of the stored versions of URLs."""
    rows = connection.execute(_PRINTS.where(among(connection, pages.c.url_id, url_ids)))
    return {row.url_id: _print(*row) for row in rows}


def in_bands(connection: Connection, wanted: Iterable[int]) -> dict[int, list[StoredPrint]]:
    """The stored pages in each of some bands. A band whose page is gone finds nothing."""
    query = _PRINTS.add_columns(bands.c.band).join(bands, bands.c.page == pages.c.number)
    found: dict[int, list[StoredPrint]] = {}
    for *row, band in connection.execute(query.where(among(connection, bands.c.band, wanted))):
        found.setdefault(band, []).append(_print(*row))
    return found


def _print(url_id: int, number: int, body_hash: int, *fingerprint: Any) -> StoredPrint:
    return StoredPrint(url_id, number, body_hash, Fingerprint(*fingerprint))
