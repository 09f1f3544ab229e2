"""Decide what becomes of each URL that a round fetched: done, retried, revisited or redirected."""

import time
from collections.abc import Sequence
from dataclasses import replace

from thresher.models import limits
from thresher.models.links.frontier import KnownUrl
from thresher.models.links.hits import HUB
from thresher.models.outcomes import Outcome, State
from thresher.models.reading import Reading
from thresher.models.web.revisits import Settled, after_document, after_failure
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, url_id
from thresher.storage import Connection
from thresher.storage.corpus import scores
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, hosts, revisits
from thresher.tasks.round.evaluate import Evaluation
from thresher.tasks.round.score import Judged
from thresher.tasks.rules import scope_of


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
    url = Settled(
        id=row.id,
        state=State.DONE,
        outcome=reading.outcome,
        detail=reading.detail,
        kind=past.kind,
        priority=row.priority,
        attempts=past.attempts,
        revisit_every=past.revisit_every,
        etag=past.etag,
        modified=past.modified,
        redirects=past.redirects * reading.outcome.is_passing,
        uses_cookie=past.uses_cookie or reading.sets_cookie,
    )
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


def _refuse_loop(connection: Connection, one: Judged, row: KnownUrl) -> Judged:
    if one.reading.outcome is not Outcome.REDIRECT or not (target := one.reading.target):
        return one
    if one.fetched.redirects < limits.REDIRECTS:
        if _may_come_back(connection, one, target):
            return one
        chain = [row]
        while len(chain) <= one.fetched.redirects and chain[-1].parent:
            chain += frontier.known(connection, [chain[-1].parent])
        if all(hop.url != target for hop in chain):
            return one
    return replace(
        one, reading=replace(one.reading, outcome=Outcome.BAD_REDIRECT, detail=f"it loops or goes on past {target}")
    )


def _may_come_back(connection: Connection, one: Judged, target: str) -> bool:
    """Whether a redirect is on a chain that sets a cookie, so that a URL which redirected before may now answer."""
    return not one.reading.has_moved and (
        one.reading.sets_cookie or one.fetched.uses_cookie or frontier.uses_cookie(connection, url_id(target))
    )


def _is_worth_another_try(one: Judged, target: KnownUrl, uses_cookie: bool) -> bool:
    """Whether to request a target again: with a new session id, with the cookie, or as a stored page's new home."""
    if target.id == one.reading.url_id:
        return True
    if uses_cookie:
        return target.outcome in {Outcome.REDIRECT, Outcome.BAD_REDIRECT}
    has_failed = target.outcome is not None and not Outcome(target.outcome).is_document
    return has_failed and one.reading.has_moved and one.fetched.due_at is not None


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
        if not one.verdict.address:  # The mark on a stored page goes only where its text does.
            scores.pass_on_mark(connection, source.id, identity)
        existing = frontier.known(connection, [identity])
        uses_cookie = _may_come_back(connection, one, target)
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
        elif existing[0].state == State.DONE and not refusal and _is_worth_another_try(one, existing[0], uses_cookie):
            revisits.retry(connection, [identity])
        else:
            is_closed = (
                existing[0].state in {State.SELECTED, State.DONE} or existing[0].outcome == Outcome.MARKED_IRRELEVANT
            )
            if refusal or is_closed:
                continue
            priority, is_seed = max(source.priority, existing[0].priority), source.is_seed or existing[0].is_seed
            frontier.move(connection, [identity], state, priority=priority, is_seed=is_seed, outcome=None)
        if one.fetched.due_at is not None and not refusal:  # A revisit goes on to the target, whatever its rank.
            frontier.move(connection, [identity], State.DONE, due_at=one.fetched.due_at)
        hops = one.fetched.redirects + 1
        frontier.set_redirected(connection, identity, target[: limits.URL_LENGTH + 1], hops, uses_cookie=uses_cookie)
