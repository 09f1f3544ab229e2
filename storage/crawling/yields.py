"""The yields of URL clusters, hubs and blocks."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, delete, select

from thresher.models.arrays import Integers
from thresher.models.links.yields import SUMS, Yields
from thresher.storage.bulk import among, upsert_rows
from thresher.storage.schema import yields


def read(connection: Connection, ids: Integers) -> Yields:
    """The yields of those groups that have one."""
    query = select(yields.c.id, *yields.c[SUMS]).where(among(connection, yields.c.id, ids.tolist()))
    found, *sums = list(zip(*connection.execute(query).all(), strict=True)) or [()] * (1 + len(SUMS))
    return Yields.of(np.array(found, np.int64), **dict(zip(SUMS, np.array(sums, float), strict=True)))


def add(connection: Connection, more: Yields, names: Mapping[int, str]) -> None:
    """Add to the yields of groups."""
    ids, sums = more.ids.tolist(), {name: values.tolist() for name, values in more.sums.items()}
    upsert_rows(connection, yields, adding=SUMS, id=ids, name=[names.get(group) for group in ids], **sums)


def clear(connection: Connection) -> None:
    """Forget all yields."""
    connection.execute(delete(yields))
