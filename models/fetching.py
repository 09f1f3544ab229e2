"""The records that pass between a round and whoever fetches for it."""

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
class Lane:
    """One host's requests in a round, best first."""

    host: Host
    requests: list[Request]
    robots: list[RobotsFile]


@dataclass(frozen=True, slots=True, kw_only=True)
class FetchOrder:
    """A batch to fetch."""

    settings: Settings
    lanes: list[Lane]
    seconds: float  # No request starts later than this into the batch.
    patience: float = 0  # For this long into the batch, slow responses are not left to a later round.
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
    faults: list[BaseException] = field(default_factory=list)  # Of other fetchers than those that reported.
    hosts: dict[str, Host] = field(default_factory=dict)
    robots: list[RobotsFile] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    closed_files: list[WarcFile] = field(default_factory=list)
    busy_hosts: set[str] = field(default_factory=set)  # A slow request to each is still in flight.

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
