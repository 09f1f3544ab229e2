"""Turn the settings that a user gives into a crawl's folder. Bad input is refused before anything is written."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, get_origin

from thresher.models import limits
from thresher.models.errors import BusyError, ThresherError
from thresher.models.settings import Limits, Settings
from thresher.models.text.stop_words import LISTED_STOP_WORDS
from thresher.models.text.tokens import split_words
from thresher.storage.crawl import CRAWL_LOCK, Crawl
from thresher.storage.database import SQLITE_FILE
from thresher.storage.folder import (
    EXAMPLES_FOLDER,
    SETTINGS_FILE,
    WARC_FOLDER,
    check_can_create,
    is_crawl,
    merge_settings,
    remember,
    save_settings,
    saved_values,
    with_id,
    write_atomically,
)

# These act on later flows, so for one run they would mean nothing.
_LASTING = {"crawl_schedule", "nightly_schedule", "timezone", "candidate_days", "archive_to"}


def prepare_crawl(
    folder: str | os.PathLike[str], flags: Mapping[str, Any], *, needs_seed: bool = True
) -> dict[str, Any]:
    """Create or update a crawl, and return the limits that hold for this run only."""
    folder, flags = Path(folder), plain_flags(flags)
    check_can_create(folder)
    saved = saved_values(folder)
    before = merge_settings(saved, {}, str(folder / SETTINGS_FILE))
    if before.id and flags.get("id", before.id) != before.id:
        raise ThresherError(f"{folder} has the id {before.id}, under which its data is stored. It cannot be changed.")
    files = _read_inputs(flags)
    for name in "seeds", "listed_seeds", "examples":
        if name in flags:
            flags[name] = [*getattr(before, name), *flags[name]]
    for name in "exclude", "include", "skip", "languages":
        if flags.get(name) == [""]:  # The way to clear a list.
            flags[name] = []
    settings = with_id(merge_settings(saved, flags, str(folder / SETTINGS_FILE)))
    if needs_seed:
        _check_has_seed(folder, settings)
    _check_topic(folder, settings, files)
    is_new = not is_crawl(folder)
    with _created(folder, is_new=is_new), closing(Crawl(folder, settings)) as crawl:
        try:
            with crawl.database.lock(CRAWL_LOCK, seconds=1):
                if not is_new:  # A crawl of a newer format is refused before its settings change.
                    crawl.database.migrate()
                save_settings(folder, settings)
                remember(folder, **settings.model_dump(include=_LASTING & set(flags)))
                crawl.database.migrate()
                for name, content in files.items():
                    write_atomically(folder / name, content)
        except BusyError:
            raise BusyError.crawling(folder) from None
    return settings.model_dump(include=set(Limits.model_fields) & set(flags))


def plain_flags(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of a program's arguments in the form of flags, without those that are None."""
    return {name: _plain(name, value) for name, value in settings.items() if value is not None}


def _plain(name: str, value: Any) -> Any:
    field = Settings.model_fields.get(name)
    if not field or get_origin(field.annotation) is not list:
        return value.total_seconds() if isinstance(value, timedelta) else value
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    items = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    if wrong := [item for item in items if not isinstance(item, str)]:
        raise ThresherError(f"{name} takes text or a list of texts, not {type(wrong[0]).__name__}.")
    return items


def _read_inputs(flags: dict[str, Any]) -> dict[str, bytes]:
    """Replace the names of files among the flags with what they give, and return the examples to copy."""
    if "listed_seeds" in flags:
        from thresher.models.web.seeds import read_seeds

        flags["listed_seeds"] = [seed for name in flags["listed_seeds"] for seed in read_seeds(_read(Path(name)), name)]
    files = {}
    for place, example in enumerate(flags.get("examples", [])):
        if "://" not in example:
            if not Path(example).is_file():
                raise ThresherError(f"The example {example} is not a file. For a URL, start it with https://.")
            content = _read(Path(example))
            flags["examples"][place] = name = (
                f"{EXAMPLES_FOLDER}/{hashlib.sha256(content).hexdigest()[:8]}-{Path(example).name}"
            )
            files[name] = content
    return files


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(limits.INPUT_FILE_BYTES + 1)
    if len(content) > limits.INPUT_FILE_BYTES:
        raise ThresherError(f"{path} is larger than the limit of {limits.INPUT_FILE_BYTES >> 20} MB.")
    return content


def _check_has_seed(folder: Path, settings: Settings) -> None:
    if not (settings.seeds or settings.listed_seeds or settings.example_urls or _has_imports(folder, settings)):
        start = (
            "The crawl has no seed" if is_crawl(folder) else f"{folder} is not a crawl yet, and a new one needs a seed"
        )
        raise ThresherError(f"{start}. Give --seed URL or --seeds FILE.")


def _has_imports(folder: Path, settings: Settings) -> bool:
    if not (folder / WARC_FOLDER).is_dir():
        return False
    from thresher.storage.crawling import journal

    with closing(Crawl(folder, settings)) as crawl:
        crawl.database.migrate()
        with crawl.database.reading() as connection:
            return journal.has_imports(connection)


def _says_nothing(topic: str) -> bool:
    if not all(word in LISTED_STOP_WORDS["en"] or word.isdigit() for word in split_words(topic)):
        return False
    from thresher.models.relevance.topic import Topic  # Slow to load, but it knows the names, such as Go and IT.

    return not Topic(topic).profile("en").keywords.words


def _check_topic(folder: Path, settings: Settings, files: dict[str, bytes]) -> None:
    if settings.topic and _says_nothing(settings.topic):
        raise ThresherError(
            f"The topic {settings.topic!r} has only stop words. Give words that say what the pages are about."
        )
    for name in settings.example_files:
        from thresher.models.relevance.examples import example_profile

        example_profile(files[name] if name in files else _read(folder / name), Path(name).name)


@contextmanager
def _created(folder: Path, *, is_new: bool) -> Iterator[None]:
    """Make the folder, and leave no trace of a new crawl that could not be set up."""
    existed = folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ThresherError(f"The folder {folder} cannot be made: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise ThresherError(f"The folder {folder} cannot be written to.")
    try:
        yield
    except BusyError:
        raise
    except (ThresherError, OSError):
        if is_new and not existed:
            shutil.rmtree(folder)
        elif is_new:
            for name in SETTINGS_FILE, SQLITE_FILE:
                (folder / name).unlink(missing_ok=True)
        raise
