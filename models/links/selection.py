"""How large a round is, how long it may fetch, and which URLs it takes."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from thresher.models.web.politeness import Host

SEED_PRIORITY = 2.0
# Seconds that a run waits for a host's turn.
PATIENCE = 120.0
# Early rounds teach the most, so a round is this share of the crawl so far,
_GROWTH = 0.08
# but a run with a large budget can spare this share of it for each round, and save Prefect's cost per round.
_BUDGET_SHARE, _SMALL_BUDGET = 0.05, 1_000
_SMALLEST, LARGEST_ROUND = 4, 1_200
# From this size, what a round gains by fetching while the last is parsed outweighs not knowing that one's links.
OVERLAP_FROM = 100
# A URL below this share of the priority of one that only awaits its host's delay is not worth its request yet.
_WORTH_WAITING = 0.3


def round_size(fetched: int, budget: int, *, adapts: bool) -> int:
    """How many URLs the next round may take, in a run with this budget."""
    if not adapts:
        return LARGEST_ROUND
    return int(min(max(_GROWTH * fetched, _BUDGET_SHARE * (budget - _SMALL_BUDGET), _SMALLEST), LARGEST_ROUND))


def round_seconds(delay: float) -> float:
    """A round's box of time: several turns for each host, yet short enough that the ranking stays fresh."""
    return 2 + min(3 * delay, delay + 10)


@dataclass(frozen=True, slots=True)
class ReadyHost:
    """A host with URLs waiting."""

    host: Host
    site: str
    best: float  # The priority of its best URL.


def choose(
    hosts: Iterable[ReadyHost],
    best_urls: Callable[[str, int], list[tuple[int, float]]],
    *,
    size: int,
    now: float,
    delay: float,
    site_room: Mapping[str, int] | None,
    waits_for_better: bool,
) -> list[int]:
    """The best `size` URLs, with no more from a host than politeness lets it serve within the round.

    `hosts` come best first, and `best_urls` gives a host's best ids and priorities. Of equals, the URL
    that is earlier in its host's queue wins, which spreads a round over hosts.
    """
    chosen: list[tuple[float, int, int]] = []
    taken: Counter[str] = Counter()
    floor = 0.0
    for ready in hosts:
        if ready.best < floor or (len(chosen) == size and ready.best < chosen[0][0]):
            break
        turn = ready.host.interval(delay) + ready.host.latency
        turns = max(1, math.ceil((now + round_seconds(delay) - max(now, ready.host.next_at)) / max(turn, 1e-3)))
        room = size if site_room is None else site_room[ready.site] - taken[ready.site]
        urls = best_urls(ready.host.name, min(turns + 1, size, room)) if room > 0 else []
        if len(urls) > turns and waits_for_better and turn <= 2 * delay + 1:
            floor = max(floor, _WORTH_WAITING * min(urls[turns][1], 1))
        taken[ready.site] += len(urls[:turns])
        for place, (url_id, priority) in enumerate(urls[:turns]):
            (heapq.heappush if len(chosen) < size else heapq.heappushpop)(chosen, (priority, -place, url_id))
    return [url_id for priority, _, url_id in sorted(chosen, reverse=True) if priority >= floor]
