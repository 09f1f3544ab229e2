"""When to look at a URL again."""

from models.parsing.document import Kind

_HOUR, _DAY = 3_600.0, 86_400.0
# Share of a run's requests that revisits may take, with a topic and when watching sites.
TOPIC_SHARE, WATCH_SHARE = 0.25, 0.5
# A URL that failed for a passing reason is tried this often at once, and then again after a day.
ATTEMPTS = 3
AFTER_FAILURE = _DAY
# Sites do change their robots.txt.
AFTER_ROBOTS = 14 * _DAY
# Just under a day, so that a daily schedule finds a hub due.
HUB_INTERVAL = 20 * _HOUR
_SHORTEST, _LONGEST = _HOUR, 180 * _DAY
# A quiet blog may post again at any time, and its feed is the only way to learn of it.
_LONGEST_FOR_SOURCES = 4 * _DAY


def first_interval(kind: Kind, *, is_hub: bool, is_relevant: bool, is_dated: bool) -> float | None:
    """Seconds until the first revisit, or None if the URL does not earn one."""
    if kind is Kind.FEED:
        return 3 * _HOUR
    if is_hub or kind is Kind.SITEMAP:
        return HUB_INTERVAL
    if is_relevant:
        return 60 * _DAY if is_dated else 14 * _DAY
    return None


def next_interval(interval: float, *, changed: bool, is_source: bool) -> float:
    """Come back sooner after a change and later after none, which settles near the page's own rate."""
    longest = _LONGEST_FOR_SOURCES if is_source else _LONGEST
    return min(max(interval * (0.5 if changed else 1.5), _SHORTEST), longest)
