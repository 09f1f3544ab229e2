"""What becomes of a URL after a visit: whether it is tried again, and when it is next due."""

from dataclasses import dataclass, replace

from thresher.models.outcomes import Outcome, State
from thresher.models.parsing.document import Kind

_HOUR, _DAY = 3_600.0, 86_400.0
# Share of a run's requests that revisits may take, with a topic and when watching sites.
TOPIC_SHARE, WATCH_SHARE = 0.25, 0.5
# The due time of a URL that a person has asked for. It goes before all others, and takes nothing of that share.
AT_ONCE = 0.0
# Just under a day, so that a daily schedule finds a hub due.
HUB_INTERVAL = 20 * _HOUR
# For relevant pages. Dated posts are seldom edited.
PAGE_INTERVAL, POST_INTERVAL = 14 * _DAY, 60 * _DAY
_FEED_INTERVAL = 3 * _HOUR
# A URL that failed for a passing reason is tried this often at once, and then again after a day.
_ATTEMPTS = 3
_AFTER_FAILURE = _DAY
# A wall at a URL that has never worked is tried again this often, over two weeks.
_WALL_RETRIES = 4
# Sites do change their robots.txt.
_AFTER_ROBOTS = 14 * _DAY
_SHORTEST, _LONGEST = _HOUR, 180 * _DAY
# A quiet blog may post again at any time, and its feed is the only way to learn of it.
_LONGEST_FOR_SOURCES = 4 * _DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class Settled:
    """A URL's row in the frontier, before or after a visit."""

    id: int
    state: State
    outcome: Outcome
    detail: str
    kind: int
    priority: float
    attempts: int = 0  # Failures in a row.
    due_at: float | None = None
    revisit_every: float | None = None
    etag: str | None = None
    modified: str | None = None
    redirects: int = 0  # The hops that led to it, while their chain goes on.
    uses_cookie: bool = False


def after_failure(url: Settled, now: float, *, is_seed: bool, has_text: bool, has_moved: bool) -> Settled:
    """A URL that gave no document. One bad answer never ends the visits to what has worked before."""
    has_worked = has_text or url.revisit_every is not None
    may_lift = url.outcome is Outcome.WALL and (has_worked or is_seed or url.attempts < _WALL_RETRIES)
    may_lift |= url.outcome is Outcome.EMPTY_SHELL and has_text
    if url.outcome.is_transient or may_lift:
        attempts, at_once = url.attempts + 1, _ATTEMPTS if url.outcome.is_transient and not has_worked else 1
        if attempts < at_once:
            return replace(url, state=State.WAITING, attempts=attempts, priority=url.priority / 2)
        return replace(
            url, attempts=attempts, due_at=now + min(_AFTER_FAILURE * 2 ** min(attempts - at_once, 8), _LONGEST)
        )
    url = replace(url, attempts=0, etag=None, modified=None)
    if url.outcome in {Outcome.PRIVATE_ADDRESS, Outcome.FORGOTTEN}:
        return replace(url, state=State.SKIPPED)
    if url.outcome is Outcome.ROBOTS_DISALLOWED:
        return replace(url, due_at=now + min(max(url.revisit_every or _AFTER_ROBOTS, _DAY), _AFTER_ROBOTS))
    if (has_moved and not has_text) or not (url.revisit_every or (is_seed and url.outcome is not Outcome.REDIRECT)):
        return replace(url, revisit_every=None)
    return _due_in(url, _adapted(url.revisit_every or HUB_INTERVAL, has_changed=False, is_source=is_seed), now)


def after_document(url: Settled, now: float, *, is_seed: bool, is_hub: bool, has_changed: bool) -> Settled:
    """A URL that gave a page, a feed or a sitemap. A relevant page gets its first interval when it is stored."""
    url = replace(url, attempts=0)
    if url.revisit_every:
        is_source = is_seed or url.kind == Kind.FEED
        return _due_in(url, _adapted(url.revisit_every, has_changed=has_changed, is_source=is_source), now)
    if url.kind == Kind.FEED:
        return _due_in(url, _FEED_INTERVAL, now)
    return _due_in(url, HUB_INTERVAL, now) if is_seed or is_hub or url.kind == Kind.SITEMAP else url


def _due_in(url: Settled, interval: float, now: float) -> Settled:
    return replace(url, revisit_every=interval, due_at=now + interval)


def _adapted(interval: float, *, has_changed: bool, is_source: bool) -> float:
    """Come back sooner after a change and later after none, which settles near the page's own rate."""
    longest = _LONGEST_FOR_SOURCES if is_source else _LONGEST
    return min(max(interval * (0.5 if has_changed else 1.5), _SHORTEST), longest)
