"""Note the links that a crawl follows even when its topic has run dry."""

from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import dry_topic
from thresher.tasks.round.prune import FrontierChanges
from thresher.tasks.round.score import Judged, Scored
from thresher.tasks.round.settle import Settlement


def note_leads(crawl: Crawl, scored: Scored, changes: FrontierChanges, settlement: Settlement) -> None:
    """Record the new links of revisited URLs, and those of leads that were no dead end.

    This goes before the commit, after which the links are no longer new. Doing it twice changes nothing.
    """
    if crawl.settings.watches_sites:
        return
    with crawl.database.reading() as connection:
        leads = set(dry_topic.leads(connection))
    sources = {
        one.reading.url_id
        for one in scored.pages
        if one.is_revisit or one.fetched.due_at is not None or (one.reading.url_id in leads and _leads_on(one))
    }
    targets = {one.reading.target for one in scored.pages if one.reading.url_id in sources}
    rows = [row for row in changes.new if row.parent in sources and not row.outcome]
    rows += [hop.row for hop in settlement.hops if hop.row.url in targets]
    if rows:
        with crawl.database.writing() as connection:
            dry_topic.add_leads(connection, [(row.id, row.priority) for row in rows])


def _leads_on(one: Judged) -> bool:
    """All but a document that is off topic: a relevant one, a listing, a feed, a sitemap or a redirect."""
    page = one.reading.page
    return not page or page.is_listing or one.relevance >= RELEVANT
