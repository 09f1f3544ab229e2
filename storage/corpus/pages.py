"""Store, replace and hide pages."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from models.arrays import Integers
from models.outcomes import Outcome
from models.reading import Page
from storage import facts
from storage.bulk import among, insert_rows, update_rows
from storage.corpus import search
from storage.schema import bands, candidates, features, mentions, pages, shown_again, texts, words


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
    search.unindex(
        connection, connection.scalars(select(pages.c.number).where(among(connection, pages.c.url_id, url_ids))).all()
    )
    gone = connection.execute(
        delete(pages).where(among(connection, pages.c.url_id, url_ids)).returning(pages.c.number, pages.c.url_id)
    ).all()
    if not gone:
        return 0
    numbers = [number for number, _ in gone]
    for table in features, texts, words, candidates, mentions:
        connection.execute(delete(table).where(among(connection, table.c.page, numbers)))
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


def relevance_of(connection: Connection, url_ids: Iterable[int]) -> dict[int, float]:
    """The relevance of those URLs that have a page."""
    return dict(
        connection.execute(
            select(pages.c.url_id, pages.c.relevance).where(among(connection, pages.c.url_id, url_ids))
        ).all()
    )
