"""Widen the evidence about links and the yields, for the fitted link models."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# Each URL's record gains this many half-precision maxima, which start at zero.
_NEW_FIELDS = 13
# The parts of a link's score that the learner corrects.
_PARTS = 12


def upgrade() -> None:
    """Priorities stand until rounds rank their URLs again. The shares of the default strategy are of other parts."""
    connection = op.get_bind()
    for name in "listings", "closeness", "new_links", "promise", "seeds", "speaks":
        op.add_column("yields", sa.Column(name, sa.Double(), nullable=False, server_default=sa.text("0")))
    padded = "CAST(evidence || :zeros AS BLOB)" if connection.dialect.name == "sqlite" else "evidence || :zeros"
    update = f"UPDATE urls SET evidence = {padded}, shares = CASE WHEN length(shares) <> 18 THEN shares END"  # noqa: S608
    op.execute(sa.text(update).bindparams(zeros=bytes(2 * _NEW_FIELDS)))
    if packed := connection.scalar(sa.text("SELECT value FROM facts WHERE name = 'learner'")):
        import numpy as np  # A new crawl need not import NumPy for this.

        from thresher.models.arrays import pack_arrays, unpack_arrays

        fresh = {"residual": np.zeros((_PARTS + 2, _PARTS + 2), np.float32), "closest": np.zeros(0)}
        learner = pack_arrays(unpack_arrays(packed) | fresh)
        op.execute(sa.text("UPDATE facts SET value = :value WHERE name = 'learner'").bindparams(value=learner))
