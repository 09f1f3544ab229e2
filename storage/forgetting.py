"""Delete what the tables hold of a site, and wipe the space that it took."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, func, select, update

from thresher.models.errors import StorageError
from thresher.models.hashing import hash63
from thresher.models.links.clusters import FOLDER, cluster_names
from thresher.models.outcomes import Outcome, State
from thresher.models.web.sites import belongs_to
from thresher.storage.bulk import among
from thresher.storage.corpus import pages, search
from thresher.storage.crawling import frontier
from thresher.storage.database import Database
from thresher.storage.schema import fetches, marks, robots, urls, yields

# Any command but a long export has finished reading by then.
_READER_MILLISECONDS = 5_000


def urls_of(connection: Connection, site: str) -> dict[int, str]:
    """A site's URLs, by id."""
    on_domain = frontier.of_domain(connection, site.partition("/")[0])
    return {identity: url for identity, url in on_domain if belongs_to(url, site)}


def drop_site(connection: Connection, site: str, own: Mapping[int, str]) -> None:
    """Delete a site's rows, given its URLs, once its pages have gone. Its seeds, host names and request counts stay."""
    domain = site.partition("/")[0]
    pages.drop_unused_bands(connection)
    connection.execute(delete(marks).where(among(connection, marks.c.url_id, own)))
    blank = dict.fromkeys(("detail", "due_at", "revisit_every", "etag", "modified", "parent", "feed_title"))
    frontier.move(connection, own, State.SKIPPED, outcome=Outcome.FORGOTTEN, anchor="", **blank)
    connection.execute(delete(urls).where(among(connection, urls.c.id, own), ~urls.c.is_seed))
    # The anchors of links that were found on its pages are its words.
    connection.execute(update(urls).where(among(connection, urls.c.parent, own)).values(anchor="", parent=None))
    connection.execute(
        update(fetches)
        .where(among(connection, fetches.c.url_id, own))
        .values(
            file=None, start=None, length=None, detail="", outcome=func.coalesce(fetches.c.outcome, Outcome.FORGOTTEN)
        )
    )
    named = {hash63(cluster_names(url)[FOLDER]) for url in own.values()}
    connection.execute(delete(yields).where(among(connection, yields.c.id, named)))
    origins = [origin for origin in connection.scalars(select(robots.c.origin)) if belongs_to(f"{origin}/", domain)]
    connection.execute(delete(robots).where(among(connection, robots.c.origin, origins)))


def wipe_free_space(database: Database) -> None:
    """Write the database anew, since deleted rows stay readable in its free blocks and in SQLite's log."""
    with database.writing() as connection:
        search.compact(connection)
    with database.reading() as connection:
        connection.rollback()  # Neither database vacuums inside a transaction.
        try:
            (_vacuum_sqlite if database.is_sqlite else _vacuum_postgres)(connection)
        finally:
            connection.invalidate()  # Its settings must not return to the pool.


def _vacuum_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
        raise StorageError("Another process is reading the database.")


def _vacuum_postgres(connection: Connection) -> None:
    connection.execution_options(isolation_level="AUTOCOMMIT")
    connection.exec_driver_sql(f"SET lock_timeout = {_READER_MILLISECONDS}")
    own = "SELECT string_agg(quote_ident(tablename), ', ') FROM pg_tables WHERE schemaname = current_schema()"
    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {connection.exec_driver_sql(own).scalar_one()}")
    # The planner's old samples of each column. Without the right to this, PostgreSQL only warns.
    connection.exec_driver_sql("VACUUM FULL pg_catalog.pg_statistic")
