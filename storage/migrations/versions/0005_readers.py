"""Give pages their Markdown, their author, and the version of the reader that read them."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Stored pages keep their text until they are read again."""
    for name in "reader", "last_reader":
        op.add_column("pages", sa.Column(name, sa.Integer(), nullable=False, server_default=sa.text("0")))
    op.add_column("pages", sa.Column("rejected_as", sa.Text()))
    op.add_column("pages", sa.Column("author", sa.Text(), nullable=False, server_default=sa.text("''")))
    op.add_column("pages", sa.Column("own_title", sa.Text()))
    op.add_column("urls", sa.Column("feed_title", sa.Text()))
    op.add_column("texts", sa.Column("markdown", sa.LargeBinary()))
    op.create_index("pages_last_reader", "pages", ["last_reader"])
    for table in "urls", "fetches":  # The parser now takes any depth.
        outcomes = sa.table(table, sa.column("outcome"))
        op.execute(outcomes.update().where(outcomes.c.outcome == "too-deep").values(outcome="unreadable"))
