"""One URL that has given text, and whether it belongs to the same page as another."""

from dataclasses import dataclass
from enum import StrEnum

from thresher.models.outcomes import Outcome
from thresher.models.reader import READER
from thresher.models.text.fingerprints import Fingerprint
from thresher.models.web.scope import Scope
from thresher.models.web.urls import file_url, is_home_page, resolve

# When a site says that two addresses are one page, they need only this share of their three-word runs in common.
_VOUCHED_SIMILARITY = 0.5


class Obstacle(StrEnum):
    """What a visit met in place of an address's text."""

    REFUSAL = "refusal"  # A wall or an error.
    SUSPECT = "suspect"  # A text that may be a wall.
    DETOUR = "detour"  # A redirect that claims to be temporary.


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """The newest good text of an address."""

    fingerprint: Fingerprint
    body_hash: int
    language: str
    changed_at: float
    edits: int = 0  # How many versions came before it.
    reader: int = READER
    rejected_as: Outcome | None = None  # What a later reader found its response to be, if that is no page.

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier reader gave the text."""
        return self.reader < READER


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """A page is one or more of these. Its primary address is exported, and the others are its copies."""

    id: int
    url: str  # As it is exported: for an imported page, as its record spells it.
    version: Version
    seen_at: float  # When it last gave that text.
    is_seed: bool = False
    copy_of: int | None = None  # The primary address, unless this is it.
    hidden: Outcome | None = None  # Why it is not exported.
    canonical: int | None = None  # Another address that it names as canonical.
    redirect: int | None = None
    gone_at: float | None = None  # Since when it has been not found, or has redirected for good.
    expires_at: float | None = None
    obstacle: Obstacle | None = None
    obstructed_at: float | None = None  # Since when every visit has met that obstacle.

    @property
    def resolved_url(self) -> str:
        """The URL as the frontier has it."""
        return resolve(self.url) or file_url(self.url) or self.url

    @property
    def is_live(self) -> bool:
        """Whether the text is still to be found there, as far as is known."""
        return self.gone_at is None and self.redirect is None

    @property
    def moved_to(self) -> int | None:
        """The target of a permanent redirect."""
        return None if self.gone_at is None else self.redirect

    def has_text_of(self, other: "Address") -> bool:
        """Whether the words are the very same."""
        return self.version.fingerprint.exact == other.version.fingerprint.exact

    def repeats(self, other: "Address") -> bool:
        """Whether the texts alone make them one page."""
        has_its_bytes = not self.has_reader_of(other) and self.version.body_hash == other.version.body_hash
        return has_its_bytes or self.version.fingerprint.matches(other.version.fingerprint)

    def has_reader_of(self, other: "Address") -> bool:
        """Whether one reader gave both texts. If not, a difference between them proves nothing."""
        return self.version.reader == other.version.reader

    def is_in_step_with(self, other: "Address") -> bool:
        """Whether each has been seen since the other was last edited."""
        return all(
            not one.version.edits or one.version.changed_at <= two.seen_at
            for one, two in ((self, other), (other, self))
        )

    def defers_to(self, other: "Address") -> bool:
        """Whether it names the other as its canonical URL or its new home, and their contents bear that out.

        They do not where a template gives every page one canonical link, or a deleted page redirects to its section.
        """
        if other.id not in {self.canonical, self.moved_to}:
            return False
        if self.repeats(other):
            return True
        own, theirs = self.version.fingerprint, other.version.fingerprint
        has_its_title = own.title == theirs.title
        # A page may be rewritten as it moves, or before its copy is. Its title is then all that is left to compare.
        was_one_page = other.id == self.copy_of or (other.id == self.moved_to and self._may_have_become(other))
        is_above = is_home_page(other.resolved_url) or self.resolved_url.startswith(
            f"{other.resolved_url.rstrip('/')}/"
        )
        return has_its_title and ((was_one_page and not is_above) or own.similarity(theirs) >= _VOUCHED_SIMILARITY)

    def _may_have_become(self, other: "Address") -> bool:
        """Not if the two were different pages at one time. Many sites give all their pages one title.

        So the other must have appeared with the redirect, and not back when this address still gave its text.
        """
        halfway = (self.seen_at + (self.obstructed_at or self.gone_at or self.seen_at)) / 2
        return other.copy_of == self.id or (other.version.edits == 0 and other.version.changed_at > halfway)


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission:
    """Which addresses may be exported."""

    scope: Scope
    languages: tuple[str, ...] = ()
    now: float = 0.0

    def refusal(self, address: Address) -> Outcome | None:
        """Why an address may not be, or None if it may."""
        if refusal := self.scope.exclusion(address.resolved_url, is_seed=address.is_seed):
            return refusal
        if address.version.rejected_as:
            return address.version.rejected_as
        if self.languages and address.version.language not in self.languages:
            return Outcome.OTHER_LANGUAGE
        return Outcome.NOINDEX if address.expires_at is not None and address.expires_at <= self.now else None
