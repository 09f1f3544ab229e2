"""Open a crawl's database, on SQLite or PostgreSQL, and hand out transactions and locks."""

import fcntl
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, inspect, make_url, select, text

from thresher.models.errors import BusyError, StorageError, ThresherError
from thresher.models.hashing import hash63
from thresher.models.settings import Settings
from thresher.storage.schema import REVISION

SQLITE_FILE = "crawl.db"
# The first with RETURNING.
_OLDEST_SQLITE = 3, 35
# Writers take turns, and the longest turn, a batch of the nightly run, takes a few seconds.
_BUSY_SECONDS = 300
_LOCK_POLL_SECONDS = 0.01
# SQLite empties a connection's cache whenever another has written, so only the one that writes keeps a warm one.
_READER_CACHE_KB, _WRITER_CACHE_KB = 4_000, 64_000


class Database:
    """One crawl's tables. On PostgreSQL they are in a schema of their own, so crawls can share a server."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        self._schema = f"thresher_{settings.id}"
        self._writer = threading.Lock()  # SQLite makes a waiting writer sleep; this wakes it at once.
        self._committed, self._commits = threading.Condition(), 0
        self.is_sqlite = settings.database_url is None
        if settings.database_url is None:
            self._place = str(folder / SQLITE_FILE)
            self._engine = _sqlite_engine(folder / SQLITE_FILE, _READER_CACHE_KB)
            self._writing_engine = _sqlite_engine(folder / SQLITE_FILE, _WRITER_CACHE_KB)
        else:
            from thresher.storage.postgres import AdvisoryLocks, postgres_engine  # The driver is slow to import.

            url = make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")
            self._place = f"{url.database} at {url.host}"
            self._engine = self._writing_engine = postgres_engine(url, self._schema)
            self._advisory_locks = AdvisoryLocks(self._engine, self._schema)

    def migrate(self) -> None:
        """Create the tables, or bring them up to this release's format."""
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from thresher.storage.migrations import upgrade  # Alembic is slow to import, and seldom needed.

        with self.writing() as connection:
            if not self.is_sqlite:
                connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {self._schema}"))
            upgrade(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees one state of the database, and never waits for a writer."""
        with self._explaining_faults(), self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction. A crawl has one writer at a time, so writers neither deadlock nor fail midway."""
        with self._writer, self._explaining_faults(), self._writing_engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(hash63(self._schema))))
            yield connection
            if not self.is_sqlite:
                self._advisory_locks.check_held()  # Last, since a lock can be lost at any time before the commit.
        with self._committed:
            self._commits += 1
            self._committed.notify_all()

    def changes(self, seconds: float) -> Iterator[None]:
        """Yield at once, then after each commit through this object, or after `seconds` without one."""
        while True:
            seen = self._commits
            yield
            with self._committed:
                if self._commits == seen:
                    self._committed.wait(seconds)

    @contextmanager
    def lock(self, name: str, *, seconds: float | None = None) -> Iterator[None]:
        """Hold a lock across threads and processes, and on PostgreSQL across machines. It ends with its process.

        Raises BusyError if it is not free within `seconds`; by default it waits. If PostgreSQL ends the lock's
        session, every write fails until the block is left.
        """
        with (self._file_lock if self.is_sqlite else self._advisory_lock)(name) as try_lock:
            deadline = math.inf if seconds is None else time.monotonic() + seconds
            while not try_lock():
                if time.monotonic() >= deadline:
                    raise BusyError(name)
                time.sleep(_LOCK_POLL_SECONDS)
            yield

    def is_locked(self, name: str) -> bool:
        """Whether anyone holds a lock just now."""
        with suppress(BusyError), self.lock(name, seconds=0):
            return False
        return True

    def close(self) -> None:
        """Close all connections, which leaves SQLite as one file that can be copied."""
        self._engine.dispose()
        self._writing_engine.dispose()

    @contextmanager
    def _file_lock(self, name: str) -> Iterator[Callable[[], bool]]:
        def try_lock() -> bool:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            return False

        with (self._folder / f".{name}.lock").open("a") as file:
            yield try_lock

    @contextmanager
    def _advisory_lock(self, name: str) -> Iterator[Callable[[], bool]]:
        with self._explaining_faults(), self._advisory_locks.attempts(name) as try_lock:
            yield try_lock

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except exc.DatabaseError as error:
            if type(error) not in {exc.OperationalError, exc.DatabaseError} and not error.connection_invalidated:
                raise
            cause = " ".join(str(error.orig).split())
            raise StorageError(f"The database ({self._place}) failed: {cause}") from error


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _sqlite_engine(path: Path, cache_kb: int) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ThresherError(
            f"Thresher needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a Python with a newer one, such as uv or conda installs."
        )
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA page_size=16384")  # Rows of a few kB would leave much of a 4 kB block empty.
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=NORMAL")  # A lost commit is redone from the WARC files.
        connection.execute("PRAGMA wal_autocheckpoint=4000")
        connection.execute(f"PRAGMA cache_size=-{cache_kb}")

    return engine
