"""Store and remove the versions of pages."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, select, update

from thresher.models.arrays import Integers
from thresher.models.pages.address import Address
from thresher.models.reader import READER
from thresher.models.reading import Page
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage import facts
from thresher.storage.bulk import among, execute_many, insert_rows, update_rows
from thresher.storage.corpus import addresses, feed_titles, search
from thresher.storage.schema import bands, candidates, features, mentions, pages, texts, words


@dataclass(frozen=True, slots=True, kw_only=True)
class NewPage:
    """A page that a round is about to store."""

    address: Address
    page: Page
    published: float | None
    round: int
    relevance: float
    links: Integers
    is_new_version: bool  # Otherwise it is a new reading of the stored one.


def store(connection: Connection, new: Sequence[NewPage], *, model: int, fit: int) -> None:
    """Store versions, each in place of any earlier one at its address."""
    places = [page.address for page in new]
    ids = [address.id for address in places]
    earlier = select(*pages.c["url_id", "number", "round", "published", "hub", "reader"])
    kept = {row.url_id: row for row in connection.execute(earlier.where(among(connection, pages.c.url_id, ids)))}
    # An edit may drop the byline. An earlier reader's date may be an update's, so it is not handed on.
    dates = {url_id: row.published for url_id, row in kept.items() if row.reader == READER}
    last = facts.read(connection, facts.Fact.LAST_PAGE, 0)
    numbers = range(last + 1, last + 1 + len(new))
    # A page that is read again stays in the counts and trends of phrases until it is back-indexed.
    moves = {kept[page.address.id].number: to for page, to in zip(new, numbers, strict=True) if not page.is_new_version}
    moving = update(mentions).where(mentions.c.page == bindparam("before"))
    execute_many(connection, moving, {"before": list(moves), "page": list(moves.values())})
    remove(connection, kept)
    facts.write(connection, facts.Fact.LAST_PAGE, last + len(new))
    titles = feed_titles.of(connection, [page.address.id for page in new if not page.page.has_headline])
    parsed = [page.page.with_title(titles[page.address.id]) if page.address.id in titles else page.page for page in new]
    times = [address.seen_at for address in places]
    insert_rows(
        connection,
        pages,
        number=numbers,
        url_id=ids,
        url=[address.url for address in places],
        changed_at=[address.version.changed_at for address in places],
        edits=[address.version.edits for address in places],
        round=[kept.get(page.address.id, page).round for page in new],
        published=[page.published or dates.get(page.address.id) for page in new],
        relevance=[page.relevance for page in new],
        hub=[0.0 if page.is_new_version else kept[page.address.id].hub for page in new],
        model=[model] * len(new),
        fit=[fit] * len(new),
        reader=[READER] * len(new),
        last_reader=[READER] * len(new),
        own_title=[None if page.page.has_headline else page.page.title for page in new],
        **addresses.columns_of(places),
        **{
            name: [getattr(page, name) for page in parsed]
            for name in ("site", "title", "author", "language", "encoding", "is_listing")
        },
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
    insert_rows(
        connection,
        texts,
        page=numbers,
        text=[page.text for page in parsed],
        markdown=[page.markdown for page in parsed],
    )
    insert_rows(connection, words, page=numbers, words=[page.words for page in parsed])
    insert_rows(connection, candidates, page=numbers, seen_at=times, packed=[page.candidates for page in parsed])
    pairs = sorted((band, number) for number, page in zip(numbers, parsed, strict=True) for band in page.bands)
    insert_rows(connection, bands, band=[band for band, _ in pairs], page=[number for _, number in pairs])
    search.index(connection, numbers, [page.title_terms for page in parsed], [page.text_terms for page in parsed])


def remove(connection: Connection, url_ids: Collection[int]) -> None:
    """Delete the versions at some addresses."""
    if numbers := connection.scalars(select(pages.c.number).where(among(connection, pages.c.url_id, url_ids))).all():
        search.unindex(connection, numbers)
        for table in features, texts, words, candidates, mentions:
            connection.execute(delete(table).where(among(connection, table.c.page, numbers)))
        connection.execute(delete(pages).where(among(connection, pages.c.number, numbers)))


def drop_unused_bands(connection: Connection) -> None:
    """Delete the bands of versions that have been removed. No index finds them, so `remove` leaves them."""
    connection.execute(delete(bands).where(~select(pages).where(pages.c.number == bands.c.page).exists()))


def renew_candidates(connection: Connection, url_ids: Collection[int], moment: float) -> None:
    """Record that the candidate phrases of pages were seen again."""
    numbers = select(pages.c.number).where(among(connection, pages.c.url_id, url_ids))
    connection.execute(update(candidates).where(candidates.c.page.in_(numbers)).values(seen_at=moment))


def date_undated(connection: Connection, dates: dict[int, float]) -> None:
    """Give pages the dates that a feed has for them, where they have none of their own."""
    undated = select(pages.c.number, pages.c.url_id).where(
        among(connection, pages.c.url_id, dates), pages.c.published.is_(None)
    )
    rows = connection.execute(undated).all()
    update_rows(connection, pages, number=[row.number for row in rows], published=[dates[row.url_id] for row in rows])


def count_relevant(connection: Connection, *, up_to: int) -> int:
    """How many addresses have a relevant text, or `up_to` if there are more."""
    relevant = select(pages.c.relevance).where(pages.c.relevance >= RELEVANT).limit(up_to)
    return connection.execute(select(func.count()).select_from(relevant.subquery())).scalar_one()


def relevance_of(connection: Connection, url_ids: Iterable[int]) -> dict[int, float]:
    """The relevance of those URLs that have a page."""
    return dict(
        connection.execute(
            select(pages.c.url_id, pages.c.relevance).where(among(connection, pages.c.url_id, url_ids))
        ).all()
    )


def urls_and_languages(connection: Connection, url_ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    """The address and language of those URLs that have a page."""
    query = select(*pages.c["url_id", "url", "language"]).where(among(connection, pages.c.url_id, url_ids))
    return {url_id: (url, language) for url_id, url, language in connection.execute(query)}
