"""The link graph, and the hub scores that come from it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select, update

from thresher.models.arrays import Integers
from thresher.storage.bulk import among, execute_many
from thresher.storage.conditions import IS_HUB_ENOUGH, WITH_FEATURES
from thresher.storage.schema import features, pages


class GraphPage(NamedTuple):
    """A page as a node of the link graph."""

    url_id: int
    site: str
    relevance: float
    links: Integers


def neighbourhood(connection: Connection, url_ids: Iterable[int], *, relevant: int, hubs: int) -> list[GraphPage]:
    """Some given pages, the most relevant ones and the best hubs, with their links."""
    ids = {*url_ids, *connection.scalars(select(pages.c.url_id).order_by(pages.c.relevance.desc()).limit(relevant))}
    ids.update(connection.scalars(select(pages.c.url_id).where(IS_HUB_ENOUGH).order_by(pages.c.hub.desc()).limit(hubs)))
    query = select(pages.c.url_id, pages.c.site, pages.c.relevance, features.c.links).select_from(WITH_FEATURES)
    rows = connection.execute(query.where(among(connection, pages.c.url_id, ids), pages.c.duplicate_of.is_(None)))
    return [GraphPage(url_id, site, relevance, np.frombuffer(links, "<i8")) for url_id, site, relevance, links in rows]


def set_hubs(connection: Connection, url_ids: Sequence[int], scores: Sequence[float]) -> None:
    """Store hub scores."""
    statement = update(pages).where(pages.c.url_id == bindparam("page"))
    execute_many(connection, statement, {"page": url_ids, "hub": scores})


def clear_hubs(connection: Connection) -> None:
    """Forget all hub scores."""
    connection.execute(update(pages).where(pages.c.hub > 0).values(hub=0))
