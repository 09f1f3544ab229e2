"""Statements over thousands of rows, on both databases."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Insert,
    Select,
    Table,
    Text,
    Update,
    any_,
    bindparam,
    func,
    literal,
    select,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler

from thresher.storage.schema import CleanText

_BATCH = 20_000


def among(
    connection: Connection, column: ColumnElement[Any], values: Iterable[int] | Iterable[str]
) -> ColumnElement[bool]:
    """`column IN values` with a single parameter, so that there is no limit and nothing to compile."""
    listed = sorted(values)  # In order, so that the index is read in one sweep.
    if connection.dialect.name == "sqlite":
        return column.in_(select(func.json_each(json.dumps(listed)).table_valued("value").c.value))
    return column == any_(literal(listed, postgresql.ARRAY(Text if isinstance(column.type, CleanText) else BigInteger)))


def in_batches(connection: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[tuple[tuple[Any, ...], ...]]:
    """A query's rows, a batch at a time and column by column. Its first column must be a positive, unique number."""
    key, after = query.selected_columns[0], 0
    while rows := connection.execute(query.where(key > after).order_by(key).limit(_BATCH)).all():
        yield tuple(zip(*rows, strict=True))
        after = rows[-1][0]


def insert_into(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can take ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def insert_rows(connection: Connection, table: Table, /, **columns: Sequence[Any]) -> None:
    """Insert rows given column by column. A row whose key exists is left as it is."""
    execute_many(connection, insert_into(connection, table).on_conflict_do_nothing(), columns)


def upsert_rows(
    connection: Connection, table: Table, /, *, adding: Sequence[str] = (), **columns: Sequence[Any]
) -> None:
    """Insert rows, or overwrite the given columns of those that exist. Columns in `adding` are summed."""
    statement = insert_into(connection, table)
    changes = {
        name: statement.excluded[name] + table.c[name] if name in adding else statement.excluded[name]
        for name in columns
        if not table.c[name].primary_key
    }
    execute_many(
        connection, statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), columns
    )


def update_rows(
    connection: Connection, table: Table, /, *conditions: ColumnElement[bool], **columns: Sequence[Any]
) -> None:
    """Update rows by their primary key, which must be among the columns."""
    keys = {column.name for column in table.primary_key}
    matches = [table.c[name] == bindparam(f"key_{name}") for name in keys]
    named = {f"key_{name}" if name in keys else name: values for name, values in columns.items()}
    execute_many(connection, update(table).where(*matches, *conditions), named)


def execute_many(connection: Connection, statement: Insert | Update, columns: dict[str, Sequence[Any]]) -> None:
    """Run a statement for each row, handing the driver plain tuples: a third of the cost of dictionaries."""
    rows = len(next(iter(columns.values())))
    if not rows:
        return
    compiled = statement.compile(
        dialect=connection.dialect, column_keys=[name for name in columns if name in statement.table.c]
    )
    assert isinstance(compiled, SQLCompiler)  # noqa: S101 - For the type checker.
    ordered: list[Iterable[Any]] = []
    for name in compiled.positiontup or ():
        bind = compiled.binds[name]
        values = columns[name] if name in columns else [bind.value] * rows
        ordered.append(
            [bind.type.process_bind_param(value, connection.dialect) for value in values]
            if isinstance(bind.type, CleanText)
            else values
        )
    connection.exec_driver_sql(str(compiled), list(zip(*ordered, strict=True)))
