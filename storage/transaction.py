"""Make many steps, each with transactions and locks of its own, into one that is whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from sqlalchemy import Connection

from thresher.storage.crawl import RANKING_LOCK, Crawl
from thresher.storage.database import Database


class _Joined(Database):
    """A database whose every use is part of one open transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        yield self._connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        yield self._connection

    @contextmanager
    def lock(self, name: str, *, seconds: float | None = None) -> Iterator[None]:
        yield  # No other process can write, or see what has been written.


@contextmanager
def one_transaction(crawl: Crawl) -> Iterator[Crawl]:
    """The same crawl, for this thread. Nothing that is written through it is stored unless the block ends well."""
    with crawl.database.lock(RANKING_LOCK), crawl.database.writing() as connection:
        joined = copy(crawl)
        joined.database = _Joined(connection)
        yield joined
