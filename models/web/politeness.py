"""When a host may be asked again."""

import random
import time
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Self

# Requests that the hosts on one IP address share in the time that one host gets one.
HOSTS_PER_ADDRESS = 8
# Even a dead host is tried again twice a day, and no Retry-After holds for longer than a week.
_LONGEST_PAUSE = 12 * 3_600
_LONGEST_RETRY_AFTER = 7 * 86_400


@dataclass(frozen=True, slots=True, kw_only=True)
class Host:
    """What a crawl remembers of a host between rounds and restarts."""

    name: str
    next_at: float = 0.0  # No request before this time.
    pause: float = 0.0  # The present back-off; zero while the host is well.
    latency: float = 0.1
    crawl_delay: float = 0.0
    address: str = ""
    trouble: str = ""  # Why it is backed off.
    asked_for_pause: bool = False  # That trouble was its own answer, and no failure to reach it.

    def interval(self, delay: float) -> float:
        """Seconds from one response to the next request: the larger of our delay and the site's."""
        return max(delay, self.crawl_delay)

    def answered(self, delay: float, seconds: float) -> Self:
        """The host after a response that took `seconds`."""
        latency = (self.latency + seconds) / 2
        return replace(
            self,
            next_at=time.time() + self.interval(delay),
            pause=0.0,
            latency=latency,
            trouble="",
            asked_for_pause=False,
        )

    def backed_off(self, delay: float, trouble: str, *, whole_host: bool, at_least: float = 0.0) -> Self:
        """The host after a failure. One that may be a single page's fault starts a far gentler back-off."""
        pause = min(max(4 * self.pause, 1.0) if whole_host else max(2 * self.pause, 0.05), _LONGEST_PAUSE)
        wait = max(self.interval(delay) + pause * random.uniform(1, 1.25), at_least)
        return replace(self, next_at=time.time() + wait, pause=pause, trouble=trouble)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for (RFC 9110 section 10.2.3); zero for junk."""
    try:
        seconds = float(header) if header.strip().isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER)
