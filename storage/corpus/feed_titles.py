"""The titles that feeds give, for pages with no headline of their own. Either of the two may be fetched first."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from thresher.storage.bulk import among, update_rows
from thresher.storage.corpus import search
from thresher.storage.schema import pages, urls


def of(connection: Connection, url_ids: Collection[int]) -> dict[int, str]:
    """The titles of those URLs that a feed has listed."""
    listed = select(urls.c.id, urls.c.feed_title).where(among(connection, urls.c.id, url_ids), urls.c.feed_title != "")
    return dict(connection.execute(listed).all()) if url_ids else {}


def save(connection: Connection, titles: Mapping[int, str], redirects: Mapping[int, int]) -> None:
    """Note the titles of URLs, pass earlier ones on along redirects, and retitle the pages that are stored."""
    titles = {redirects[source]: title for source, title in of(connection, redirects).items()} | dict(titles)
    if not titles:
        return
    update_rows(connection, urls, id=list(titles), feed_title=list(titles.values()))
    rows = connection.execute(
        select(pages.c.number, urls.c.feed_title)
        .join(urls, urls.c.id == pages.c.url_id)
        .where(among(connection, urls.c.id, titles), pages.c.own_title.is_not(None), pages.c.title != urls.c.feed_title)
    ).all()
    numbers = [row.number for row in rows]
    search.unindex(connection, numbers)
    update_rows(connection, pages, number=numbers, title=[row.feed_title for row in rows])
    search.index_stored(connection, numbers)
