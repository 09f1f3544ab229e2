"""The promoted phrases on each page that has been searched for them."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, func, select

from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.spread import site_codes
from thresher.storage.bulk import among, in_batches, upsert_rows
from thresher.storage.conditions import IS_SHOWN
from thresher.storage.schema import mentions, pages


def add(connection: Connection, numbers: Sequence[int], found: Mentions, *, after_phrase: int) -> None:
    """Store what a search of pages found for the phrases past an id, in place of any earlier search for those."""
    query = select(pages.c.number, mentions.c.phrases, mentions.c.uses).outerjoin_from(
        pages, mentions, mentions.c.page == pages.c.number
    )
    rows = {row.number: row for row in connection.execute(query.where(among(connection, pages.c.number, numbers)))}
    stored = [rows[number][1:] if number in rows else (None, None) for number in numbers]
    before = Mentions.unpack([ids or b"" for ids, _ in stored], [uses or b"" for _, uses in stored])
    old_ids, old_uses = before.where(before.phrases <= after_phrase).pack(len(numbers))
    new_ids, new_uses = found.pack(len(numbers))
    kept = [place for place, number in enumerate(numbers) if number in rows]  # A crawl may have replaced a page.
    upsert_rows(
        connection,
        mentions,
        page=[numbers[place] for place in kept],
        phrases=[old_ids[place] + new_ids[place] for place in kept],
        uses=[old_uses[place] + new_uses[place] for place in kept],
    )


def count(connection: Connection) -> int:
    """How many pages have been searched."""
    return connection.execute(select(func.count()).select_from(mentions)).scalar_one()


def of_shown_pages(connection: Connection) -> Iterator[Mentions]:
    """The mentions on the shown pages, batch by batch. Their owners are the codes of their sites."""
    query = select(mentions.c.page, pages.c.site, mentions.c.phrases, mentions.c.uses).join(
        pages, pages.c.number == mentions.c.page
    )
    for _, sites, phrases, uses in in_batches(connection, query.where(IS_SHOWN)):
        yield Mentions.unpack(phrases, uses, np.array(site_codes(sites), np.int32))
