"""What a batch of visits does to the stored pages. Edits, moves, copies, walls and scope are all decided here.

1. Each visit updates its own address. Only good text ever replaces a version.
2. Each address that gave text stays with its page, leaves it, or joins the page that it repeats.
3. Each page gets its primary address, and the copies that are in doubt are to be requested again.

A new reading of a stored response takes the same steps. It gives a version another text, and is no edit.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from thresher.models.compression import decompress
from thresher.models.outcomes import Outcome
from thresher.models.pages.address import Address, Admission, Obstacle, Version
from thresher.models.pages.obstacles import Wording, obstacle_in
from thresher.models.pages.primary import choose_primary, in_doubt, is_copy_of
from thresher.models.reading import Page, Reading
from thresher.models.text.tokens import split_words
from thresher.models.web.urls import url_id

# A copy that had the page's text this lately can stand for it without another request.
_FRESH_SECONDS = 86_400
# A suspect text that has lasted this long is an edit, and a temporary redirect is a move.
_LASTING_SECONDS = 14 * 86_400
# How many copies are tried while the primary address is refused.
_COPIES_TRIED = 2
# Outcomes without a page that still say what has become of it.
_ANSWERS = {Outcome.UNCHANGED, Outcome.NOT_FOUND, Outcome.SOFT_404, Outcome.FORGOTTEN}
# What a new reading can find a stored page to be, which takes it out of the export.
_REJECTIONS = {Outcome.WALL, Outcome.SOFT_404, Outcome.EMPTY_SHELL, Outcome.REDIRECT, Outcome.NOINDEX}


@dataclass(frozen=True, slots=True, kw_only=True)
class Visit:
    """One answer to a request."""

    url: str
    at: float
    reading: Reading
    is_seed: bool = False
    is_reread: bool = False  # It is the answer that gave the stored version.


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPages:
    """All the addresses of every page that some visits may bear on."""

    addresses: Mapping[int, Address]
    bands: Mapping[int, Sequence[int]] = field(default_factory=dict)  # The primary addresses in each MinHash band.
    wordings: Mapping[int, Wording] = field(default_factory=dict)  # Of the pages that were visited again.


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a visit turned out to be."""

    outcome: Outcome
    address: Address | None = None  # As it now stands, if it has text.
    is_new_version: bool = False
    original: Address | None = None  # The address that had this text already.
    has_new_text: bool = False  # It is a new version, or a new reading of the stored one.


@dataclass(frozen=True, slots=True, kw_only=True)
class PageChanges:
    """All that is to be written."""

    verdicts: list[Verdict]  # In the order of the visits.
    changed: list[Address]
    removed: list[int]
    rechecks: dict[int, float]  # URLs to request again, unless they have been since the given time.


def apply_visits(stored: StoredPages, visits: Sequence[Visit], admission: Admission) -> PageChanges:
    """The pages after these visits. With none, this applies a change of `admission`."""
    pages = _Pages(stored, min((visit.at for visit in visits), default=admission.now))
    outcomes = [pages.reread(visit) if visit.is_reread else pages.update(visit) for visit in visits]
    originals = {
        visit.reading.url_id: pages.place(visit, visit.reading.page, is_new=outcome is Outcome.PAGE)
        for visit, outcome in zip(visits, outcomes, strict=True)
        if visit.reading.page and outcome in {Outcome.PAGE, Outcome.UNCHANGED}
    }
    pages.follow_pointers(originals)
    addresses = pages.choose_primaries(admission)
    verdicts = []
    for visit, outcome in zip(visits, outcomes, strict=True):
        address, is_new = addresses.get(visit.reading.url_id), outcome is Outcome.PAGE
        final = (address.hidden or outcome) if address and is_new else outcome
        identity = visit.reading.url_id
        has_new_text = is_new or (identity in originals and stored.addresses[identity].version.is_outdated)
        verdicts.append(Verdict(final, address, is_new, originals.get(identity), has_new_text))
    rechecks = {} if any(visit.is_reread for visit in visits) else pages.rechecks  # Only news of a site raises doubts.
    return PageChanges(
        verdicts=verdicts,
        changed=[address for address in addresses.values() if address != stored.addresses.get(address.id)],
        removed=sorted(pages.removed),
        rechecks={
            identity: since
            for identity, since in rechecks.items()
            if identity not in addresses or not admission.refusal(addresses[identity])
        },
    )


class _Pages:
    """A working copy of the addresses. Until primaries are chosen, `copy_of` only says which belong together."""

    def __init__(self, stored: StoredPages, started_at: float) -> None:
        self._wordings, self._started_at = stored.wordings, started_at
        self._addresses = dict(stored.addresses)
        self._bands = defaultdict(list, {band: list(ids) for band, ids in stored.bands.items()})
        self._copies: defaultdict[int, set[int]] = defaultdict(set)
        self._pointing: defaultdict[int | None, list[int]] = defaultdict(list)
        for address in self._addresses.values():
            self._pointing[address.redirect].append(address.id)
            if address.copy_of is not None:
                self._copies[address.copy_of].add(address.id)
        self.removed: set[int] = set()
        self.rechecks: dict[int, float] = {}

    def update(self, visit: Visit) -> Outcome:
        """Apply a visit to its own address. The outcome is `PAGE` for a new version."""
        reading, before = visit.reading, self._addresses.get(visit.reading.url_id)
        outcome, obstacle = self._judge(visit)
        if reading.page and outcome in {Outcome.PAGE, Outcome.UNCHANGED}:
            self._addresses[reading.url_id] = _with_text(
                before, visit, reading.page, is_new_version=outcome is Outcome.PAGE
            )
        elif outcome is Outcome.REDIRECT and reading.target:
            self._redirect(visit, url_id(reading.target))
        elif before and outcome is Outcome.UNCHANGED:
            self._addresses[before.id] = replace(before, seen_at=visit.at, gone_at=None, redirect=None)
        elif before and outcome in {Outcome.NOT_FOUND, Outcome.SOFT_404}:
            self._addresses[before.id] = replace(before, gone_at=before.gone_at or visit.at, redirect=None)
        elif before and outcome in {Outcome.NOINDEX, Outcome.FORGOTTEN}:
            self.removed.add(before.id)
        if before:
            self._note(obstacle, before, visit.at)
        return outcome

    def reread(self, visit: Visit) -> Outcome:
        """Apply a new reading to its address. The outcome is `UNCHANGED` if that replaces the stored text."""
        before, page, outcome = self._addresses[visit.reading.url_id], visit.reading.page, visit.reading.outcome
        if page and (outcome is Outcome.PAGE or page.expires_at is not None):  # An expiry is for `Admission`.
            after = replace(before, version=_version(page, before.version.changed_at, before.version.edits))
            if before.seen_at == before.version.changed_at:  # Otherwise a later response has had its say on these.
                after = replace(after, canonical=page.canonical, expires_at=page.expires_at)
            self._addresses[before.id] = after
            return Outcome.UNCHANGED
        if outcome in _REJECTIONS:
            self._addresses[before.id] = replace(before, version=replace(before.version, rejected_as=outcome))
        return outcome

    def place(self, visit: Visit, page: Page, *, is_new: bool) -> Address | None:
        """Find the page of an address that gave text, and return the address that it repeats, if any."""
        identity = visit.reading.url_id
        address = self._addresses[identity]
        if address.copy_of is not None:
            primary = self._addresses[address.copy_of]
            if is_new and not address.has_text_of(primary):
                self.rechecks[primary.id] = self._started_at  # It may have changed too.
            # The stored response of a copy may be from before its page moved or was rewritten.
            is_history = visit.is_reread and not (address.is_live and address.is_in_step_with(primary))
            if is_history or is_copy_of(address, primary):
                return primary
            self._copies[primary.id].discard(identity)
            address = self._addresses[identity] = replace(address, copy_of=None)
        for other in (self._addresses[other] for band in page.look_ups for other in self._bands.get(band, ())):
            if other.id != identity and other.copy_of is None and address.repeats(other):
                self._join(address, other)
                return other
        for band in page.bands:
            self._bands[band].append(identity)
        return None

    def follow_pointers(self, originals: dict[int, Address | None]) -> None:
        """Join the pages that a canonical link or a permanent redirect shows to be one."""
        for identity in list(self._addresses):
            address = self._addresses[identity]
            target = self._addresses.get(address.moved_to or address.canonical or identity, address)
            if address.copy_of is None and identity not in {target.id, target.copy_of} and address.defers_to(target):
                self._join(address, target)
                later, earlier = (address, target) if identity in originals else (target, address)
                if later.id in originals:
                    originals[later.id] = earlier

    def choose_primaries(self, admission: Admission) -> dict[int, Address]:
        """The addresses that remain, each with its place in its page."""
        settled = {}
        for former in (address for address in self._addresses.values() if address.copy_of is None):
            ids = sorted({former.id, *self._copies.get(former.id, ())} - self.removed)
            if not ids:
                continue
            addresses = [self._addresses[identity] for identity in ids]
            refusals = {address.id: admission.refusal(address) for address in addresses}
            admitted = [address for address in addresses if not refusals[address.id]]
            primary = choose_primary(addresses, admitted, former)
            for address in addresses:
                copy_of, hidden = (None, None) if address is primary else (primary.id, Outcome.DUPLICATE)
                settled[address.id] = replace(address, copy_of=copy_of, hidden=refusals[address.id] or hidden)
            if primary.id != former.id:  # As a copy, it was not visited.
                self.rechecks[primary.id] = self._started_at - _FRESH_SECONDS * primary.has_text_of(former)
            for address in in_doubt(admitted, primary) if len(addresses) > 1 and admitted else ():
                self.rechecks[address.id] = max(self.rechecks.get(address.id, 0), primary.version.changed_at)
        return settled

    def _judge(self, visit: Visit) -> tuple[Outcome, Obstacle | None]:
        page, outcome = visit.reading.page, visit.reading.outcome
        if outcome is Outcome.REDIRECT:
            return outcome, None if visit.reading.has_moved else Obstacle.DETOUR
        if page is None:
            return outcome, None if outcome in _ANSWERS else Obstacle.REFUSAL
        if (stored := self._wordings.get(visit.reading.url_id)) is None:
            return outcome, None
        wording, is_noindex = Wording(page.title, decompress(page.text).decode()), outcome is Outcome.NOINDEX
        if wording == stored or _is_only_read_otherwise(self._addresses[visit.reading.url_id], stored, page, wording):
            return outcome if is_noindex else Outcome.UNCHANGED, None
        obstacle = obstacle_in(wording, stored, is_noindex=is_noindex)
        if obstacle is None or (obstacle is Obstacle.SUSPECT and self._has_lasted(obstacle, visit)):
            return outcome, None
        return Outcome.WALL, obstacle

    def _has_lasted(self, obstacle: Obstacle, visit: Visit) -> bool:
        before = self._addresses[visit.reading.url_id]
        return before.obstacle is obstacle and visit.at - (before.obstructed_at or 0) >= _LASTING_SECONDS

    def _note(self, obstacle: Obstacle | None, before: Address, now: float) -> None:
        is_again = obstacle is not None and obstacle is before.obstacle
        since = before.obstructed_at if is_again else now if obstacle else None
        self._addresses[before.id] = replace(self._addresses[before.id], obstacle=obstacle, obstructed_at=since)
        if is_again:  # The page may go on at another address.
            live = [copy for copy in sorted(self._copies.get(before.id, ())) if self._addresses[copy].is_live]
            self.rechecks |= dict.fromkeys(live[:_COPIES_TRIED], self._started_at)

    def _redirect(self, visit: Visit, target: int) -> None:
        source = visit.reading.url_id
        if source == target:  # Only a session id or a tracking parameter has changed.
            return
        if before := self._addresses.get(source):
            has_moved = visit.reading.has_moved or self._has_lasted(Obstacle.DETOUR, visit)
            gone_at = (before.gone_at or visit.at) if has_moved else None
            self._addresses[source] = replace(before, redirect=target, gone_at=gone_at)
            if gone_at and before.moved_to != target and target in self._addresses:
                self.rechecks[target] = self._started_at
            return
        # A hop that never had text: those that lead to it now lead past it.
        for address in map(self._addresses.__getitem__, self._pointing.get(source, ())):
            if address.redirect == source and address.id != target:
                self._addresses[address.id] = replace(address, redirect=target)

    def _join(self, primary: Address, other: Address) -> None:
        joined = other.copy_of or other.id
        for identity in primary.id, *self._copies.pop(primary.id, ()):
            self._addresses[identity] = replace(self._addresses[identity], copy_of=joined)
            self._copies[joined].add(identity)


def _is_only_read_otherwise(before: Address, stored: Wording, page: Page, seen: Wording) -> bool:
    """Whether a page is unedited, if an earlier reader gave its text and the response of that is not to be had.

    Readers differ in what they leave out, so most of the shorter title and text must be in the longer.
    """
    if not before.version.is_outdated:
        return False
    titles: list[set[object]] = [set(split_words(wording.title)) for wording in (stored, seen)]
    texts: list[set[object]] = [set(pairwise(split_words(wording.text))) for wording in (stored, seen)]
    return page.body_hash == before.version.body_hash or (
        all(texts) and all(2 * len(one & other) >= min(len(one), len(other)) for one, other in (titles, texts))
    )


def _version(page: Page, changed_at: float, edits: int) -> Version:
    return Version(
        fingerprint=page.fingerprint,
        body_hash=page.body_hash,
        language=page.language,
        changed_at=changed_at,
        edits=edits,
    )


def _with_text(before: Address | None, visit: Visit, page: Page, *, is_new_version: bool) -> Address:
    if not before or is_new_version:
        version = _version(page, visit.at, before.version.edits + 1 if before else 0)
    elif (version := before.version).is_outdated:
        version = _version(page, version.changed_at, version.edits)
    absent_at, target = visit.reading.later_absence or (None, None)
    return Address(
        id=visit.reading.url_id,
        url=visit.reading.recorded_url or (before.url if before and before.resolved_url == visit.url else visit.url),
        version=version,
        seen_at=visit.at,
        is_seed=visit.is_seed,
        copy_of=before.copy_of if before else None,
        canonical=page.canonical,
        redirect=url_id(target) if target and url_id(target) != visit.reading.url_id else None,
        gone_at=None if target else absent_at,
        expires_at=page.expires_at,
    )
