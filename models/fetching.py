"""The records that pass between the fetch service and its fetchers."""

import math
from dataclasses import dataclass, field

from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Kind
from thresher.models.settings import Settings
from thresher.models.web.politeness import Host


@dataclass(frozen=True, slots=True)
class Request:
    """One URL to fetch."""

    url_id: int
    url: str
    kind: Kind = Kind.PAGE
    priority: float = 0.0
    attempts: int = 0
    etag: str | None = None
    modified: str | None = None
    is_seed: bool = False


@dataclass(frozen=True, slots=True)
class RobotsFile:
    """An origin's robots.txt, as last fetched."""

    origin: str
    text: str
    fetched_at: float


@dataclass(frozen=True, slots=True)
class HostQueue:
    """Requests for one host, with what is known of it."""

    host: Host
    requests: list[Request]
    robots: list[RobotsFile]


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchOrder:
    """More to fetch, if anything, and until when."""

    queues: list[HostQueue] = field(default_factory=list)
    settings: Settings | None = None  # They come with any queues, since a fetcher may have to be started.
    ends_at: float = math.inf  # No request starts after this.
    is_stopping: bool = False
    shards: int = 1  # How many fetchers share the cap on each IP address.


@dataclass(frozen=True, slots=True)
class WarcPlace:
    """Where a record stands: one gzip member of a WARC file."""

    file: str
    offset: int
    length: int


@dataclass(frozen=True, slots=True)
class Fetch:
    """The end of one request: a stored response, or the reason that there is none."""

    url_id: int
    url: str
    fetched_at: float
    place: WarcPlace | None = None
    failure: Outcome | None = None
    detail: str = ""

    @property
    def was_requested(self) -> bool:
        """Whether it counts toward the budget."""
        return self.failure not in {Outcome.ROBOTS_DISALLOWED, Outcome.PRIVATE_ADDRESS, Outcome.LOGOUT_LINK}


@dataclass(frozen=True, slots=True)
class WarcFile:
    """A finished WARC file."""

    name: str
    size: int
    archived_to: str | None = None


@dataclass(slots=True)
class FetchReport:
    """Everything that has happened since the last report."""

    fetches: list[Fetch] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)  # URLs that were not asked for after all.
    postponed: list[int] = field(default_factory=list)  # URLs whose server could not be reached.
    lost: list[Request] = field(default_factory=list)  # Their worker died, perhaps after asking for them.
    faults: list[BaseException] = field(default_factory=list)  # These end the run.
    hosts: dict[str, Host] = field(default_factory=dict)
    robots: list[RobotsFile] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    closed_files: list[WarcFile] = field(default_factory=list)
    slow_hosts: set[str] = field(default_factory=set)  # A request to each has long been in flight.

    def add(self, other: "FetchReport") -> None:
        """Take in the report of another fetcher."""
        for name in self.__slots__:
            own = getattr(self, name)
            (own.extend if isinstance(own, list) else own.update)(getattr(other, name))


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    """An HTTP response, with its body as it was sent but for the chunk framing."""

    url: str
    status: int
    reason: str = ""
    headers: tuple[tuple[str, str], ...] = ()  # Latin-1, so each character is one byte as received.
    body: bytes = b""
    truncated: bool = False
    address: str = ""

    def header(self, name: str) -> str:
        """The first value of a header, given in lower case, or an empty string."""
        return next((value for key, value in self.headers if key.lower() == name), "")

    def header_list(self, name: str) -> str:
        """All the values of a header, given in lower case, joined with commas (RFC 9110 section 5.3)."""
        return ", ".join(value for key, value in self.headers if key.lower() == name)
