"""Write records as a table, JSON Lines, CSV or Parquet."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, get_origin

from thresher.models.errors import ThresherError
from thresher.terminal import printable

Format: TypeAlias = Literal["table", "jsonl", "csv"]
Record: TypeAlias = Mapping[str, Any]
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# JSON allows these as they are, but some readers take them for line breaks, and YAML refuses others.
_BETTER_ESCAPED = re.compile("[\u2028\u2029\x7f-\x9f\ufeff\ufffe\uffff]")
# Excel's limit, counted in UTF-16 units. A longer cell spills into the rows below and breaks the sheet.
LONGEST_CELL = 32_767
_LONGEST_IN_TABLE = 300
_BATCH = 2_000


@contextmanager
def destination(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces any earlier one only when it is complete."""
    if path is None or (path.exists() and not path.is_file() and not path.is_dir()):
        with path.open("wb") if path else nullcontext(sys.stdout.buffer) as stream:
            yield stream
        return
    if path.is_dir() or not path.parent.is_dir():
        raise ThresherError(f"{path} is a folder." if path.is_dir() else f"The folder {path.parent} does not exist.")
    from thresher.storage.folder import replacing

    with replacing(path) as file:
        yield file


def write_records(records: Iterable[Record], columns: Sequence[str], form: Format, path: Path | None = None) -> None:
    """Stream records. A CSV file starts with a byte order mark, without which Excel misreads UTF-8."""
    with destination(path) as binary:
        stream = io.TextIOWrapper(binary, "utf-8-sig" if form == "csv" and path else "utf-8", newline="")
        try:
            {"table": _write_table, "jsonl": _write_jsonl, "csv": _write_csv}[form](records, columns, stream)
        finally:
            stream.detach().flush()


def write_parquet(records: Iterable[Record], types: Mapping[str, Any], path: Path) -> None:
    """Stream records whose fields have these Python types."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise ThresherError("Parquet needs the parquet extra: install thresher-crawler[parquet].") from None
    moment = pa.timestamp("s", "UTC")
    arrow = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_(), list[str]: pa.list_(pa.string())}
    plain = {name: str if get_origin(kind) is Literal else kind for name, kind in types.items()}
    schema = pa.schema({name: arrow.get(kind, moment) for name, kind in plain.items()})
    with destination(path) as file, parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in _batches(records):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def as_json(value: Any) -> str:
    """A value on one line, which is valid YAML too."""
    line = json.dumps(value, ensure_ascii=False, default=datetime.isoformat)
    return (
        _BETTER_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
        if "\x7f" in line or not line.isascii()
        else line
    )


def _write_jsonl(records: Iterable[Record], columns: Sequence[str], stream: IO[str]) -> None:
    stream.writelines(as_json({name: record[name] for name in columns}) + "\n" for record in records)


def _write_csv(records: Iterable[Record], columns: Sequence[str], stream: IO[str]) -> None:
    # With all text quoted, a locale that splits on semicolons cannot start a cell inside it.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    stream.write(",".join(columns) + "\r\n")
    writer.writerows([_cell(record[name]) for name in columns] for record in records)


def _cell(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    text = printable(_as_text(value).replace("\r\n", "\n"))
    text = f"'{text}" if _FORMULA.match(text) else text
    return (
        text
        if len(text) * 2 <= LONGEST_CELL
        else text.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")
    )


def _write_table(records: Iterable[Record], columns: Sequence[str], stream: IO[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, is_first = Console(file=stream, width=None if stream.isatty() else 10_000), True
    for batch in _batches(records):
        table = Table(box=None, pad_edge=False, show_header=is_first)
        for name in columns:
            is_number = isinstance(batch[0][name], int | float)
            table.add_column(name, justify="right" if is_number else "left", overflow="fold", no_wrap=is_number)
        for record in batch:
            cells = (" ".join(_as_text(record[name]).split())[:_LONGEST_IN_TABLE] for name in columns)
            table.add_row(*(Text(printable(cell)) for cell in cells))
        with console.capture() as drawn:
            console.print(table)
        stream.writelines(f"{line.rstrip()}\n" for line in drawn.get().splitlines())
        is_first = False


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    rest = iter(records)
    while batch := list(islice(rest, _BATCH)):
        yield batch


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, datetime):
        return value.isoformat()
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
