"""Lease URLs to the fetch service apart from rounds, and count each run's progress."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """A round now owns only URLs that have a response."""
    for name in "requests", "revisits", "pages":
        op.add_column("runs", sa.Column(name, sa.Integer(), nullable=False, server_default=sa.text("0")))
    op.add_column("hosts", sa.Column("asked_for_pause", sa.Boolean(), nullable=False, server_default=sa.text("false")))
    op.execute("UPDATE hosts SET asked_for_pause = true WHERE trouble = 'throttled' OR trouble LIKE '% answered %'")
    op.execute("ALTER TABLE rounds DROP COLUMN size")
    op.execute("ALTER TABLE rounds DROP COLUMN revisits")
    op.execute("ALTER TABLE rounds RENAME COLUMN is_selected TO has_claimed")
    op.execute("ALTER TABLE phrases RENAME COLUMN leaning TO noun_uses")
    op.execute(
        "UPDATE urls SET state = 'queued' WHERE state = 'selected' AND NOT EXISTS "
        "(SELECT 1 FROM fetches WHERE fetches.round = urls.round AND url_id = id)"
    )
    is_queued = sa.text("state = 'queued'")
    op.create_index("urls_queued", "urls", ["host"], sqlite_where=is_queued, postgresql_where=is_queued)
    op.create_index("rounds_state", "rounds", ["state"])
