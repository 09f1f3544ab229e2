"""Take turns: one request at a time to each host, with its delay, and a cap for each IP address."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.web.politeness import HOSTS_PER_ADDRESS, Host, retry_after
from thresher.models.web.urls import host_of
from thresher.tasks.fetching.client import Client, UnreachableError
from thresher.tasks.fetching.shared_turns import CLAIM_SECONDS, SharedTurns

# How often a crawl asks for a turn that another has: well within the time that its claim lasts.
_POLL_SECONDS = CLAIM_SECONDS / 10


class OutOfTimeError(Exception):
    """The host's turn is too far off, or the run has stopped."""


@dataclass(frozen=True, slots=True)
class Patience:
    """How long a request may wait for its turn."""

    until: float
    shards: int  # How many fetchers share the cap on each IP address.
    stop: threading.Event


class Turns:
    """Every request of a fetcher passes through `get`, which is what makes it polite."""

    def __init__(self, client: Client, *, delay: float, timeout: float) -> None:
        self._client, self.delay, self._timeout = client, delay, timeout
        self._shared = SharedTurns(delay) if delay else None
        self._lock = threading.Lock()
        self._host_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._address_free_at: dict[str, float] = {}
        self.hosts: dict[str, Host] = {}
        self.in_flight_since: dict[str, float] = {}

    def meet(self, host: Host) -> None:
        """Take in what the database knows of a host. Where this fetcher knows otherwise, the politer value holds."""
        own = self.hosts.get(host.name, host)
        later = max(host, own, key=lambda record: record.next_at)
        self.hosts[host.name] = replace(later, crawl_delay=max(host.crawl_delay, own.crawl_delay))

    def forget_idle(self, since: float, *, keep: Container[str]) -> list[str]:
        """Drop and name the hosts whose last turn ended before a time, so that memory follows the work in hand."""
        with self._lock:
            rested = [name for name, host in self.hosts.copy().items() if host.next_at < since and name not in keep]
            idle = [name for name in rested if not self._host_locks[name].locked()]
            for name in idle:
                del self.hosts[name], self._host_locks[name]
            self._address_free_at = {address: at for address, at in self._address_free_at.items() if at > since}
        return idle

    def set_crawl_delay(self, name: str, seconds: float) -> None:
        """Apply a site's Crawl-delay, counting from the request just made."""
        host = self.hosts[name]
        if seconds != host.crawl_delay:
            longer = max(seconds - host.interval(self.delay), 0)
            self.hosts[name] = replace(host, crawl_delay=seconds, next_at=host.next_at + longer)

    def back_off(self, name: str, trouble: str, *, pause: float) -> None:
        """Leave alone a host that cannot be reached, given the pause that it had before this try."""
        host = self.hosts[name]
        backed_off = replace(host, pause=pause).backed_off(self.delay, trouble, whole_host=True)
        self.hosts[name] = replace(backed_off, next_at=max(backed_off.next_at, host.next_at))

    def get(
        self,
        url: str,
        headers: Mapping[str, str],
        patience: Patience,
        *,
        most_bytes: int,
        is_wanted: Callable[[str], bool],
        is_retry: bool = False,
    ) -> Response:
        """Wait for the host's turn, make the request, and set the time of its next turn."""
        name, address = host_of(url), self._client.vet(url)[0]
        with self._lock:
            turn = self._host_locks[name]
        with turn:
            host = replace(self.hosts.setdefault(name, Host(name=name)), address=address)
            self._wait_until(host.next_at, patience)
            self._wait_until(self._reserve(address, patience), patience)
            with self._among_crawls(self._shared, host, patience) if self._shared else nullcontext():
                self.in_flight_since[name] = started = time.time()
                try:
                    response = self._client.get(url, headers, most_bytes=most_bytes, is_wanted=is_wanted)
                except PageError as error:
                    self.hosts[name] = self._after(host, error.outcome, started, is_retry=is_retry)
                    raise
                except UnreachableError:  # A 407 may have come from the host itself.
                    self.hosts[name] = replace(
                        host, next_at=time.time() + host.interval(self.delay), asked_for_pause=False
                    )
                    raise
                finally:
                    del self.in_flight_since[name]
            asked = retry_after(response.header("retry-after")) if response.status >= 400 else 0.0
            self.hosts[name] = self._after(
                host, outcome_of_status(response.status), started, is_retry=is_retry, asked=asked
            )
            return response

    @contextmanager
    def _among_crawls(self, shared: SharedTurns, host: Host, patience: Patience) -> Iterator[None]:
        """Hold the host's turn against the user's other crawls."""
        until = patience.until + self._timeout + 1
        while (free_at := shared.take(host.name, crawl_delay=host.crawl_delay, until=until)) is not None:
            if free_at > patience.until:
                # Come back later, but early enough to claim that turn before the other crawl takes it too.
                self.hosts[host.name] = replace(host, next_at=max(host.next_at, free_at - CLAIM_SECONDS))
                raise OutOfTimeError
            now = time.time()
            self._wait_until(free_at if now < free_at < now + _POLL_SECONDS else now + _POLL_SECONDS, patience)
        was_used = False
        try:
            self._wait_until(shared.reserve(host.address, share=1 / HOSTS_PER_ADDRESS, by=patience.until), patience)
            was_used = True
            yield
        finally:
            shared.release(host.name, was_used=was_used)

    def _after(self, host: Host, outcome: Outcome, started: float, *, is_retry: bool, asked: float = 0.0) -> Host:
        is_throttled = outcome is Outcome.THROTTLED
        if is_throttled or asked or (outcome.is_transient and not is_retry):
            host = replace(host, asked_for_pause=is_throttled or outcome is Outcome.SERVER_ERROR)
            return host.backed_off(self.delay, outcome, whole_host=is_throttled, at_least=asked)
        # A page that fails again says nothing new about its host.
        return host.answered(self.delay, time.time() - started)

    def _reserve(self, address: str, patience: Patience) -> float:
        with self._lock:
            moment = max(time.time(), self._address_free_at.get(address, 0))
            if moment <= patience.until:
                self._address_free_at[address] = moment + patience.shards * self.delay / HOSTS_PER_ADDRESS
            return moment

    @staticmethod
    def _wait_until(moment: float, patience: Patience) -> None:
        wait = moment - time.time()
        if moment > patience.until or (patience.stop.wait(wait) if wait > 0 else patience.stop.is_set()):
            raise OutOfTimeError
