"""Fetch a robots.txt (RFC 9309 section 2.3)."""

import time

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.parsing.content import decoded_body
from thresher.models.web.robots import Robots
from thresher.models.web.urls import resolve_location
from thresher.tasks.fetching.client import UnreachableError
from thresher.tasks.fetching.turns import Box, OutOfTimeError, Turns

_REDIRECTS = 5
_LONGEST_WAIT = 30


def fetch_robots(origin: str, turns: Turns, box: Box) -> Robots:
    """The rules of an origin. If they cannot be learned, nothing may be fetched, and the origin is unreachable."""
    url: str | None = f"{origin}/robots.txt"
    for hop in range(_REDIRECTS + 1):
        if url is None:
            break
        try:
            response = turns.get(url, {}, box, most_bytes=limits.ROBOTS_BYTES, is_wanted=lambda _: True)
            outcome = outcome_of_status(response.status)
            if outcome is Outcome.PAGE:
                return Robots.from_bytes(decoded_body(response, limits.ROBOTS_BYTES))
        except PageError as error:
            if error.outcome is Outcome.PRIVATE_ADDRESS and not hop:
                raise
            if error.outcome is Outcome.LOGOUT_LINK:  # There are no rules at the end of that redirect.
                break
            raise UnreachableError(f"robots.txt could not be read ({error.outcome}: {error.detail})") from error
        except OutOfTimeError:
            if hop:
                raise UnreachableError("robots.txt redirects to a host that is backed off") from None
            raise
        if outcome.is_passing:  # 429 too, which is stricter than the RFC.
            raise UnreachableError(f"robots.txt answered {response.status}")
        url = resolve_location(response.header("location"), url) if outcome is Outcome.REDIRECT else None
        # A chain must not start again in every round, so it may outlast this one, like any slow fetch.
        box = Box(time.time() + _LONGEST_WAIT + turns.delay, box.shards)
    return Robots("")  # Section 2.3.1.3: unavailable means allowed.
