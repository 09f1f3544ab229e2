"""Responses that were recorded elsewhere, and which of them a crawl takes."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome, outcome_of_status


@dataclass(frozen=True, slots=True, kw_only=True)
class Capture(Response):
    """An imported response. Its `url` is resolved, as any other's is."""

    recorded_url: str  # As its record spells it, and as it is exported.
    captured_at: float


class Skip(StrEnum):
    """Why a record or a file is left out."""

    KNOWN = "already imported"
    OLDER = "older than another capture of the URL"
    NO_RESPONSE = "request, metadata or other record that is no response"
    REVISIT = "revisit record"
    NOT_WEB = "no web address, such as dns: or urn:"
    ROBOTS = "robots.txt"
    STATUS = "an error or other status that says nothing of the page"
    TYPE = "image, script or other type that is not read"
    EMPTY = "empty file"
    TRUNCATED = "truncated when it was recorded"
    TOO_LARGE = "larger than max_body_mb"
    URL_TOO_LONG = "URL past the length limit"
    EXCLUDED = "outside --include, or matched by --skip"
    FORGOTTEN = "of a forgotten site"
    FAILED_ROUND = "its URL is held by a failed round"


class Damage(NamedTuple):
    """A record or a file that could not be read."""

    file: str
    offset: int | None  # In the file as it is stored.
    cause: str


@dataclass(frozen=True, slots=True, kw_only=True)
class History:
    """What the journal holds of one URL."""

    responses: frozenset[tuple[float, bool]] = frozenset()  # The time of each, and whether its status was a success.
    document_at: float = -math.inf  # The time of the newest that gave a document.
    etag: str | None = None
    is_awaited: bool = False  # A round has yet to commit a response.
    is_stuck: bool = False  # That round has failed.

    def refusal(self, moment: float, *, is_success: bool, digest: str | None) -> Skip | None:
        """Why a capture adds nothing. A file has a `digest`, since its time is only that of the import.

        An older success is still worth reading while all that is newer is a wall, a redirect or a 404.
        """
        if (moment, is_success) in self.responses or (digest and digest == self.etag):
            return Skip.KNOWN
        if moment <= (self.document_at if is_success else max(self.responses, default=(-math.inf,))[0]):
            return Skip.OLDER
        return Skip.FAILED_ROUND if self.is_stuck else None


def is_success(status: int) -> bool:
    """Whether a status comes with a document."""
    return outcome_of_status(status) is Outcome.PAGE
