"""Promoted phrases, with their counts and scores."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, delete, distinct, func, select

from thresher.models.arrays import Integers
from thresher.models.phrases.quality import PhraseCounts
from thresher.models.phrases.spread import Spread
from thresher.storage import facts
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.conditions import IS_LISTED, IS_SHOWN
from thresher.storage.schema import pages, phrases


class Promoted(NamedTuple):
    """Some phrases, in the order of their keys."""

    keys: Integers
    ids: Integers


def spread(connection: Connection) -> Spread:
    """The crawl's bar for promotion."""
    counts = select(func.count(distinct(pages.c.site)), func.count()).where(IS_SHOWN)
    return Spread.of(*connection.execute(counts).one())


def promoted(connection: Connection, *, listed_only: bool = False) -> Promoted:
    """All phrases, or those that are good enough to be listed."""
    query = select(phrases.c.key, phrases.c.id).where(*[IS_LISTED] * listed_only).order_by(phrases.c.key)
    return Promoted(*_columns(connection, query))


def promote(connection: Connection, new_keys: Sequence[int], spellings: Sequence[str], words: Sequence[str]) -> None:
    """Add phrases that no page has been searched for yet. An id is never given twice, as pages may still hold it."""
    last = facts.read(connection, facts.Fact.LAST_PHRASE, 0)
    facts.write(connection, facts.Fact.LAST_PHRASE, last + len(new_keys))
    ids = range(last + 1, last + 1 + len(new_keys))
    insert_rows(connection, phrases, id=ids, key=new_keys, phrase=spellings, words=words)


def words_of(connection: Connection, ids: Integers) -> list[str]:
    """The folded words of phrases, in the order of their ids."""
    query = select(phrases.c.words).where(among(connection, phrases.c.id, ids.tolist())).order_by(phrases.c.id)
    return list(connection.scalars(query))


def counts(connection: Connection) -> PhraseCounts:
    """The counts that each phrase was last scored on, in the order of the ids."""
    return PhraseCounts(*_columns(connection, select(*phrases.c[*PhraseCounts._fields]).order_by(phrases.c.id)))


def set_scores(connection: Connection, counted: PhraseCounts, scores: Sequence[float]) -> None:
    """Store fresh counts and scores."""
    update_rows(connection, phrases, score=scores, **{name: own.tolist() for name, own in counted._asdict().items()})


def page_counts(connection: Connection) -> list[tuple[int, str, int, bool]]:
    """The id, words, pages and fragment flag of every phrase that has a score."""
    query = select(phrases.c.id, phrases.c.words, phrases.c.pages, phrases.c.is_fragment).where(phrases.c.score > 0)
    return list(connection.execute(query).all())


def set_fragments(connection: Connection, flags: dict[int, bool]) -> None:
    """Store which phrases are fragments."""
    update_rows(connection, phrases, id=list(flags), is_fragment=list(flags.values()))


def drop_unused(connection: Connection) -> None:
    """Delete the phrases that no shown page is known to have. Any not yet searched for can be promoted again."""
    gone = connection.scalars(delete(phrases).where(phrases.c.pages == 0).returning(phrases.c.id)).all()
    if max(gone, default=0) > facts.read(connection, facts.Fact.INDEXED_PHRASE, 0):
        facts.write(connection, facts.Fact.PROMOTED_TO, 0)


def spellings(connection: Connection) -> set[str]:
    """All phrases, as they are shown."""
    return set(connection.scalars(select(phrases.c.phrase)))


def _columns(connection: Connection, query: Select[*tuple[Any, ...]]) -> Integers:
    values = np.fromiter(chain.from_iterable(connection.execute(query).all()), np.int64)
    return np.ascontiguousarray(values.reshape(-1, len(query.selected_columns)).T)
