"""An open crawl: its folder, its settings and its database."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from thresher.models.errors import ThresherError
from thresher.models.relevance.own_scorer import OwnScorer
from thresher.models.settings import Settings
from thresher.storage import Connection, definition
from thresher.storage.database import Database
from thresher.storage.folder import check_same_database, read_settings

# Held by whoever fetches, and by whoever reads and then rewrites scores and priorities.
CRAWL_LOCK, RANKING_LOCK = "crawl", "ranking"
# Each nightly step runs once at a time, beside the crawl.
RETRAIN_LOCK, PHRASES_LOCK, ARCHIVE_LOCK = "retrain", "phrases", "archive"


class Crawl:
    """What every step and command works on."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        check_same_database(folder, settings)
        self.folder = folder.resolve()
        self.settings = settings
        self.database = Database(self.folder, settings)
        self.scorer: OwnScorer | None = None  # None for the built-in one.

    @property
    def name(self) -> str:
        """What people call the crawl."""
        return self.folder.name

    @property
    def scorer_name(self) -> str:
        """The name of the user's own scorer, or nothing for the built-in one."""
        return self.scorer.name if self.scorer else ""

    def close(self) -> None:
        """Let go of the database."""
        self.database.close()


@dataclass(frozen=True, slots=True, kw_only=True)
class Arguments:
    """What a caller gives for one call. Flow parameters are stored, so they can carry neither secrets nor code."""

    flags: Mapping[str, Any]
    scorer: OwnScorer | str | None = None  # Or `BUILT_IN`. None leaves it to the crawl.
    saved: Mapping[str, Any] | None = None  # crawl.toml as the call found it, if later edits must not count.


_passed: ContextVar[tuple[Path, Arguments] | None] = ContextVar("passed", default=None)


@contextmanager
def passing(folder: str | PathLike[str], arguments: Arguments) -> Iterator[None]:
    """Have arguments hold wherever this context opens the crawl, however deep in a flow."""
    token = _passed.set((Path(folder).resolve(), arguments))
    try:
        yield
    finally:
        _passed.reset(token)


@contextmanager
def open_crawl(folder: str | PathLike[str], flags: Mapping[str, Any] | None = None) -> Iterator[Crawl]:
    """Open a crawl that exists."""
    path, passed = Path(folder), _passed.get()
    arguments = passed[1] if passed and passed[0] == path.resolve() else Arguments(flags={})
    settings = read_settings(path, {**(flags or {}), **arguments.flags}, arguments.saved)
    if not settings.id:
        raise ThresherError(f"{folder} has not been crawled yet. Run `thresher crawl {folder}` first.")
    with closing(Crawl(path, settings)) as crawl:
        crawl.database.migrate()
        with crawl.database.reading() as connection:
            name = definition.scorer_name(connection)
        scorer = arguments.scorer or (OwnScorer(name=name) if name else None)
        if isinstance(scorer, OwnScorer):
            crawl.scorer, crawl.settings = scorer, settings.with_own_scorer()
        yield crawl


@contextmanager
def open_snapshot(
    folder: str | PathLike[str], flags: Mapping[str, Any] | None = None
) -> Iterator[tuple[Crawl, Connection]]:
    """Open a crawl, with a connection that reads one state of it."""
    with open_crawl(folder, flags) as crawl, crawl.database.reading() as connection:
        yield crawl, connection
