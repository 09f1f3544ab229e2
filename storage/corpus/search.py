"""The full-text index: FTS5 on SQLite, tsvectors on PostgreSQL. Both hold `search_terms`, and give the same hits."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sqlalchemy import Connection, column, delete, select, table, text

from thresher.models.hashing import hash63
from thresher.models.text.query import MOST_WORDS
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN
from thresher.storage.schema import pages

# A tsvector keeps positions up to 16,383, and 255 of them for each word. Text past either goes into another part.
_PART_WORDS, _PART_REPEATS = 16_000, 250
_TITLE_WEIGHT = 5
# Pages whose terms are in memory at once while the index is rebuilt.
_BATCH = 200

_PARTS = table("search", column("page"))  # On PostgreSQL.
_CHECKSUMS = table("search_checksums", column("page"), column("checksum"))  # On SQLite: of each page's terms.


def index(connection: Connection, numbers: Sequence[int], titles: Sequence[str], bodies: Sequence[str]) -> None:
    """Add pages to the index, given the terms of their titles and bodies."""
    if not numbers:
        return
    rows = list(zip(numbers, titles, bodies, strict=True))
    if _is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO search (rowid, title, body) VALUES (?, ?, ?)", rows)
        checksums = [(number, _checksum(title, body)) for number, title, body in rows]
        connection.exec_driver_sql("INSERT INTO search_checksums (page, checksum) VALUES (?, ?)", checksums)
        return
    parts = [
        (number, is_title, part)
        for number, title, body in rows
        for is_title, terms in ((True, title), (False, body))
        for part in _parts(terms)
    ]
    connection.exec_driver_sql(
        "INSERT INTO search (page, is_title, terms) VALUES (%s, %s, to_tsvector('simple', %s))", parts
    )


def unindex(connection: Connection, numbers: Sequence[int]) -> None:
    """Take pages out of the index. Their rows in `pages` and `texts` must still be there.

    FTS5 keeps no copy of the terms, and deleting any but the very terms that it was given corrupts it. So they are
    made again from the text, and checked. If they differ, as after an upgrade of the stemmer, the index is rebuilt.
    """
    if not numbers:
        return
    if not _is_sqlite(connection):
        connection.execute(delete(_PARTS).where(among(connection, _PARTS.c.page, numbers)))
        return
    taken = delete(_CHECKSUMS).where(among(connection, _CHECKSUMS.c.page, numbers)).returning(*_CHECKSUMS.c)
    checksums: dict[int, int] = dict(connection.execute(taken).all())
    for rows in _stored_terms(connection, sorted(checksums)):
        if any(checksums.pop(number) != _checksum(title, body) for number, title, body in rows):
            rebuild(connection, without=numbers)
            return
        connection.exec_driver_sql("INSERT INTO search (search, rowid, title, body) VALUES ('delete', ?, ?, ?)", rows)
    if checksums:  # Their text has gone.
        rebuild(connection, without=numbers)


def rebuild(connection: Connection, *, without: Sequence[int] = ()) -> None:
    """Make the index anew from the stored text."""
    if _is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO search (search) VALUES ('delete-all')")
    connection.execute(delete(_CHECKSUMS if _is_sqlite(connection) else _PARTS))
    index_stored(connection, sorted(set(connection.scalars(select(pages.c.number))).difference(without)))


def index_stored(connection: Connection, numbers: Sequence[int]) -> None:
    """Add pages to the index from their stored title and text."""
    for rows in _stored_terms(connection, numbers):
        index(connection, *zip(*rows, strict=True))


def compact(connection: Connection) -> None:
    """Drop the entries that FTS5 has only marked as deleted. On PostgreSQL, a vacuum does that."""
    if _is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO search (search) VALUES ('optimize')")


def best_matches(connection: Connection, stemmings: Sequence[Sequence[str]], most: int) -> list[tuple[int, float]]:
    """The numbers and ranks of the shown pages that have every phrase of any one stemming of a query."""
    matches, values = _matches(connection, stemmings)
    if _is_sqlite(connection):
        scored = (
            f"SELECT rowid AS page, -bm25(search, {_TITLE_WEIGHT}, 1) AS score FROM search WHERE search MATCH :query"  # noqa: S608
        )
    else:
        values["words"] = " | ".join(sorted({word for one in stemmings for phrase in one for word in phrase.split()}))
        best = "coalesce(max(ts_rank(terms, to_tsquery('simple', :words), 1)) FILTER (WHERE {}), 0)"
        score = f"{_TITLE_WEIGHT} * {best.format('is_title')} + {best.format('NOT is_title')}"
        scored = f"SELECT page, {score} AS score FROM search WHERE page IN ({matches}) GROUP BY page"  # noqa: S608
    found = text(scored).bindparams(**values).columns(column("page"), column("score")).subquery()
    shown = select(found).join(pages, pages.c.number == found.c.page).where(IS_SHOWN)
    rows = connection.execute(shown.order_by(found.c.score.desc(), found.c.page).limit(most))
    return [(page, score) for page, score in rows]


def may_contain(connection: Connection, stemmings: Sequence[str]) -> list[int]:
    """The numbers of all pages that have the stems of a phrase, in any of its stemmings."""
    matches, values = _matches(connection, [[stemming] for stemming in stemmings])
    return list(connection.scalars(text(matches), values))


def _matches(connection: Connection, stemmings: Sequence[Sequence[str]]) -> tuple[str, dict[str, str]]:
    """SQL for the pages that match, and its parameters. Text reaches the database only as a parameter."""
    if _is_sqlite(connection):
        alternatives = (" AND ".join(f'"{phrase}"' for phrase in stemming) for stemming in stemmings)
        query = " OR ".join(f"({alternative})" for alternative in alternatives)
        return "SELECT rowid FROM search WHERE search MATCH :query", {"query": query}
    # Each phrase is sought on its own, since they may stand in different parts of a page.
    names = {phrase: f"p{place}" for place, phrase in enumerate(dict.fromkeys(chain.from_iterable(stemmings)))}
    having = "SELECT DISTINCT page FROM search WHERE terms @@ phraseto_tsquery('simple', :{})"
    groups = (" INTERSECT ".join(having.format(names[phrase]) for phrase in stemming) for stemming in stemmings)
    return " UNION ".join(f"({group})" for group in groups), {name: phrase for phrase, name in names.items()}


def _parts(terms: str) -> Iterator[str]:
    """Runs of terms whose every position a tsvector keeps. They overlap by the length of the longest query."""
    words, start, end = terms.split(), 0, 0
    counts: dict[str, int] = {}
    while end < len(words):
        counts[words[end]] = count = counts.get(words[end], 0) + 1
        if count > _PART_REPEATS or end - start == _PART_WORDS:
            yield " ".join(words[start:end])
            start = end = end - MOST_WORDS
            counts = {}
        else:
            end += 1
    yield " ".join(words[start:])


def _stored_terms(connection: Connection, numbers: Sequence[int]) -> Iterator[list[tuple[int, str, str]]]:
    """The number, title terms and body terms of stored pages, batch by batch."""
    from thresher.models.text.lexicon import lexicon  # These two import NumPy, which `thresher search` does without.
    from thresher.storage.corpus.texts import texts_of

    for start in range(0, len(numbers), _BATCH):
        if rows := [
            (number, lexicon(language).indexed_terms(title), lexicon(language).indexed_terms(body))
            for number, language, title, body in texts_of(connection, numbers[start : start + _BATCH])
        ]:
            yield rows


def _checksum(title: str, body: str) -> int:
    return hash63(f"{title}\n{body}")


def _is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"
