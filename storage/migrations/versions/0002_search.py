"""Rebuild the full-text index: with checksums on SQLite, and in parts that keep every position on PostgreSQL."""

from alembic import op

from thresher.storage.corpus import search

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Index the stored pages again, which also drops the entries of pages that have gone."""
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE TABLE search_checksums (page INTEGER PRIMARY KEY, checksum BIGINT NOT NULL)")
    else:
        op.execute("TRUNCATE search")
        op.execute("ALTER TABLE search ADD COLUMN is_title boolean NOT NULL")
    search.rebuild(op.get_bind())
