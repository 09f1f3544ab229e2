"""The addresses of stored pages: read those that a batch bears on, and write what was decided about them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select, union, update

from thresher.models.compression import decompress
from thresher.models.outcomes import Outcome, State
from thresher.models.pages.address import Address, Obstacle, Version
from thresher.models.pages.life import StoredPages
from thresher.models.pages.obstacles import Wording
from thresher.models.text.fingerprints import Fingerprint
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.conditions import WITH_FEATURES
from thresher.storage.schema import bands, features, pages, shown_again, texts, urls

# A canonical link on more different pages than this comes from their template.
_MOST_VARIANTS = 20
_PLACED = {Outcome.PAGE, Outcome.DUPLICATE}
_IS_PRIMARY = pages.c.duplicate_of.is_(None)
_ADDRESSES = select(pages, urls.c.is_seed, *features.c["body_hash", "text_hash", "title_hash", "sketch"]).select_from(
    WITH_FEATURES.join(urls, urls.c.id == pages.c.url_id)
)


def around(
    connection: Connection, visited: Collection[int], *, named: Iterable[int] = (), in_bands: Iterable[int] = ()
) -> StoredPages:
    """The whole pages of some URLs, of those that they name or that point to them, and of those in some bands."""
    hits = select(bands.c.band, pages.c.url_id).join(pages, pages.c.number == bands.c.page).where(_IS_PRIMARY)
    by_band: dict[int, list[int]] = {}
    for band, url_id in connection.execute(hits.where(among(connection, bands.c.band, in_bands))):
        by_band.setdefault(band, []).append(url_id)
    names_one = _points_to(connection, pages.c.canonical, visited) & _IS_PRIMARY
    is_few = (
        select(pages.c.canonical).where(names_one).group_by(pages.c.canonical).having(func.count() <= _MOST_VARIANTS)
    )
    pointing = union(
        select(pages.c.url_id).where(pages.c.canonical.in_(is_few.correlate(None)), names_one),
        select(pages.c.url_id).where(_points_to(connection, pages.c.redirect, visited)),
    )
    ids = {*visited, *named, *connection.scalars(pointing), *(url_id for ids in by_band.values() for url_id in ids)}
    stored = of_pages(connection, ids)
    as_read = func.coalesce(pages.c.own_title, pages.c.title)
    worded = select(pages.c.url_id, as_read, texts.c.text).join(texts, texts.c.page == pages.c.number)
    with_text = [url_id for url_id in stored.keys() & visited if not stored[url_id].version.rejected_as]
    rows = connection.execute(worded.where(among(connection, pages.c.url_id, with_text)))
    wordings = {url_id: Wording(title, decompress(text).decode()) for url_id, title, text in rows}
    return StoredPages(addresses=stored, bands=by_band, wordings=wordings)


def of_pages(connection: Connection, url_ids: Iterable[int]) -> dict[int, Address]:
    """All the addresses of the pages that some URLs belong to."""
    primary_of = select(func.coalesce(pages.c.duplicate_of, pages.c.url_id))
    primaries = set(connection.scalars(primary_of.where(among(connection, pages.c.url_id, url_ids))))
    kinds = among(connection, pages.c.url_id, primaries), _points_to(connection, pages.c.duplicate_of, primaries)
    return {row.url_id: _address(row) for kind in kinds for row in connection.execute(_ADDRESSES.where(kind))}


def save(connection: Connection, changed: Sequence[Address]) -> None:
    """Store the state of addresses whose versions are stored."""
    stored = select(pages.c.url_id, pages.c.number, pages.c.hidden)
    rows = connection.execute(stored.where(among(connection, pages.c.url_id, [one.id for one in changed]))).all()
    numbers, was_hidden = {row.url_id: row.number for row in rows}, {row.url_id for row in rows if row.hidden}
    update_rows(connection, pages, number=[numbers[one.id] for one in changed], **columns_of(changed))
    insert_rows(
        connection, shown_again, page=[numbers[one.id] for one in changed if one.id in was_hidden and not one.hidden]
    )
    by_outcome: defaultdict[Outcome, list[int]] = defaultdict(list)
    for one in changed:
        if not one.hidden or one.hidden in {Outcome.DUPLICATE, one.version.rejected_as}:
            by_outcome[one.hidden or Outcome.PAGE].append(one.id)
    for now, ids in by_outcome.items():
        was = _PLACED - {now} if now in _PLACED else {*_PLACED, Outcome.UNCHANGED}
        has_changed = among(connection, urls.c.id, ids), urls.c.state == State.DONE, urls.c.outcome.in_(was)
        connection.execute(update(urls).where(*has_changed).values(outcome=now))


def columns_of(addresses: Sequence[Address]) -> dict[str, list[Any]]:
    """The columns of `pages` that can change without a new version."""
    own = {
        name: name for name in ("hidden", "canonical", "redirect", "gone_at", "expires_at", "obstacle", "obstructed_at")
    }
    fields = own | {"duplicate_of": "copy_of", "fetched_at": "seen_at", "rejected_as": "version.rejected_as"}
    return {column: list(map(attrgetter(name), addresses)) for column, name in fields.items()}


def _points_to(connection: Connection, column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    return column.is_not(None) & among(connection, column, ids)  # Spelt out for the column's partial index.


def _address(row: Row[Any]) -> Address:
    version = Version(
        fingerprint=Fingerprint(row.text_hash, row.title_hash, row.sketch),
        body_hash=row.body_hash,
        language=row.language,
        changed_at=row.changed_at,
        edits=row.edits,
        reader=row.reader,
        rejected_as=Outcome(row.rejected_as) if row.rejected_as else None,
    )
    return Address(
        id=row.url_id,
        url=row.url,
        version=version,
        seen_at=row.fetched_at,
        is_seed=row.is_seed,
        copy_of=row.duplicate_of,
        hidden=Outcome(row.hidden) if row.hidden else None,
        canonical=row.canonical,
        redirect=row.redirect,
        gone_at=row.gone_at,
        expires_at=row.expires_at,
        obstacle=Obstacle(row.obstacle) if row.obstacle else None,
        obstructed_at=row.obstructed_at,
    )
