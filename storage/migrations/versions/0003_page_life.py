"""Give pages their addresses' states, count URLs apart from requests, and mend what format 1 left out of order."""

import json
import time

import sqlalchemy as sa
from alembic import op

from thresher.models.web.urls import url_id

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Add the columns, and fill them from the record of fetches."""
    _add_columns()
    op.execute(
        "UPDATE fetches SET is_repeat = true WHERE EXISTS (SELECT 1 FROM fetches AS earlier "
        "WHERE earlier.url_id = fetches.url_id AND earlier.round < fetches.round AND earlier.was_requested)"
    )
    op.execute(
        "UPDATE hosts SET urls = counted.urls FROM (SELECT host, count(*) AS urls FROM fetches JOIN urls "
        "ON id = url_id WHERE was_requested AND NOT is_repeat GROUP BY host) AS counted WHERE counted.host = hosts.name"
    )
    # An outage counted as failed tries of URLs that were never requested.
    op.execute("UPDATE urls SET attempts = 0 WHERE attempts > 0 AND outcome IS NULL")
    op.execute("UPDATE urls SET redirects = 0 WHERE redirects > 0 AND state = 'done'")
    _record_states()
    _mend_copies()
    # Pages that became relevant after their first visit had no next one, nor had some that robots.txt once refused.
    op.execute(
        sa.text(
            "UPDATE urls SET revisit_every = :every, due_at = coalesce(due_at, :due) WHERE state = 'done' AND "
            "revisit_every IS NULL AND id IN (SELECT url_id FROM pages WHERE hidden IS NULL AND relevance >= 0.5)"
        ).bindparams(every=14 * 86_400.0, due=time.time() + 14 * 86_400)
    )


def _add_columns() -> None:
    for table, name, kind, default in (
        ("urls", "uses_cookie", sa.Boolean(), "false"),
        ("hosts", "urls", sa.Integer(), "0"),
        ("fetches", "is_repeat", sa.Boolean(), "false"),
        ("pages", "edits", sa.Integer(), "0"),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=sa.text(default)))
    for name in "canonical", "redirect":
        op.add_column("pages", sa.Column(name, sa.BigInteger()))
        is_set = sa.text(f"{name} IS NOT NULL")
        op.create_index(f"pages_{name}", "pages", [name], sqlite_where=is_set, postgresql_where=is_set)
    op.add_column("pages", sa.Column("obstacle", sa.Text()))
    for name in "gone_at", "expires_at", "obstructed_at":
        op.add_column("pages", sa.Column(name, sa.Double()))
    op.create_table(
        "outages",
        sa.Column("host", sa.Text(), primary_key=True),
        sa.Column("origin", sa.Text(), primary_key=True),
        sa.Column("failed_at", sa.Double(), nullable=False),
    )


def _record_states() -> None:
    op.execute(
        "UPDATE pages SET edits = versions.total - 1 FROM (SELECT url_id, count(*) AS total FROM fetches "
        "WHERE outcome IN ('page', 'duplicate', 'other-language') GROUP BY url_id HAVING count(*) > 1) AS versions "
        "WHERE versions.url_id = pages.url_id"
    )
    op.execute(
        "UPDATE pages SET gone_at = (SELECT min(fetches.fetched_at) FROM fetches WHERE fetches.url_id = pages.url_id "
        "AND fetches.fetched_at > pages.fetched_at AND outcome IN ('not-found', 'soft-404')) "
        "WHERE url_id IN (SELECT id FROM urls WHERE outcome IN ('not-found', 'soft-404'))"
    )
    connection = op.get_bind()
    moved = sa.text("SELECT number, detail FROM pages JOIN urls ON id = url_id WHERE outcome = 'redirect'")
    if rows := [{"number": number, "target": url_id(target)} for number, target in connection.execute(moved)]:
        connection.execute(sa.text("UPDATE pages SET redirect = :target WHERE number = :number"), rows)


def _mend_copies() -> None:
    # Two pages that changed in one round could each be hidden as a copy of the other.
    op.execute(
        "UPDATE pages SET duplicate_of = NULL, hidden = NULL WHERE duplicate_of IS NOT NULL AND NOT EXISTS "
        "(SELECT 1 FROM pages AS original WHERE original.url_id = pages.duplicate_of AND original.duplicate_of IS NULL)"
    )
    # Any copy may now become primary, and must then be found by its bands.
    op.execute(
        "INSERT INTO bands (band, page) SELECT band, copy.number FROM bands JOIN pages AS original "
        "ON original.number = bands.page JOIN pages AS copy ON copy.duplicate_of = original.url_id WHERE true "
        "ON CONFLICT DO NOTHING"
    )
    # With no scope on record, the next run applies it, and so chooses each page's primary address anew.
    connection = op.get_bind()
    if stored := connection.scalar(sa.text("SELECT value FROM facts WHERE name = 'definition'")):
        definition = json.dumps(json.loads(stored) | {"scope": None}).encode()
        connection.execute(sa.text("UPDATE facts SET value = :value WHERE name = 'definition'"), {"value": definition})
