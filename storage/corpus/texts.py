"""Read the stored text and words of pages."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, select

from thresher.models.arrays import Integers
from thresher.models.compression import decompress
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN
from thresher.storage.schema import pages, texts, words

_JOINED = pages.join(texts, texts.c.page == pages.c.number)


def sample(connection: Connection, *, best: int, others: int) -> list[tuple[bytes, str]]:
    """The compressed text and language of the best pages and a fixed random choice, `others` in all."""
    shown = select(pages.c.url_id).where(IS_SHOWN)
    ids = dict.fromkeys(connection.scalars(shown.order_by(pages.c.relevance.desc(), pages.c.url_id).limit(best)))
    ids |= dict.fromkeys(connection.scalars(shown.order_by(pages.c.url_id).limit(others)))  # Ids are hashes.
    query = (
        select(texts.c.text, pages.c.language)
        .select_from(_JOINED)
        .where(among(connection, pages.c.url_id, list(ids)[:others]))
    )
    return [(text, language) for text, language in connection.execute(query.order_by(pages.c.url_id))]


def words_after(connection: Connection, after: int, most: int) -> dict[int, Integers]:
    """The word arrays of the next pages, by number."""
    return _words(connection, select(words).where(words.c.page > after).limit(most))


def words_of(connection: Connection, numbers: Iterable[int]) -> dict[int, Integers]:
    """The same for given pages."""
    return _words(connection, select(words).where(among(connection, words.c.page, numbers)))


def texts_of(connection: Connection, numbers: Iterable[int]) -> Iterator[tuple[int, str, str, str]]:
    """The number, language, title and text of pages."""
    query = select(pages.c.number, pages.c.language, pages.c.title, texts.c.text).select_from(_JOINED)
    rows = connection.execute(query.where(among(connection, pages.c.number, numbers)).order_by(pages.c.number))
    for number, language, title, text in rows.all():
        yield number, language, title, decompress(text).decode()


def languages_of(connection: Connection, numbers: Iterable[int]) -> dict[int, str]:
    """The languages of pages, by number."""
    query = select(pages.c.number, pages.c.language).where(among(connection, pages.c.number, numbers))
    return dict(connection.execute(query).all())


def _words(connection: Connection, query: Select[*tuple[Any, ...]]) -> dict[int, Integers]:
    rows = connection.execute(query.order_by(words.c.page))
    return {number: np.frombuffer(decompress(packed), "<u4") for number, packed in rows}
