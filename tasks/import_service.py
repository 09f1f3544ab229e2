"""The import service: it takes the fetch service's place, and fills the journal from files."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from thresher.models.fetching import Fetch
from thresher.models.links.selection import LARGEST_ROUND, LONGEST_LOOKAHEAD
from thresher.models.outcomes import Outcome
from thresher.models.pages.captures import Capture, Damage, Skip, is_success
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of, is_file, url_id
from thresher.storage.archive import warc
from thresher.storage.crawling import imports, journal, runs
from thresher.storage.folder import WARC_FOLDER
from thresher.storage.importing.files import files_under, read_file
from thresher.storage.importing.records import READ_ERRORS
from thresher.tasks.recovery import seal
from thresher.tasks.rules import scope_of
from thresher.tasks.run import Run, disk_limit_reached

ALL_READ = "all files were read"
# Each batch costs a transaction and a sync of the WARC file. Its bodies are all that an import holds in memory.
_BATCH, _BATCH_BYTES = LARGEST_ROUND // 2, 32 * 1024 * 1024
_DAMAGE_LISTED = 1_000
_POLL_SECONDS = 0.05
_BY_SCOPE = {
    Outcome.URL_TOO_LONG: Skip.URL_TOO_LONG,
    Outcome.FORGOTTEN: Skip.FORGOTTEN,
    Outcome.OUT_OF_SCOPE: Skip.EXCLUDED,
}


@dataclass(slots=True)
class Tally:
    """How far an import has come."""

    run: int = 0  # The number of its run, once that has started.
    total_bytes: int = 0
    read_bytes: int = 0
    files: int = 0
    added: int = 0
    pages: int = 0
    skipped: Counter[Skip] = field(default_factory=Counter)
    damaged: int = 0
    damage: list[Damage] = field(default_factory=list)
    stop_reason: str = ""


class Source:
    """The paths of an import, and its tally. Prefect stores no such object, so a flow can take any number of paths."""

    __slots__ = ("on_progress", "paths", "tally")

    def __init__(self, paths: Sequence[Path], on_progress: Callable[[Tally], None]) -> None:
        self.paths, self.on_progress, self.tally = paths, on_progress, Tally()

    def count_pages(self, run: Run) -> None:
        """Bring the tally up to date after a round."""
        with run.crawl.database.reading() as connection:
            self.tally.pages = runs.progress(connection, self.tally.run).pages
        self.on_progress(self.tally)


class _Waiting(NamedTuple):
    """A capture that is not yet in the journal."""

    url_id: int
    capture: Capture
    digest: str | None  # Of a file.


class ImportService:
    """Works beside the rounds, and stays no more than a few rounds ahead of them."""

    def __init__(self, run: Run, source: Source) -> None:
        self._run, self._source, self._tally = run, source, source.tally
        self._database, self._settings = run.crawl.database, run.crawl.settings
        self._warc = warc.WarcWriter(run.crawl.folder / WARC_FOLDER)
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0
        with self._database.reading() as connection:
            self._scope = replace(scope_of(run.crawl, connection), sites=None)

    def serve(self) -> None:
        """Read every file."""
        stop = self._run.stop
        self._measure()
        with closing(self._warc):
            for item in self._items():
                if stop.reason:
                    break
                self._take(item)
                self._drain(_BATCH, _BATCH_BYTES)
            self._drain(0, 0)
        stop.request(ALL_READ)

    def _measure(self) -> None:
        for path in files_under(self._source.paths, self._run.crawl.folder):
            if self._run.stop.reason:
                return
            with suppress(OSError):
                self._tally.total_bytes += path.stat().st_size if isinstance(path, Path) else 0

    def _items(self) -> Iterator[Capture | Skip | Damage]:
        tally = self._tally
        for path in files_under(self._source.paths, self._run.crawl.folder):
            if isinstance(path, Damage):
                yield path
                continue
            tally.files, before = tally.files + 1, tally.read_bytes
            try:
                with path.open("rb") as file:
                    for item in read_file(path, file, self._settings.most_bytes):
                        tally.read_bytes = max(tally.read_bytes, before + file.tell())
                        yield item
                tally.read_bytes = before + path.stat().st_size
            except READ_ERRORS as error:
                yield Damage(str(path), None, getattr(error, "strerror", None) or str(error))

    def _take(self, item: Capture | Skip | Damage) -> None:
        tally = self._tally
        if isinstance(item, Damage):
            tally.damaged += 1
            tally.damage += [item] * (tally.damaged <= _DAMAGE_LISTED)
        elif isinstance(item, Skip):
            tally.skipped[item] += 1
        elif exclusion := self._scope.exclusion(item.url):
            tally.skipped[_BY_SCOPE[exclusion]] += 1
        elif not is_success(item.status) and self._scope.refusal(item.url) is Outcome.UNSUPPORTED_TYPE:
            tally.skipped[Skip.TYPE] += 1
        else:
            digest = hashlib.sha256(item.body).hexdigest() if is_file(item.url) else None
            self._waiting.append(_Waiting(url_id(item.url), item, digest))
            self._waiting_bytes += _size(item)
        self._source.on_progress(tally)

    def _drain(self, most: int, most_bytes: int) -> None:
        """If more than this waits, store until no more than half of it does."""
        if len(self._waiting) <= most and self._waiting_bytes <= most_bytes:
            return
        for _ in self._database.changes(_POLL_SECONDS):
            with self._database.reading() as connection:
                has_room = journal.backlog(connection).unranked < LONGEST_LOOKAHEAD
            if has_room and (reason := disk_limit_reached(self._run.crawl)):
                self._run.stop.request(reason)
            if self._run.stop.reason:
                return
            if has_room:
                self._store(self._choose())
            if len(self._waiting) <= most // 2 and self._waiting_bytes <= most_bytes // 2:
                return

    def _choose(self) -> list[_Waiting]:
        """Each URL's newest capture that adds something. Its others wait until a round has said what that one gave."""
        with self._database.reading() as connection:
            histories = imports.histories(connection, {one.url_id for one in self._waiting})
        chosen: dict[int, _Waiting] = {}
        held = []
        for one in sorted(self._waiting, key=_recency, reverse=True):
            history, (moment, has_text) = histories[one.url_id], _recency(one)
            if history.is_awaited or one.url_id in chosen:
                held.append(one)
            elif refusal := history.refusal(moment, is_success=has_text, digest=one.digest):
                self._tally.skipped[refusal] += 1
            else:
                chosen[one.url_id] = one
        self._waiting, self._waiting_bytes = held, sum(_size(one.capture) for one in held)
        return sorted(chosen.values(), key=_recency)

    def _store(self, chosen: list[_Waiting]) -> None:
        if not chosen:
            return
        stored = [
            Fetch(identity, one.url, one.captured_at, self._warc.append(warc.response_record(one, one.captured_at)))
            for identity, one, _ in chosen
        ]
        self._warc.sync()
        with_text = (one.url for _, one, digest in chosen if is_success(one.status) and not digest)
        sites = {site_of_host(host_of(url)) for url in with_text}
        with self._database.writing() as connection:
            imports.append(connection, stored, {one.url_id: one.digest for one in chosen if one.digest})
            imports.add_sites(connection, sites)
            if sites and self._settings.stays_on_seed_sites:
                imports.mark_scope_changed(connection)  # Links to them, and between them, may be skipped till then.
        self._tally.added += len(stored)
        for file in self._warc.close() if self._warc.is_full else ():
            seal(self._run.crawl, file.name)


def _recency(one: _Waiting) -> tuple[float, bool]:
    """Times are often whole seconds. Within one, a page comes after the redirect that set its cookie."""
    return one.capture.captured_at, is_success(one.capture.status)


def _size(capture: Capture) -> int:
    return len(capture.body) + sum(len(value) for _, value in capture.headers)
