"""Promoted phrases, and the pages that have them."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from sqlalchemy import Connection, delete, distinct, func, select, text, update

from models.arrays import Integers
from models.phrases.quality import PhraseCounts
from models.phrases.spread import Spread
from models.phrases.usage import Usage
from storage.bulk import among, insert_rows, update_rows
from storage.conditions import IS_SHOWN
from storage.schema import changed_pages, pages, phrase_pages, phrases

_IS_STALE = text("is_stale")  # Spelt as in the partial index.


def spread(connection: Connection) -> Spread:
    """The crawl's bar for promotion."""
    return Spread.of(
        *connection.execute(select(func.count(distinct(pages.c.site)), func.count()).where(IS_SHOWN)).one()
    )


def keys(connection: Connection, *, listed_only: bool = False) -> Integers:
    """The sorted keys of the promoted phrases."""
    query = select(phrases.c.key).order_by(phrases.c.key)
    return np.array(
        connection.scalars(query.where(phrases.c.score > 0, ~phrases.c.is_fragment) if listed_only else query).all(),
        np.int64,
    )


def promote(connection: Connection, new_keys: Sequence[int], spellings: Sequence[str], words: Sequence[str]) -> None:
    """Add phrases that no page has been searched for yet."""
    last = connection.execute(select(func.coalesce(func.max(phrases.c.id), 0))).scalar_one()
    ids = range(last + 1, last + 1 + len(new_keys))
    insert_rows(connection, phrases, id=ids, key=new_keys, phrase=spellings, words=words, checked_to=[0] * len(ids))


def watermarks(connection: Connection) -> list[tuple[int, int, int, str]]:
    """The key, id, watermark and words of every phrase, in the order of the keys."""
    return list(
        connection.execute(
            select(phrases.c.key, phrases.c.id, phrases.c.checked_to, phrases.c.words).order_by(phrases.c.key)
        )
    )


def add_pages(connection: Connection, ids: Integers, numbers: Integers, contexts: Integers, usage: Integers) -> None:
    """Record where phrases occur."""
    insert_rows(
        connection,
        phrase_pages,
        phrase=ids.tolist(),
        page=numbers.tolist(),
        context=contexts.tolist(),
        usage=usage.tolist(),
    )
    mark_stale(connection, set(ids.tolist()))


def raise_watermarks(connection: Connection, to: int) -> None:
    """Record that all pages up to a number have been searched for all phrases."""
    connection.execute(update(phrases).where(phrases.c.checked_to < to).values(checked_to=to))


def mark_stale(connection: Connection, ids: Iterable[int] | None) -> None:
    """Have the counts of some phrases, or of all, worked out again."""
    chosen = [] if ids is None else [among(connection, phrases.c.id, ids)]
    connection.execute(update(phrases).where(~phrases.c.is_stale, *chosen).values(is_stale=True))


def changed(connection: Connection) -> list[int]:
    """The pages that were replaced, hidden or shown again."""
    return list(connection.scalars(select(changed_pages.c.page)))


def take_in_changes(connection: Connection, numbers: Collection[int]) -> None:
    """Mark the phrases of changed pages as stale, and drop what pointed to pages that are gone."""
    theirs = among(connection, phrase_pages.c.page, numbers)
    mark_stale(connection, set(connection.scalars(select(phrase_pages.c.phrase).where(theirs))))
    connection.execute(
        delete(phrase_pages).where(
            theirs, ~select(pages.c.number).where(pages.c.number == phrase_pages.c.page).exists()
        )
    )
    connection.execute(delete(changed_pages).where(among(connection, changed_pages.c.page, numbers)))


def stale(connection: Connection, most: int) -> dict[int, str]:
    """The words of phrases whose counts are out of date."""
    return dict(
        connection.execute(
            select(phrases.c.id, phrases.c.words).where(_IS_STALE).order_by(phrases.c.id).limit(most)
        ).all()
    )


def count(connection: Connection, words: dict[int, str]) -> list[PhraseCounts]:
    """Count phrases over the shown pages."""
    flags = (func.sum(phrase_pages.c.usage.op("&")(int(flag))) // int(flag) for flag in Usage)
    totals = func.count(distinct(pages.c.site)), func.count(), func.count(distinct(phrase_pages.c.context))
    query = select(phrase_pages.c.phrase, *totals, *flags).join_from(
        phrase_pages, pages, pages.c.number == phrase_pages.c.page
    )
    query = query.where(among(connection, phrase_pages.c.phrase, words), IS_SHOWN).group_by(phrase_pages.c.phrase)
    found = {row[0]: row[1:] for row in connection.execute(query)}
    nowhere = (0,) * (len(PhraseCounts._fields) - 2)
    return [PhraseCounts(phrase, spelling, *found.get(phrase, nowhere)) for phrase, spelling in words.items()]


def set_scores(connection: Connection, counts: Sequence[PhraseCounts], scores: Sequence[float]) -> None:
    """Store fresh counts and scores."""
    columns = {name: [getattr(phrase, name) for phrase in counts] for name in ("id", "sites", "pages")}
    update_rows(connection, phrases, score=scores, is_stale=[False] * len(counts), **columns)


def page_counts(connection: Connection) -> list[tuple[int, str, int, bool]]:
    """The id, words, pages and fragment flag of every phrase that has a score."""
    query = select(phrases.c.id, phrases.c.words, phrases.c.pages, phrases.c.is_fragment).where(phrases.c.score > 0)
    return list(connection.execute(query))


def set_fragments(connection: Connection, flags: dict[int, bool]) -> None:
    """Store which phrases are fragments."""
    update_rows(connection, phrases, id=list(flags), is_fragment=list(flags.values()))


def drop_unused(connection: Connection) -> None:
    """Delete the phrases that no stored page has."""
    connection.execute(
        delete(phrases).where(
            phrases.c.checked_to > 0, ~select(phrase_pages.c.page).where(phrase_pages.c.phrase == phrases.c.id).exists()
        )
    )
