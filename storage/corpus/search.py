"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. Both hold `search_terms`."""

from collections.abc import Sequence

from sqlalchemy import Connection, text

# A tsvector has room for 16,383 positions, so a very long page is indexed in overlapping parts.
_PART_CHARACTERS, _PART_OVERLAP = 9 * 16_000, 9 * 64
_TITLE_WEIGHT = 5


def index(connection: Connection, numbers: Sequence[int], titles: Sequence[str], bodies: Sequence[str]) -> None:
    """Add pages to the index."""
    if not numbers:
        return
    rows = list(zip(numbers, titles, bodies, strict=True))
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("INSERT INTO search (rowid, title, body) VALUES (?, ?, ?)", rows)
        return
    parts = [
        (number, title, body[start : start + _PART_CHARACTERS + _PART_OVERLAP])
        for number, title, body in rows
        for start in range(0, len(body) or 1, _PART_CHARACTERS)
    ]
    vector = "setweight(to_tsvector('simple', %s), 'A') || to_tsvector('simple', %s)"
    connection.exec_driver_sql(f"INSERT INTO search (page, terms) VALUES (%s, {vector})", parts)  # noqa: S608


def unindex(connection: Connection, numbers: Sequence[int]) -> None:
    """Take pages out. FTS5 cannot without a copy of their text; there, entries whose page is gone match nothing."""
    if connection.dialect.name != "sqlite":
        connection.execute(text("DELETE FROM search WHERE page = ANY(:numbers)"), {"numbers": list(numbers)})


def clear(connection: Connection) -> None:
    """Empty the index."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql(
        "INSERT INTO search (search) VALUES ('delete-all')" if is_sqlite else "DELETE FROM search"
    )


def best_matches(connection: Connection, readings: Sequence[Sequence[str]], most: int) -> list[tuple[int, float]]:
    """The numbers and ranks of the shown pages that have every phrase of any one reading of a query."""
    query, values = _query(connection, readings, "phraseto_tsquery")
    if connection.dialect.name == "sqlite":
        matches = (
            f"SELECT rowid AS page, -bm25(search, {_TITLE_WEIGHT}, 1) AS score FROM search WHERE search MATCH {query}"  # noqa: S608
        )
    else:
        matches = (
            f"SELECT page, max(ts_rank(terms, {query}, 1)) AS score FROM search WHERE terms @@ {query} GROUP BY page"  # noqa: S608
        )
    shown = f"SELECT page, score FROM ({matches}) AS found JOIN pages ON number = page WHERE hidden IS NULL"  # noqa: S608
    rows = connection.execute(text(f"{shown} ORDER BY score DESC, page LIMIT :most"), {**values, "most": most})
    return [(page, score) for page, score in rows]


def may_contain(connection: Connection, readings: Sequence[str]) -> list[int]:
    """The numbers of all pages that have a phrase in any of its readings, and perhaps of some that do not."""
    # PostgreSQL forgets positions in a long text, so there the words only have to be present.
    query, values = _query(connection, [[reading] for reading in readings], "plainto_tsquery")
    where = (
        "rowid FROM search WHERE search MATCH"
        if connection.dialect.name == "sqlite"
        else "page FROM search WHERE terms @@"
    )
    return list(connection.scalars(text(f"SELECT {where} {query}"), values))


def _query(connection: Connection, readings: Sequence[Sequence[str]], parser: str) -> tuple[str, dict[str, str]]:
    """SQL for a query, and its parameters. Text reaches the database only as a parameter."""
    if connection.dialect.name == "sqlite":
        alternatives = (" AND ".join(f'"{phrase}"' for phrase in reading) for reading in readings)
        return ":query", {"query": " OR ".join(f"({alternative})" for alternative in alternatives)}
    values = {
        f"p{row}_{column}": phrase for row, reading in enumerate(readings) for column, phrase in enumerate(reading)
    }
    groups = (
        " && ".join(f"{parser}('simple', :p{row}_{column})" for column in range(len(reading)))
        for row, reading in enumerate(readings)
    )
    return f"({' || '.join(f'({group})' for group in groups)})", values
