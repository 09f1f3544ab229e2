"""Fetch a robots.txt (RFC 9309 section 2.3)."""

import time
from dataclasses import replace

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.parsing.content import decoded_body
from thresher.models.web.robots import Robots
from thresher.models.web.urls import resolve_location
from thresher.tasks.fetching.client import UnreachableError
from thresher.tasks.fetching.turns import OutOfTimeError, Patience, Turns

_REDIRECTS = 5
_LONGEST_WAIT = 30


def fetch_robots(origin: str, turns: Turns, patience: Patience) -> Robots:
    """The rules of an origin. If they cannot be learned, nothing may be fetched, and the origin is unreachable."""
    url: str | None = f"{origin}/robots.txt"
    for hop in range(_REDIRECTS + 1):
        if url is None:
            break
        try:
            response = turns.get(url, {}, patience, most_bytes=limits.ROBOTS_BYTES, is_wanted=lambda _: True)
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
            if hop and not patience.stop.is_set():
                raise UnreachableError("robots.txt redirects to a host that is backed off") from None
            raise
        if outcome.is_transient:  # 429 too, which is stricter than the RFC.
            raise UnreachableError(f"robots.txt answered {response.status}")
        url = resolve_location(response.header("location"), url) if outcome is Outcome.REDIRECT else None
        # A chain that was given up would start again from its first hop.
        patience = replace(patience, until=time.time() + _LONGEST_WAIT + turns.delay)
    return Robots("")  # Section 2.3.1.3: unavailable means allowed.
