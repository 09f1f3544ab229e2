"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Create all tables, and each database's own kind of full-text index."""
    op.create_table(
        "bands",
        sa.Column("band", sa.BigInteger(), autoincrement=False),
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.PrimaryKeyConstraint("band", "page"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "candidates",
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page"),
    )
    op.create_table(
        "facts",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "features",
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.Column("body_hash", sa.BigInteger(), nullable=False),
        sa.Column("text_hash", sa.BigInteger(), nullable=False),
        sa.Column("title_hash", sa.BigInteger(), nullable=False),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=False),
        sa.Column("links", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page"),
    )
    op.create_table(
        "fetches",
        sa.Column("round", sa.Integer(), autoincrement=False),
        sa.Column("url_id", sa.BigInteger(), autoincrement=False),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.Column("was_requested", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("start", sa.BigInteger(), nullable=True),
        sa.Column("length", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("round", "url_id"),
    )
    op.create_index("fetches_file", "fetches", ["file"])
    op.create_index("fetches_url", "fetches", ["url_id"])
    op.create_table(
        "hosts",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("best", sa.Double(), nullable=True),
        sa.Column("requests", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("next_at", sa.Double(), server_default=sa.text("0"), nullable=False),
        sa.Column("pause", sa.Double(), server_default=sa.text("0"), nullable=False),
        sa.Column("latency", sa.Double(), server_default=sa.text("0.1"), nullable=False),
        sa.Column("crawl_delay", sa.Double(), server_default=sa.text("0"), nullable=False),
        sa.Column("address", sa.Text(), server_default=sa.text("''"), nullable=False),
        sa.Column("trouble", sa.Text(), server_default=sa.text("''"), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("hosts_best", "hosts", ["best"])
    op.create_index("hosts_site", "hosts", ["site"])
    op.create_table(
        "marks",
        sa.Column("url_id", sa.BigInteger(), autoincrement=False),
        sa.Column("is_relevant", sa.Boolean(), nullable=False),
        sa.Column("is_example", sa.Boolean(), nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("url_id"),
    )
    op.create_table(
        "mentions",
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.Column("phrases", sa.LargeBinary(), nullable=False),
        sa.Column("uses", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page"),
    )
    op.create_table(
        "pages",
        sa.Column("number", sa.Integer(), autoincrement=False),
        sa.Column("url_id", sa.BigInteger(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("encoding", sa.Text(), nullable=False),
        sa.Column("published", sa.Double(), nullable=True),
        sa.Column("is_listing", sa.Boolean(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.Column("changed_at", sa.Double(), nullable=False),
        sa.Column("relevance", sa.Double(), nullable=False),
        sa.Column("model", sa.Integer(), nullable=False),
        sa.Column("fit", sa.Integer(), nullable=False),
        sa.Column("hub", sa.Double(), server_default=sa.text("0"), nullable=False),
        sa.Column("hidden", sa.Text(), nullable=True),
        sa.Column("duplicate_of", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index(
        "pages_copies",
        "pages",
        ["duplicate_of"],
        sqlite_where=sa.text("duplicate_of IS NOT NULL"),
        postgresql_where=sa.text("duplicate_of IS NOT NULL"),
    )
    op.create_index(
        "pages_hubs", "pages", ["hub"], sqlite_where=sa.text("hub > 0.1"), postgresql_where=sa.text("hub > 0.1")
    )
    op.create_index(
        "pages_published",
        "pages",
        ["published"],
        sqlite_where=sa.text("published IS NOT NULL"),
        postgresql_where=sa.text("published IS NOT NULL"),
    )
    op.create_index("pages_relevance", "pages", ["relevance"])
    op.create_index("pages_url", "pages", ["url_id"], unique=True)
    op.create_table(
        "phrases",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("phrase", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("sites", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("pages", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("contexts", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("leaning", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("score", sa.Double(), server_default=sa.text("0"), nullable=False),
        sa.Column("is_fragment", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("phrases_key", "phrases", ["key"], unique=True)
    op.create_index("phrases_score", "phrases", ["score"])
    op.create_table(
        "robots",
        sa.Column("origin", sa.Text(), autoincrement=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("origin"),
    )
    op.create_table(
        "rounds",
        sa.Column("number", sa.Integer(), autoincrement=False),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("revisits", sa.Integer(), nullable=False),
        sa.Column("is_selected", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("flow_run", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "runs",
        sa.Column("number", sa.Integer(), autoincrement=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.Column("limits", sa.Text(), nullable=False),
        sa.Column("flow_run", sa.Text(), nullable=True),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "shown_again", sa.Column("page", sa.Integer(), autoincrement=False), sa.PrimaryKeyConstraint("page")
    )
    op.create_table(
        "sites",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("standing", sa.Text(), autoincrement=False),
        sa.Column("seed", sa.BigInteger(), autoincrement=False),
        sa.PrimaryKeyConstraint("name", "standing", "seed"),
    )
    op.create_table(
        "texts",
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page"),
    )
    op.create_table(
        "urls",
        sa.Column("id", sa.BigInteger(), autoincrement=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("anchor", sa.Text(), nullable=False),
        sa.Column("evidence", sa.LargeBinary(), nullable=False),
        sa.Column("kind", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("priority", sa.Double(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("is_seed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("parent", sa.BigInteger(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("shares", sa.LargeBinary(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("redirects", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("round", sa.Integer(), nullable=True),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("revisit_every", sa.Double(), nullable=True),
        sa.Column("etag", sa.Text(), nullable=True),
        sa.Column("modified", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "urls_due",
        "urls",
        ["due_at"],
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(
        "urls_selected",
        "urls",
        ["round"],
        sqlite_where=sa.text("state = 'selected'"),
        postgresql_where=sa.text("state = 'selected'"),
    )
    op.create_index(
        "urls_waiting",
        "urls",
        ["host", sa.literal_column("priority DESC")],
        sqlite_where=sa.text("state = 'waiting'"),
        postgresql_where=sa.text("state = 'waiting'"),
    )
    op.create_table(
        "warc_files",
        sa.Column("name", sa.Text(), autoincrement=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("archived_to", sa.Text(), nullable=True),
        sa.Column("is_indexed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "words",
        sa.Column("page", sa.Integer(), autoincrement=False),
        sa.Column("words", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page"),
    )
    op.create_table(
        "yields",
        sa.Column("id", sa.BigInteger(), autoincrement=False),
        sa.Column("total", sa.Double(), nullable=False),
        sa.Column("count", sa.Double(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE search USING fts5(title, body, content='', tokenize='ascii')")
    else:
        op.execute("CREATE TABLE search (page integer NOT NULL, terms tsvector NOT NULL)")
        op.execute("CREATE INDEX search_page ON search (page)")
        op.execute("CREATE INDEX search_terms ON search USING gin (terms)")
