"""An open crawl: its folder, its settings and its database."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from thresher.models.errors import ThresherError
from thresher.models.settings import Settings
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

    @property
    def name(self) -> str:
        """What people call the crawl."""
        return self.folder.name

    def close(self) -> None:
        """Let go of the database."""
        self.database.close()


@contextmanager
def open_crawl(folder: Path | str, flags: Mapping[str, Any] | None = None) -> Iterator[Crawl]:
    """Open a crawl that exists."""
    settings = read_settings(Path(folder), flags)
    if not settings.id:
        raise ThresherError(f"{folder} has not been crawled yet. Run `thresher crawl {folder}` first.")
    with closing(Crawl(Path(folder), settings)) as crawl:
        crawl.database.migrate()
        yield crawl
