"""How far the fetch queue looks ahead, and which URLs it takes."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from thresher.models.web.politeness import Host

SEED_PRIORITY = 2.0
# A larger round saves no more of Prefect's cost, and holds the database's write lock for seconds.
LARGEST_ROUND = 1_200
# One round is fetched while one is parsed and one is ranked.
OVERLAPPING_ROUNDS = 3
LONGEST_LOOKAHEAD = OVERLAPPING_ROUNDS * LARGEST_ROUND
# Enough to keep one host busy while a round is ranked.
_SHORTEST_LOOKAHEAD = 4
# Early pages teach the most, so the queue holds this share of the crawl so far.
_PER_PAGE = 0.08
# Later, one more batch hardly changes the order, so it also holds the cube of the pages counted in this unit.
_PAGES_UNIT = 100
# While hosts make it wait, a crawl at the same pace has more under way: this much more for each second, up to a limit.
# Relevant pages count most, since their links are seldom a waste.
_WAITING_PER_PAGE, _WAITING_PER_RELEVANT_PAGE, _LONGEST_WAIT = 0.1, 0.4, 1.5
# A URL below this share of the priority of one that only awaits its host's turn is not worth its request yet.
# At 0.6, the default delay costs a crawl of a few hosts a quarter of its harvest.
_WORTH_WAITING = 0.9
# In a young crawl, the next response often brings better links than any that wait. So while the lookahead is no longer
# than this, a URL is fetched beside another only if it has this share of its priority.
SHORT_LOOKAHEAD, _WORTH_SHARING = 16, 0.75


def lookahead(pages: int, relevant: int, *, wait: float) -> int:
    """How many URLs may have been chosen, and not yet learned from. This trades harvest for pace.

    `wait` is the seconds that a request usually takes, with the delay before it.
    """
    learned = _PER_PAGE * pages + (pages / _PAGES_UNIT) ** 3
    waiting = min(wait, _LONGEST_WAIT) * (_WAITING_PER_PAGE * pages + _WAITING_PER_RELEVANT_PAGE * relevant)
    return int(min(max(_SHORTEST_LOOKAHEAD, learned) + waiting, LONGEST_LOOKAHEAD))


def horizon(delay: float) -> float:
    """The seconds for which a host's queue is filled: several turns, yet so few that its order stays fresh."""
    return 2 + min(3 * delay, delay + 10)


@dataclass(frozen=True, slots=True)
class ReadyHost:
    """A host with URLs waiting."""

    host: Host
    site: str
    best: float  # The priority of its best URL.


def free_turns(host: Host, leased: int, *, now: float, delay: float) -> int:
    """How many more requests a host can serve within the horizon."""
    seconds = now + horizon(delay) - max(now, host.next_at)
    return max(1, math.ceil(seconds / max(host.interval(delay) + host.latency, 1e-3))) - leased


def choose(
    hosts: Iterable[ReadyHost],
    best_urls: Callable[[str, int], list[tuple[int, float]]],
    *,
    size: int,
    now: float,
    delay: float,
    leased: Mapping[str, int],
    site_room: Mapping[str, int] | None,
    waits_for_better: bool,
    awaited: float | None = None,
) -> list[int]:
    """The best `size` URLs, with no more from a host than it has free turns.

    `hosts` come best first, and `best_urls` gives a host's best ids and priorities. Of equals, the URL
    that is earlier in its host's queue wins, which spreads the requests over hosts. While the lookahead is short,
    `awaited` is the best priority among the URLs that are under way.
    """
    chosen: list[tuple[float, int, int]] = []
    taken: Counter[str] = Counter()
    floor = 0.0
    for ready in hosts:
        if ready.best < floor or (len(chosen) == size and ready.best < chosen[0][0]):
            break
        host, held = ready.host, leased.get(ready.host.name, 0)
        room = size if site_room is None else min(site_room[ready.site] - taken[ready.site], size)
        if room <= 0:
            continue
        turns = max(free_turns(host, held, now=now, delay=delay), 0)
        urls = best_urls(host.name, min(turns + 1, room)) if turns else [(0, ready.best)]
        is_prompt = not host.pause and host.interval(delay) + host.latency <= 2 * delay + 1
        if len(urls) > turns and waits_for_better and is_prompt:
            floor = max(floor, _WORTH_WAITING * min(urls[turns][1], 1))
        taken[ready.site] += len(urls[:turns])
        for place, (url_id, priority) in enumerate(urls[:turns], held):
            (heapq.heappush if len(chosen) < size else heapq.heappushpop)(chosen, (priority, -place, url_id))
    if awaited is not None and chosen:
        floor = max(floor, _WORTH_SHARING * min(max(awaited, max(chosen)[0]), 1))
    return [url_id for priority, _, url_id in sorted(chosen, reverse=True) if priority >= floor]
