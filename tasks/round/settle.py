"""Decide what becomes of each URL that a round fetched: done, retried, revisited or redirected."""

import time
from collections.abc import Sequence
from dataclasses import replace

from models import limits
from models.links.frontier import KnownUrl
from models.links.hits import HUB
from models.outcomes import Outcome, State
from models.parsing.document import Kind
from models.reading import Reading
from models.relevance.threshold import RELEVANT
from models.web import revisits
from models.web.sites import site_of_host
from models.web.urls import host_of, url_id
from storage import Connection
from storage.corpus import scores
from storage.crawl import Crawl
from storage.crawling import frontier, hosts
from storage.crawling.frontier import Settled
from tasks.round.evaluate import Evaluation
from tasks.round.score import Judged
from tasks.rules import scope_of

_DOCUMENTS = (Outcome.PAGE, Outcome.FEED, Outcome.SITEMAP, Outcome.UNCHANGED, Outcome.NOINDEX, Outcome.DUPLICATE)


def settle(crawl: Crawl, connection: Connection, judged: Sequence[Judged], evaluation: Evaluation) -> list[Reading]:
    """Move each URL out of its round, and return the readings with their final outcomes."""
    rows = {row.id: row for row in evaluation.visited.rows}
    pointing = [one.reading for one in judged if one.fetched.is_seed and not _is_detour(one)]
    hosts.adopt_sites(connection, {one.url_id: site_of_host(host_of(one.target)) for one in pointing if one.target})
    judged = [_refuse_loop(connection, one, rows[one.reading.url_id]) for one in judged]
    frontier.settle(connection, [_settled(crawl, one, rows[one.reading.url_id], evaluation) for one in judged])
    if redirects := [one for one in judged if one.reading.outcome is Outcome.REDIRECT]:
        _follow(crawl, connection, redirects, rows)
    return [one.reading for one in judged]


def _settled(crawl: Crawl, one: Judged, row: KnownUrl, evaluation: Evaluation) -> Settled:
    reading, past, now = one.reading, one.fetched, time.time()
    done = Settled(
        id=row.id,
        state=State.DONE,
        outcome=reading.outcome,
        detail=reading.detail,
        kind=past.kind,
        priority=row.priority,
    )
    if reading.outcome.is_passing:
        done = replace(
            done, revisit_every=past.revisit_every, etag=past.etag, modified=past.modified, attempts=row.attempts + 1
        )
        if done.attempts < revisits.ATTEMPTS and past.revisit_every is None:
            return replace(done, state=State.WAITING, priority=row.priority / 2)
        return replace(
            done, due_at=now + revisits.AFTER_FAILURE * 2 ** min(max(done.attempts - revisits.ATTEMPTS, 0), 8)
        )
    if reading.outcome in {Outcome.PRIVATE_ADDRESS, Outcome.FORGOTTEN}:
        return replace(done, state=State.SKIPPED, revisit_every=past.revisit_every)
    if reading.outcome is Outcome.ROBOTS_DISALLOWED:
        return replace(done, due_at=now + revisits.AFTER_ROBOTS)
    if reading.outcome not in _DOCUMENTS:
        # One bad answer must not end the watching of a feed, nor of anything else that has worked before.
        if reading.has_moved or not (past.revisit_every or (row.is_seed and reading.outcome is not Outcome.REDIRECT)):
            return done
        again = revisits.next_interval(
            past.revisit_every or revisits.HUB_INTERVAL, changed=False, is_source=row.is_seed
        )
        return replace(done, due_at=now + again, revisit_every=again)
    is_unsent = reading.outcome is Outcome.UNCHANGED and reading.page is None  # A 304 says nothing more.
    kind = past.kind if is_unsent else reading.kind
    is_listing = reading.page is not None and reading.page.is_listing and crawl.settings.watches_sites
    is_hub = row.is_seed or is_listing or evaluation.hubs.get(row.id, 0) >= HUB
    every: float | None
    if past.revisit_every:
        changed = reading.outcome is Outcome.PAGE or row.id in evaluation.finders
        every = revisits.next_interval(past.revisit_every, changed=changed, is_source=row.is_seed or kind is Kind.FEED)
    else:
        is_relevant = reading.outcome is Outcome.PAGE and one.relevance >= RELEVANT
        every = revisits.first_interval(
            kind, is_hub=is_hub, is_relevant=is_relevant, is_dated=bool(reading.page and reading.page.published)
        )
    etag, modified = (past.etag, past.modified) if is_unsent else (reading.etag, reading.modified)
    return replace(done, kind=kind, due_at=every and now + every, revisit_every=every, etag=etag, modified=modified)


def _is_detour(one: Judged) -> bool:
    """Whether a URL that has worked before is redirected for now, as to a maintenance page."""
    return (
        one.reading.outcome is Outcome.REDIRECT and not one.reading.has_moved and one.fetched.revisit_every is not None
    )


def _refuse_loop(connection: Connection, one: Judged, row: KnownUrl) -> Judged:
    if one.reading.outcome is not Outcome.REDIRECT or not (target := one.reading.target):
        return one
    chain = [row]
    while len(chain) <= one.fetched.redirects and chain[-1].parent:
        chain += frontier.known(connection, [chain[-1].parent])
    if one.fetched.redirects < limits.REDIRECTS and all(hop.url != target for hop in chain):
        return one
    return replace(
        one, reading=replace(one.reading, outcome=Outcome.BAD_REDIRECT, detail=f"it loops or goes on past {target}")
    )


def _follow(crawl: Crawl, connection: Connection, redirects: Sequence[Judged], rows: dict[int, KnownUrl]) -> None:
    """Let each target take its source's place in the frontier.

    So every hop passes the scope, robots.txt, the host's delay and the budget, like any other request.
    """
    scope = scope_of(crawl, connection)
    for one in redirects:
        source, target = rows[one.reading.url_id], one.reading.target or ""
        source = source._replace(is_seed=source.is_seed and not _is_detour(one))
        identity, refusal = url_id(target), scope.refusal(target, is_seed=source.is_seed)
        state = State.SKIPPED if refusal else State.WAITING
        scores.pass_on_mark(connection, source.id, identity)
        existing = frontier.known(connection, [identity])
        if not existing:
            heir = source._replace(
                id=identity,
                url=target[: limits.URL_LENGTH + 1],
                state=state,
                attempts=0,
                parent=source.id,
                outcome=refusal,
            )
            frontier.add(connection, [heir])
        elif identity == source.id:  # Only a session id or a tracking parameter has changed.
            frontier.move(connection, [identity], state)
        else:
            is_closed = (
                existing[0].state in {State.SELECTED, State.DONE} or existing[0].outcome == Outcome.MARKED_IRRELEVANT
            )
            if not refusal and not is_closed:
                priority, is_seed = max(source.priority, existing[0].priority), source.is_seed or existing[0].is_seed
                frontier.move(connection, [identity], state, priority=priority, is_seed=is_seed, outcome=None)
            continue
        frontier.set_redirects(connection, identity, target[: limits.URL_LENGTH + 1], one.fetched.redirects + 1)
