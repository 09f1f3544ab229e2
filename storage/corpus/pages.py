"""Store pages, and read back what scoring and link analysis need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, bindparam, delete, select, update

from models.arrays import Integers
from models.outcomes import Outcome
from models.reading import Page
from models.text.fingerprints import Fingerprint
from storage import facts
from storage.bulk import among, execute_many, insert_rows, update_rows
from storage.conditions import IS_HUB_ENOUGH
from storage.corpus import search
from storage.schema import bands, candidates, features, mentions, pages, shown_again, texts, words

_WITH_FEATURES = pages.join(features, features.c.page == pages.c.number)


@dataclass(frozen=True, slots=True, kw_only=True)
class NewPage:
    """A page that a round is about to store."""

    url_id: int
    url: str
    page: Page
    published: float | None
    round: int
    fetched_at: float
    relevance: float
    hidden: Outcome | None
    duplicate_of: int | None
    links: Integers


class StoredPrint(NamedTuple):
    """What identifies a stored page's content."""

    url_id: int
    round: int
    body_hash: int
    fingerprint: Fingerprint


class GraphPage(NamedTuple):
    """A page as a node of the link graph."""

    url_id: int
    site: str
    relevance: float
    links: Integers


def store(connection: Connection, new: Sequence[NewPage], *, model: int, fit: int) -> None:
    """Store pages, each in place of any earlier version."""
    remove(connection, [page.url_id for page in new])
    last = facts.read(connection, facts.Fact.LAST_PAGE, 0)
    numbers = range(last + 1, last + 1 + len(new))
    facts.write(connection, facts.Fact.LAST_PAGE, last + len(new))
    parsed = [page.page for page in new]
    times = [page.fetched_at for page in new]
    own = ("url_id", "url", "published", "round", "relevance", "hidden", "duplicate_of")
    columns = {name: [getattr(page, name) for page in new] for name in own}
    columns |= {
        name: [getattr(page, name) for page in parsed]
        for name in ("site", "title", "language", "encoding", "is_listing")
    }
    insert_rows(
        connection,
        pages,
        number=numbers,
        fetched_at=times,
        changed_at=times,
        model=[model] * len(new),
        fit=[fit] * len(new),
        **columns,
    )
    insert_rows(
        connection,
        features,
        page=numbers,
        body_hash=[page.body_hash for page in parsed],
        text_hash=[page.fingerprint.exact for page in parsed],
        title_hash=[page.fingerprint.title for page in parsed],
        sketch=[page.fingerprint.sketch for page in parsed],
        profile=[page.profile for page in parsed],
        links=[page.links.astype("<i8").tobytes() for page in new],
    )
    insert_rows(connection, texts, page=numbers, text=[page.text for page in parsed])
    insert_rows(connection, words, page=numbers, words=[page.words for page in parsed])
    insert_rows(connection, candidates, page=numbers, seen_at=times, packed=[page.candidates for page in parsed])
    originals = [(number, page.page) for number, page in zip(numbers, new, strict=True) if page.duplicate_of is None]
    pairs = sorted((band, number) for number, page in originals for band in page.bands)
    insert_rows(connection, bands, band=[band for band, _ in pairs], page=[number for _, number in pairs])
    search.index(connection, numbers, [page.title_terms for page in parsed], [page.text_terms for page in parsed])


def remove(connection: Connection, url_ids: Collection[int]) -> int:
    """Delete pages, and return how many there were. The oldest copy of each takes its place."""
    gone = connection.execute(
        delete(pages).where(among(connection, pages.c.url_id, url_ids)).returning(pages.c.number, pages.c.url_id)
    ).all()
    if not gone:
        return 0
    numbers = [number for number, _ in gone]
    for table in features, texts, words, candidates, mentions:
        connection.execute(delete(table).where(among(connection, table.c.page, numbers)))
    search.unindex(connection, numbers)
    heirs: dict[int, int] = {}
    copies = select(pages.c.number, pages.c.url_id, pages.c.duplicate_of).where(
        among(connection, pages.c.duplicate_of, [url_id for _, url_id in gone])
    )
    old_numbers = {url_id: number for number, url_id in gone}
    for number, url_id, original in connection.execute(
        copies.where(pages.c.duplicate_of.is_not(None)).order_by(pages.c.number)
    ).all():
        heir = heirs.setdefault(original, url_id)
        values = {"duplicate_of": None, "hidden": None} if heir == url_id else {"duplicate_of": heir}
        connection.execute(update(pages).where(pages.c.number == number).values(**values))
        if heir == url_id:
            connection.execute(update(bands).where(bands.c.page == old_numbers[original]).values(page=number))
            insert_rows(connection, shown_again, page=[number])
    return len(gone)


def regate(connection: Connection, refusals: Mapping[int, Outcome | None], languages: Sequence[str]) -> None:
    """Hide the pages that are outside the scope, and show those that are inside it again."""
    query = select(pages.c.number, pages.c.url_id, pages.c.language, pages.c.hidden, pages.c.duplicate_of)
    changes = {}
    for number, url_id, language, hidden, original in connection.execute(
        query.where(among(connection, pages.c.url_id, refusals))
    ):
        foreign = Outcome.OTHER_LANGUAGE if languages and language not in languages else None
        reason = Outcome.DUPLICATE if original else refusals[url_id] or foreign
        if reason != hidden:
            changes[number] = reason
    update_rows(connection, pages, number=list(changes), hidden=list(changes.values()))
    insert_rows(connection, shown_again, page=[number for number, reason in changes.items() if not reason])


def seen_again(connection: Connection, url_ids: Collection[int], moment: float) -> None:
    """Record that pages were fetched again and had not changed."""
    touched = update(pages).where(among(connection, pages.c.url_id, url_ids)).values(fetched_at=moment)
    numbers = connection.scalars(touched.returning(pages.c.number)).all()
    connection.execute(update(candidates).where(among(connection, candidates.c.page, numbers)).values(seen_at=moment))


def date_undated(connection: Connection, dates: dict[int, float]) -> None:
    """Give pages the dates that a feed has for them, where they have none of their own."""
    undated = select(pages.c.number, pages.c.url_id).where(
        among(connection, pages.c.url_id, dates), pages.c.published.is_(None)
    )
    rows = connection.execute(undated).all()
    update_rows(connection, pages, number=[row.number for row in rows], published=[dates[row.url_id] for row in rows])


def prints_of(connection: Connection, url_ids: Iterable[int]) -> dict[int, StoredPrint]:
    """The fingerprints of the stored versions of URLs."""
    query = _prints().select_from(_WITH_FEATURES).where(among(connection, pages.c.url_id, url_ids))
    return {row[0]: StoredPrint(row[0], row[1], row[2], Fingerprint(*row[3:])) for row in connection.execute(query)}


def prints_in_bands(connection: Connection, wanted: Iterable[int]) -> dict[int, list[StoredPrint]]:
    """The stored pages in each of some bands. A band whose page is gone finds nothing."""
    joined = bands.join(_WITH_FEATURES, pages.c.number == bands.c.page)
    found: dict[int, list[StoredPrint]] = {}
    for *row, band in connection.execute(
        _prints().add_columns(bands.c.band).select_from(joined).where(among(connection, bands.c.band, wanted))
    ):
        found.setdefault(band, []).append(StoredPrint(row[0], row[1], row[2], Fingerprint(*row[3:])))
    return found


def relevance_of(connection: Connection, url_ids: Iterable[int]) -> dict[int, float]:
    """The relevance of those URLs that have a page."""
    return dict(
        connection.execute(
            select(pages.c.url_id, pages.c.relevance).where(among(connection, pages.c.url_id, url_ids))
        ).all()
    )


def neighbourhood(connection: Connection, url_ids: Iterable[int], *, relevant: int, hubs: int) -> list[GraphPage]:
    """Some given pages, the most relevant ones and the best hubs, with their links."""
    ids = {*url_ids, *connection.scalars(select(pages.c.url_id).order_by(pages.c.relevance.desc()).limit(relevant))}
    ids.update(connection.scalars(select(pages.c.url_id).where(IS_HUB_ENOUGH).order_by(pages.c.hub.desc()).limit(hubs)))
    query = select(pages.c.url_id, pages.c.site, pages.c.relevance, features.c.links).select_from(_WITH_FEATURES)
    rows = connection.execute(query.where(among(connection, pages.c.url_id, ids), pages.c.duplicate_of.is_(None)))
    return [GraphPage(url_id, site, relevance, np.frombuffer(links, "<i8")) for url_id, site, relevance, links in rows]


def set_hubs(connection: Connection, url_ids: Sequence[int], scores: Sequence[float]) -> None:
    """Store hub scores."""
    statement = update(pages).where(pages.c.url_id == bindparam("page"))
    execute_many(connection, statement, {"page": url_ids, "hub": scores})


def clear_hubs(connection: Connection) -> None:
    """Forget all hub scores."""
    connection.execute(update(pages).where(pages.c.hub > 0).values(hub=0))


def _prints() -> Select[*tuple[Any, ...]]:
    return select(
        pages.c.url_id,
        pages.c.round,
        features.c.body_hash,
        features.c.text_hash,
        features.c.title_hash,
        features.c.sketch,
    )
