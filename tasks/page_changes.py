"""Store what `models.pages.life` has decided, whether a round, a change of scope or `forget` asked it."""

import time
from collections.abc import Collection, Sequence

from thresher.models.outcomes import Outcome
from thresher.models.pages.address import Admission
from thresher.models.pages.life import PageChanges, StoredPages, Visit, apply_visits
from thresher.models.reading import Reading
from thresher.storage import Connection
from thresher.storage.corpus import addresses, pages, scores
from thresher.storage.corpus.pages import NewPage
from thresher.storage.corpus.scores import ScorerVersion
from thresher.storage.crawling import frontier, revisits


def save_changes(
    connection: Connection,
    changes: PageChanges,
    admission: Admission,
    new: Sequence[NewPage] = (),
    scorer: ScorerVersion | None = None,
) -> None:
    """Write new versions and the state of each address, and let marks and visits follow the primary addresses."""
    pages.remove(connection, changes.removed)
    if scorer:
        pages.store(connection, new, model=scorer.model, fit=scorer.fit)
    written = {page.address.id for page in new if page.is_new_version}
    addresses.save(connection, [address for address in changes.changed if address.id not in written])
    copies = [address for address in changes.changed if address.copy_of]
    scores.share_marks(connection, {copy.id: copy.copy_of for copy in copies if copy.copy_of})
    revisits.stop_visiting(connection, [copy.id for copy in copies if copy.moved_to or not copy.is_seed])
    revisits.keep_visiting_relevant(connection, [address.id for address in changes.changed])
    in_scope = (
        row.id
        for row in frontier.known(connection, changes.rechecks)
        if not admission.scope.refusal(row.url, is_seed=row.is_seed)
    )
    revisits.recheck(connection, {url_id: changes.rechecks[url_id] for url_id in in_scope})


def readmit(connection: Connection, url_ids: Collection[int], admission: Admission) -> None:
    """Hide and show the pages of some URLs as the scope now has it."""
    stored = StoredPages(addresses=addresses.of_pages(connection, url_ids))
    save_changes(connection, apply_visits(stored, [], admission), admission)


def drop_pages(connection: Connection, url_ids: Collection[int], admission: Admission) -> int:
    """Delete the text of some URLs, and return how many had any. A page that has other addresses lives on at those."""
    stored, now = StoredPages(addresses=addresses.of_pages(connection, url_ids)), time.time()
    visits = [
        Visit(url=stored.addresses[url_id].url, at=now, reading=Reading(url_id=url_id, outcome=Outcome.FORGOTTEN))
        for url_id in stored.addresses.keys() & url_ids
    ]
    save_changes(connection, apply_visits(stored, visits, admission), admission)
    return len(visits)
