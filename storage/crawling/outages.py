"""The origins that could not be reached. Their URLs lose nothing, and only make way for the host's other origins."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, delete, select

from thresher.models.web.urls import host_of
from thresher.storage.bulk import among, upsert_rows
from thresher.storage.schema import hosts, outages

# While another origin of its host answers, one that is down is tried again this often.
_RETRY_SECONDS = 600


def record(connection: Connection, *, down: Collection[str], up: Collection[str]) -> None:
    """Note the origins that failed, and forget those that answered."""
    connection.execute(delete(outages).where(among(connection, outages.c.origin, up)))
    names = [host_of(f"{origin}/") for origin in down]
    upsert_rows(connection, outages, host=names, origin=list(down), failed_at=[time.time()] * len(down))


def to_avoid(connection: Connection, names: Iterable[str]) -> defaultdict[str, list[str]]:
    """The origins of some hosts that should wait for the others, the latest to fail first."""
    is_down = (outages.c.failed_at > time.time() - _RETRY_SECONDS) | (hosts.c.trouble != "")
    query = select(outages.c.host, outages.c.origin).join(hosts, hosts.c.name == outages.c.host).where(is_down)
    found = defaultdict(list)
    for name, origin in connection.execute(
        query.where(among(connection, outages.c.host, names)).order_by(outages.c.failed_at.desc())
    ):
        found[name].append(origin)
    return found
