"""What a redirect does to its target.

The target takes its source's place in the frontier, so every hop passes the scope, robots.txt, the host's delay and the
budget, like any other request.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from thresher.models import limits
from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import Outcome, State
from thresher.models.web.scope import Scope
from thresher.models.web.urls import url_id


@dataclass(frozen=True, slots=True, kw_only=True)
class Redirect:
    """One that a round met."""

    source: KnownUrl
    target: str
    is_permanent: bool
    hops: int  # That led to the source.
    uses_cookie: bool  # The chain sets one, here or elsewhere.
    due_at: float | None  # Of the source, if it was a revisit.

    @property
    def may_come_back(self) -> bool:
        """Whether a URL that redirected before may now answer, because it will be sent a cookie."""
        return self.uses_cookie and not self.is_permanent


@dataclass(frozen=True, slots=True, kw_only=True)
class Hop:
    """The row that a redirect's target is to have."""

    row: KnownUrl
    hops: int
    uses_cookie: bool
    due_at: float | None


def loops(redirect: Redirect, leads_to: Mapping[int, int]) -> bool:
    """Whether a chain has gone on too long, or would go round. `leads_to` has the redirects that are known."""
    if redirect.hops >= limits.REDIRECTS or redirect.may_come_back:
        return redirect.hops >= limits.REDIRECTS
    chain = [url_id(redirect.target)]
    if chain[0] == redirect.source.id:  # With another session id, the same URL may answer.
        return redirect.target == redirect.source.url
    while len(chain) <= redirect.hops and chain[-1] in leads_to:
        chain.append(leads_to[chain[-1]])
    return redirect.source.id in chain


def follow(redirect: Redirect, known: KnownUrl | None, scope: Scope, *, has_worked: bool, now: float) -> Hop | None:
    """The target's new row, or None if it stays as it is. `has_worked` says that it has given a document."""
    source, url = redirect.source, redirect.target[: limits.URL_LENGTH + 1]
    refusal = scope.refusal(redirect.target, is_seed=source.is_seed)
    if known is None:
        row = source._replace(id=url_id(redirect.target), attempts=0, parent=source.id, outcome=refusal)
    elif refusal or not _is_worth_a_request(redirect, known):
        return None
    else:
        priority, outcome = max(source.priority, known.priority), known.outcome if known.state == State.DONE else None
        row = known._replace(priority=priority, is_seed=source.is_seed or known.is_seed, outcome=outcome)
    # A revisit goes on to the target whatever its rank, and what has worked before is not ranked again.
    due_at = None if refusal else redirect.due_at if redirect.due_at is not None else now if has_worked else None
    state = State.SKIPPED if refusal else State.WAITING if due_at is None else State.DONE
    return Hop(
        row=row._replace(url=url, state=state),
        hops=redirect.hops + 1,
        uses_cookie=redirect.may_come_back,
        due_at=due_at,
    )


def _is_worth_a_request(redirect: Redirect, target: KnownUrl) -> bool:
    if target.state != State.DONE:
        return target.state not in {State.QUEUED, State.SELECTED} and target.outcome != Outcome.MARKED_IRRELEVANT
    if target.id == redirect.source.id:
        return True
    if redirect.may_come_back:
        return target.outcome in {Outcome.REDIRECT, Outcome.BAD_REDIRECT}
    has_failed = target.outcome is not None and not Outcome(target.outcome).is_document
    return has_failed and redirect.is_permanent and redirect.due_at is not None  # It is a stored page's new home.
