"""Whole pages, for export and search."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from thresher.models.compression import decompress
from thresher.models.pages.kinds import PageKind, kind_of
from thresher.models.parsing.markdown import text_as_markdown
from thresher.models.relevance.stored_words import names_in
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN, WITH_FEATURES
from thresher.storage.schema import features, pages, texts

_KEYWORDS = 10
_BATCH = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportedPage:
    """One record of an export."""

    url: str
    title: str
    text: str
    relevance: float
    relevant: bool
    keywords: list[str]
    language: str
    published: datetime | None
    fetched_at: datetime
    changed_at: datetime
    gone_at: datetime | None
    site: str
    model: int
    kind: PageKind
    author: str
    markdown: str


def export(
    connection: Connection, *, everything: bool, since: float | None, min_relevance: float | None = None
) -> Iterator[ExportedPage]:
    """Pages, best first. Only their numbers are ever all in memory."""
    conditions: list[ColumnElement[bool]] = [IS_SHOWN]
    if min_relevance is not None:
        conditions.append(pages.c.relevance >= min_relevance)
    if not everything:  # Whoever lowers the threshold wants more documents, and not tag pages.
        is_relevant = pages.c.relevance >= RELEVANT
        conditions.append(is_relevant if min_relevance is None else is_relevant | ~pages.c.is_listing)
    conditions += [] if since is None else [pages.c.changed_at >= since]
    order = pages.c.relevance.desc(), func.coalesce(pages.c.published, 0).desc(), pages.c.number
    numbers = connection.scalars(select(pages.c.number).where(*conditions).order_by(*order)).all()
    for start in range(0, len(numbers), _BATCH):
        yield from numbered(connection, numbers[start : start + _BATCH])


def numbered(connection: Connection, numbers: Sequence[int]) -> list[ExportedPage]:
    """Pages in the order given."""
    joined = WITH_FEATURES.join(texts, texts.c.page == pages.c.number)
    query = (
        select(pages, texts.c.text, texts.c.markdown, features.c.profile)
        .select_from(joined)
        .where(among(connection, pages.c.number, numbers))
    )
    rows = {row.number: row for row in connection.execute(query)}
    return [_exported(rows[number]) for number in numbers]


def numbers_of(connection: Connection, url_ids: Collection[int] | None) -> dict[int, int]:
    """The numbers of the pages at some URLs, or of all, hidden ones included."""
    conditions = [] if url_ids is None else [among(connection, pages.c.url_id, url_ids)]
    query = select(pages.c.url_id, pages.c.number).where(*conditions).order_by(pages.c.number)
    return dict(connection.execute(query).all())


def languages(connection: Connection) -> list[str]:
    """The languages of the stored pages."""
    return list(connection.scalars(select(pages.c.language).distinct()))


def keywords_of_best(connection: Connection, most: int) -> list[list[str]]:
    """The keywords of the most relevant pages."""
    query = select(features.c.profile).select_from(WITH_FEATURES)
    best = query.where(IS_SHOWN, pages.c.relevance >= RELEVANT).order_by(pages.c.relevance.desc()).limit(most)
    return [names_in(packed)[1:] for packed in connection.scalars(best)]


def keywords_in(profile: bytes) -> list[str]:
    """The heaviest keywords of a packed profile."""
    return names_in(profile)[1 : 1 + _KEYWORDS]


def moment(seconds: float) -> datetime:
    """A stored time, as records give it."""
    return datetime.fromtimestamp(int(seconds), UTC)


def markdown_of(packed: bytes | None, text: str) -> str:
    """A page's Markdown, given what is stored of that, and its text."""
    return decompress(packed, prefix=text.encode()).decode() if packed else text_as_markdown(text)


def _exported(row: Row[Any]) -> ExportedPage:
    text = decompress(row.text).decode()
    return ExportedPage(
        url=row.url,
        title=row.title,
        text=text,
        # Rounded down, so that it agrees with `relevant`; in decimal, so that 0.57 does not become 0.5699.
        relevance=int(Decimal(repr(row.relevance)) * 10_000) / 10_000,
        relevant=row.relevance >= RELEVANT,
        keywords=keywords_in(row.profile),
        language=row.language,
        published=row.published and moment(row.published),
        fetched_at=moment(row.fetched_at),
        changed_at=moment(row.changed_at),
        gone_at=row.gone_at and moment(row.gone_at),
        site=row.site,
        model=row.model,
        kind=kind_of(is_listing=row.is_listing),
        author=row.author,
        markdown=markdown_of(row.markdown, text),
    )
