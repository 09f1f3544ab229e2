"""The best phrases and the latest trends, as the last nightly run found them."""

from datetime import date
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, select

from thresher.storage import facts
from thresher.storage.conditions import IS_LISTED
from thresher.storage.schema import phrases

TRENDS_KEPT = 25


class PhraseLine(NamedTuple):
    """A phrase in a list."""

    phrase: str
    sites: int
    pages: int
    score: float


class TrendLine(BaseModel, frozen=True):
    """A story in a list."""

    phrase: str
    sites: int
    pages: int
    score: float
    weekly_share: list[float]  # Of the active sites, oldest week first.
    variants: list[str]
    examples: list[str]


class Trending(BaseModel, frozen=True):
    """The trends of one week, or why there are none."""

    last_day: date
    trends: list[TrendLine] = []
    obstacle: str = ""


def top(connection: Connection, most: int) -> list[PhraseLine]:
    """The best phrases."""
    query = select(*phrases.c[*PhraseLine._fields]).where(IS_LISTED).order_by(phrases.c.score.desc()).limit(most)
    return [PhraseLine(*row) for row in connection.execute(query)]


def latest_trends(connection: Connection) -> Trending | None:
    """The best `TRENDS_KEPT` trends in the week of the newest post. None if no post has a date."""
    stored = facts.read_bytes(connection, facts.Fact.TRENDS)
    return Trending.model_validate_json(stored) if stored else None
