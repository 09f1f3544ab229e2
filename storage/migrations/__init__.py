"""Alembic migrations. A change of the schema adds a file to versions/ and raises `schema.REVISION`."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from thresher.models.errors import ThresherError


def upgrade(connection: Connection) -> None:
    """Bring a database up to the newest revision, inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise ThresherError(f"This crawl was stored by a newer Thresher; upgrade to open it. ({error})") from error
