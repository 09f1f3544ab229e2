"""Claim a round's responses from the journal."""

import time

from thresher.models.links.selection import LARGEST_ROUND
from thresher.storage.crawling import journal, rounds
from thresher.storage.crawling.journal import Backlog, Fetched
from thresher.tasks.run import Run
from thresher.tasks.step import step

# From this size, what a round gains by being parsed while the last is ranked outweighs Prefect's cost for it.
_OVERLAP_FROM = 100
# A round takes about as long as the first of these, so waiting that long for more responses saves one.
_SHORTEST_WAIT, _LONGEST_WAIT = 0.25, 2.0
# Between the two, it goes ahead with this many responses, and one for every so many that are still to come.
_FEWEST, _LEASED_PER_RESPONSE = 2, 4
_POLL_SECONDS = 0.05


@step("fetch")
def fetch(run: Run, number: int) -> list[Fetched]:
    """Wait until enough responses have arrived, and claim them. A rerun gets those that the round still owns."""
    database, first_at = run.crawl.database, None
    for _ in database.changes(_POLL_SECONDS):
        with database.reading() as connection:
            stored, backlog = rounds.get_round(connection, number), journal.backlog(connection)
        first_at = first_at or (time.time() if backlog.unclaimed else None)
        waited = time.time() - (first_at or time.time())
        if (stored and stored.has_claimed) or not run.is_fetching.is_set() or is_worth_a_round(backlog, waited):
            break
    with database.writing() as connection:
        journal.claim(connection, number, LARGEST_ROUND)
        return journal.awaiting_commit(connection, number)


def is_worth_a_round(backlog: Backlog, waited: float) -> bool:
    """Whether to go ahead with the responses that have arrived, the first of them `waited` seconds ago."""
    if backlog.unclaimed < (_OVERLAP_FROM if backlog.claimed else 1):
        return False
    if not backlog.leased or backlog.unclaimed >= LARGEST_ROUND or waited >= _LONGEST_WAIT:
        return True
    return waited >= _SHORTEST_WAIT and backlog.unclaimed >= max(_FEWEST, backlog.leased / _LEASED_PER_RESPONSE)
