"""Give each language one code, and bring stored words and terms into line with how text is now split and stemmed."""

import sqlalchemy as sa
from alembic import op

from thresher.models.text.codes import language_code

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Only the stored text is read, as the WARC files may be gone."""
    connection = op.get_bind()
    codes = connection.scalars(sa.text("SELECT DISTINCT language FROM pages")).all()
    for old in codes:
        if (new := language_code(old) or old) != old:
            op.execute(sa.text("UPDATE pages SET language = :new WHERE language = :old").bindparams(old=old, new=new))
    if codes or connection.scalar(sa.text("SELECT count(profile) FROM marks")):
        from thresher.storage.corpus.retokenising import retokenise  # A new crawl need not import NumPy for this.

        retokenise(connection)
