"""Lay out the evidence about links, and widen the yields, for the fitted link models."""

import sqlalchemy as sa
from alembic import op

from thresher.storage.bulk import execute_many, in_batches

revision = "0007"
down_revision = "0006"

# The bytes of a URL's evidence that are kept, and then how many it gains, which start at zero.
_KEPT, _GAINED = ((4, 12), (16, 20), (24, 28), (30, 36), (38, 88)), 16
# The default strategy's stored shares had this many bytes, and were of other parts. The learner now corrects twelve.
_OLD_SHARES, _PARTS = 18, 12


def upgrade() -> None:
    """Priorities stand until rounds rank their URLs again."""
    connection = op.get_bind()
    for name in "listings", "closeness", "speaks", "seeds", "new_links", "promise", "expected", "brought":
        op.add_column("yields", sa.Column(name, sa.Double(), nullable=False, server_default=sa.text("0")))
    # What pages of that relevance usually have. Zeros would make the crawl's best hosts look foreign and off topic.
    op.execute("UPDATE yields SET speaks = count, closeness = 0.1 * count + 0.4 * total")
    urls = sa.table("urls", sa.column("id", sa.BigInteger), sa.column("evidence", sa.LargeBinary), sa.column("shares"))
    op.execute(urls.update().where(sa.func.length(urls.c.shares) == _OLD_SHARES).values(shares=None))
    for ids, records in in_batches(connection, sa.select(urls.c.id, urls.c.evidence)):
        evidence = [b"".join(record[start:end] for start, end in _KEPT) + bytes(_GAINED) for record in records]
        execute_many(
            connection, urls.update().where(urls.c.id == sa.bindparam("url")), {"url": ids, "evidence": evidence}
        )
    if packed := connection.scalar(sa.text("SELECT value FROM facts WHERE name = 'learner'")):
        import numpy as np  # A new crawl need not import NumPy for this.

        from thresher.models.arrays import pack_arrays, unpack_arrays

        fresh = {"residual": np.zeros((_PARTS + 2, _PARTS + 2), np.float32), "closest": np.zeros(0)}
        learner = pack_arrays(unpack_arrays(packed) | fresh)
        op.execute(sa.text("UPDATE facts SET value = :value WHERE name = 'learner'").bindparams(value=learner))
