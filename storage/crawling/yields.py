"""The yields of URL clusters, hubs and blocks."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, delete, select

from thresher.models.arrays import Integers
from thresher.models.links.yields import Yields
from thresher.storage.bulk import among, upsert_rows
from thresher.storage.schema import yields


def read(connection: Connection, ids: Integers) -> Yields:
    """The yields of those groups that have one."""
    query = select(yields.c.id, yields.c.total, yields.c.count).where(among(connection, yields.c.id, ids.tolist()))
    found, totals, counts = list(zip(*connection.execute(query).all(), strict=True)) or ((), (), ())
    return Yields.of(np.array(found, np.int64), np.array(totals, float), np.array(counts, float))


def add(connection: Connection, more: Yields, names: Mapping[int, str]) -> None:
    """Add to the yields of groups."""
    ids = more.ids.tolist()
    columns = {
        "total": more.totals.tolist(),
        "count": more.counts.tolist(),
        "name": [names.get(group) for group in ids],
    }
    upsert_rows(connection, yields, adding=("total", "count"), id=ids, **columns)


def clear(connection: Connection) -> None:
    """Forget all yields."""
    connection.execute(delete(yields))
