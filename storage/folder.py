"""A crawl's folder, and the crawl.toml in it."""

import os
import secrets
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from w3lib.encoding import html_to_unicode

from thresher.models.errors import ThresherError
from thresher.models.setting_values import without_password
from thresher.models.settings import Definition, Settings, from_environment, validate
from thresher.storage.database import SQLITE_FILE

SETTINGS_FILE = "crawl.toml"
WARC_FOLDER, MODELS_FOLDER, EXAMPLES_FOLDER = "warc", "models", "examples"
_HEADER = "The settings of a Thresher crawl. `thresher settings` lists all that can go here."


def is_crawl(folder: Path) -> bool:
    """Whether a folder holds a crawl."""
    return (folder / SETTINGS_FILE).is_file()


def read_settings(
    folder: Path, flags: Mapping[str, Any] | None = None, saved: Mapping[str, Any] | None = None
) -> Settings:
    """The settings in force: flags over variables over crawl.toml over defaults."""
    if not is_crawl(folder):
        raise ThresherError(f"{folder} is not a crawl: it has no {SETTINGS_FILE}. Start one with `thresher crawl`.")
    return merge_settings(saved or saved_values(folder), flags or {}, str(folder / SETTINGS_FILE))


def merge_settings(saved: Mapping[str, Any], flags: Mapping[str, Any], file: str) -> Settings:
    """Combine the three sources. Each is checked on its own first, so that a message names the right one."""
    variables = from_environment(os.environ)
    neutral = {"archive_to": "s3://bucket"}  # Lets a source name a Dask cluster while another names the bucket.
    for source, given in ((file, saved), ("THRESHER_* variables", variables), ("Options", flags)):
        validate(Settings, neutral | dict(given), source)
    return validate(Settings, {**saved, **variables, **flags}, "Settings")


def saved_values(folder: Path) -> dict[str, Any]:
    """What crawl.toml holds, or nothing for a new crawl."""
    try:
        values = {name.replace("-", "_"): value for name, value in tomllib.loads(_text(folder)).items()}
    except tomllib.TOMLDecodeError as error:
        raise ThresherError(
            f"{folder / SETTINGS_FILE} is not valid TOML: {error}. Text goes in straight double quotes."
        ) from None
    addresses = [str(values.get(name, "")) for name in ("database_url", "proxy")]
    if "headers" in values or any(without_password(address) != address for address in addresses):
        raise ThresherError(
            f"{folder / SETTINGS_FILE} may not hold secrets, because it travels with the crawl. "
            "Put headers, and addresses with a password, in THRESHER_HEADERS, THRESHER_PROXY or THRESHER_DATABASE_URL."
        )
    return values


def check_can_create(folder: Path) -> None:
    """Refuse to make a crawl of a folder that holds something else."""
    if folder.exists() and not is_crawl(folder):
        if not folder.is_dir():
            raise ThresherError(f"{folder} is a file. A crawl is a folder.")
        if any(not entry.name.startswith((".", "lost+found")) for entry in folder.iterdir()):
            raise ThresherError(
                f"{folder} is not a crawl, and it is not empty. Give a new folder, or one with a {SETTINGS_FILE}."
            )


def check_same_database(folder: Path, settings: Settings) -> None:
    """Refuse a setting that would make a crawl with pages look empty."""
    if settings.database_url and (folder / SQLITE_FILE).exists():
        raise ThresherError(f"{folder} keeps its state in SQLite. database_url can be set for a new crawl only.")


def with_id(settings: Settings) -> Settings:
    """The settings of a crawl that has been given its identity."""
    return settings if settings.id else settings.model_copy(update={"id": secrets.token_hex(4)})


def save_settings(folder: Path, settings: Settings) -> None:
    """Write what defines the crawl into crawl.toml."""
    values = settings.model_dump(
        include={*Definition.model_fields, "id"} & settings.model_fields_set, exclude_none=True
    )
    if settings.database_url:
        values["database_url"] = without_password(settings.database_url.get_secret_value())
    remember(folder, **values)


def remember(folder: Path, **values: Any) -> None:
    """Set values in crawl.toml, keeping the user's own lines and comments."""
    import tomlkit  # It keeps comments, but is slow; reading does without it.

    document = tomlkit.parse(_text(folder))
    before = document.as_string()
    if not before:
        document.add(tomlkit.comment(_HEADER))
    for name, value in values.items():
        key = name.replace("_", "-") if name.replace("_", "-") in document else name
        if document.get(key, []) != value:
            # Parsing a list is linear in its length, where tomlkit's own way of building one is not.
            lines = (
                "".join(f"    {tomlkit.string(item).as_string()},\n" for item in value)
                if isinstance(value, list)
                else None
            )
            document[key] = value if lines is None else tomlkit.array(f"[\n{lines}]")
    if document.as_string() != before:
        write_atomically(folder / SETTINGS_FILE, document.as_string().encode())


@contextmanager
def replacing(path: Path, *, syncs: bool = True) -> Iterator[IO[bytes]]:
    """Write a file, so that a reader, a kill and with `syncs` a power cut see the old one or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if syncs:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """The same for content that is at hand."""
    with replacing(path) as file:
        file.write(content)


def archive_url(settings: Settings) -> str:
    """Where in S3 this crawl's files go. Crawls that share a prefix each get a folder."""
    return f"{settings.archive_to}/{settings.id}"


def disk_use(folder: Path) -> int:
    """The bytes in a crawl's folder."""
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # The nightly run may be archiving it just now.
            total += path.stat().st_size if path.is_file() else 0
    return total


def _text(folder: Path) -> str:
    if not is_crawl(folder):
        return ""
    return "\n".join(html_to_unicode(None, (folder / SETTINGS_FILE).read_bytes())[1].splitlines()) + "\n"
