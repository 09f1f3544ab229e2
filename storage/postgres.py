"""Connections to PostgreSQL, and the locks that last as long as they do."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, create_engine, event

from thresher.models.errors import StorageError
from thresher.models.hashing import hash63

# A lock's connection is silent for long stretches, and firewalls drop those after a few minutes.
_KEEPALIVE_SECONDS = 60
_POOLER = (
    "it is behind a connection pooler such as PgBouncer, and a crawl's schema and locks need sessions of their own. "
    "Give the address of PostgreSQL itself."
)


def postgres_engine(url: URL, schema: str) -> Engine:
    """An engine whose every connection is a session of its own, in one schema."""
    engine = create_engine(
        url,
        connect_args={
            "options": f"-c search_path={schema} -c jit=off",
            "connect_timeout": 10,
            "keepalives_idle": _KEEPALIVE_SECONDS,
        },
        paramstyle="format",
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: list[str], keywords: dict[str, Any]) -> Any:
        # A pooler either refuses the options or keeps them from the server, whose sessions were started without them.
        try:
            connection = psycopg.connect(*arguments, **keywords)
        except psycopg.OperationalError as error:
            if "unsupported startup parameter" in str(error):
                raise psycopg.OperationalError(_POOLER) from error
            raise
        if connection.execute("SELECT source FROM pg_settings WHERE name = 'search_path'").fetchone() != ("client",):
            connection.close()
            raise psycopg.OperationalError(_POOLER)
        # It would end a lock's session. The setting is looked up because PostgreSQL 13 lacks it.
        connection.execute("SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'")
        connection.commit()
        return connection

    return engine


class AdvisoryLocks:
    """The locks of one open database. Each is held by a session, and is lost only when that session ends."""

    def __init__(self, engine: Engine, schema: str) -> None:
        self._engine, self._schema = engine, schema
        # The driver's own connections, which threads can share and which never reconnect.
        self._held: dict[Any, str] = {}
        self._changing = threading.Lock()

    @contextmanager
    def attempts(self, name: str) -> Iterator[Callable[[], bool]]:
        """Yield a function that tries to take a lock, which is then held until the block ends."""

        def try_lock() -> bool:
            key = hash63(f"{self._schema} {name}")
            if is_taken := bool(connection.exec_driver_sql("SELECT pg_try_advisory_lock(%s)", (key,)).scalar()):
                with self._changing:
                    self._held[session] = name
            return is_taken

        with self._engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            session: Any = connection.connection.driver_connection
            try:
                yield try_lock
            finally:
                with self._changing:
                    self._held.pop(session, None)
                with suppress(psycopg.Error):  # A lost connection has let go already.
                    session.execute("SELECT pg_advisory_unlock_all()")
                if session.closed:
                    connection.invalidate()

    def check_held(self) -> None:
        """Raise if a lock has been lost, since another process may have it by now."""
        with self._changing:
            for session, name in self._held.items():
                try:
                    session.execute("SELECT 1")
                except psycopg.Error as error:
                    raise StorageError(
                        f"The database ended the session that held the {name} lock, so nothing more is written. "
                        "Run the command again."
                    ) from error
