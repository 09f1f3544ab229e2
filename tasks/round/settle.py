"""Decide what becomes of each URL that a round fetched: done, retried, revisited or redirected."""

import time
from dataclasses import dataclass, replace

from thresher.models.links.frontier import KnownUrl
from thresher.models.links.hits import HUB
from thresher.models.outcomes import Outcome, State
from thresher.models.web.redirects import Hop, Redirect, follow, loops
from thresher.models.web.revisits import Settled, after_document, after_failure
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, is_file, url_id
from thresher.storage import Connection
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, redirects
from thresher.tasks.round.evaluate import Evaluation
from thresher.tasks.round.prune import FrontierChanges
from thresher.tasks.round.score import Judged, Scored
from thresher.tasks.rules import scope_of
from thresher.tasks.step import step


@dataclass(frozen=True, slots=True, kw_only=True)
class Settlement:
    """The rows that a round's URLs, and the targets of its redirects, are to have."""

    urls: list[Settled]
    hops: list[Hop]
    adopted_sites: dict[int, str]  # The site that a seed redirects to, or is the feed of.
    passed_marks: dict[int, int]  # From a URL with no text to its target. A page's mark goes only where its text does.


@step("settle")
def settle(crawl: Crawl, scored: Scored, evaluation: Evaluation, changes: FrontierChanges) -> Settlement:
    """Give each URL its final outcome and its next visit, and follow redirects."""
    now, pairs = time.time(), list(zip(scored.pages, evaluation.visited.rows, strict=True))
    with crawl.database.reading() as connection:
        met = _redirects(connection, pairs)
        leads_to = redirects.onward(connection, {url_id(redirect.target) for redirect in met.values()})
        leads_to |= {source: url_id(redirect.target) for source, redirect in met.items()}
        looping = {source for source, redirect in met.items() if loops(redirect, leads_to)}
        urls = [_settled(crawl, one, row, evaluation, now, is_loop=row.id in looping) for one, row in pairs]
        followed = [redirect for source, redirect in met.items() if source not in looping]
        hops = _hops(crawl, connection, followed, urls, changes, now) if followed else []
    return Settlement(
        urls=urls,
        hops=hops,
        adopted_sites={
            row.id: site_of_host(host_of(one.reading.target))
            for one, row in pairs
            if one.reading.target and row.is_seed and not _is_detour(one)
        },
        passed_marks={
            row.id: leads_to[row.id] for one, row in pairs if row.id in met.keys() - looping and not one.verdict.address
        },
    )


def _settled(crawl: Crawl, one: Judged, row: KnownUrl, evaluation: Evaluation, now: float, *, is_loop: bool) -> Settled:
    reading, past = one.reading, one.fetched
    url = Settled(
        id=row.id,
        state=State.DONE,
        outcome=Outcome.BAD_REDIRECT if is_loop else reading.outcome,
        detail=f"it loops or goes on past {reading.target}" if is_loop else reading.detail,
        kind=past.kind,
        priority=row.priority,
        attempts=past.attempts,
        revisit_every=past.revisit_every,
        etag=past.etag,
        modified=past.modified,
        redirects=past.redirects * reading.outcome.is_transient,
        uses_cookie=past.uses_cookie or reading.sets_cookie,
    )
    if is_file(row.url):  # No visit is ever due to a URL in this state.
        return replace(url, state=State.SKIPPED, kind=reading.kind)
    now = min(now, past.fetch.fetched_at) if past.is_imported else now  # An old capture is soon due.
    if not reading.outcome.is_document:
        has_text = one.verdict.address is not None
        return after_failure(url, now, is_seed=row.is_seed, has_text=has_text, has_moved=reading.has_moved)
    if reading.page or reading.outcome is not Outcome.UNCHANGED:  # A 304 says nothing more.
        url = replace(url, kind=reading.kind, etag=reading.etag, modified=reading.modified)
    is_listing = reading.page is not None and reading.page.is_listing and crawl.settings.watches_sites
    is_hub = is_listing or evaluation.hubs.get(row.id, 0) >= HUB
    has_changed = one.verdict.is_new_version or row.id in evaluation.finders
    return after_document(url, now, is_seed=row.is_seed, is_hub=is_hub, has_changed=has_changed)


def _is_detour(one: Judged) -> bool:
    """Whether a URL that has worked before is redirected for now, as to a maintenance page."""
    return (
        one.reading.outcome is Outcome.REDIRECT and not one.reading.has_moved and one.fetched.revisit_every is not None
    )


def _redirects(connection: Connection, pairs: list[tuple[Judged, KnownUrl]]) -> dict[int, Redirect]:
    found = [(one, row, one.reading.target or "") for one, row in pairs if one.reading.outcome is Outcome.REDIRECT]
    with_cookie = redirects.using_cookies(connection, [url_id(target) for _, _, target in found]) if found else set()
    return {
        row.id: Redirect(
            source=row._replace(is_seed=row.is_seed and not _is_detour(one)),
            target=target,
            is_permanent=one.reading.has_moved,
            hops=one.fetched.redirects,
            uses_cookie=one.reading.sets_cookie or one.fetched.uses_cookie or url_id(target) in with_cookie,
            due_at=one.fetched.due_at,
        )
        for one, row, target in found
    }


def _hops(
    crawl: Crawl, connection: Connection, met: list[Redirect], urls: list[Settled], changes: FrontierChanges, now: float
) -> list[Hop]:
    targets, scope = {url_id(redirect.target) for redirect in met}, scope_of(crawl, connection)
    # As they will stand once this round's links and outcomes are stored.
    known = {row.id: row for row in frontier.known(connection, targets)}
    known |= {row.id: row for row in changes.new if row.id in targets}
    known |= {url.id: known[url.id]._replace(state=url.state, outcome=url.outcome) for url in urls if url.id in known}
    have_worked, hops = redirects.having_worked(connection, targets), []
    for redirect in met:
        target = url_id(redirect.target)
        if hop := follow(redirect, known.get(target), scope, has_worked=target in have_worked, now=now):
            hops.append(hop)
            known[target] = hop.row._replace(state=State.WAITING) if hop.row.state == State.DONE else hop.row
    return hops
