"""The best phrases, and those that are trending."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, cast, distinct, func, select

from models.phrases.trends import FEWEST_PAST_WEEKS, FEWEST_SOURCES, WEEK, WEEKS, Mention, Trend, find_trends
from storage.bulk import among
from storage.conditions import IS_SHOWN
from storage.schema import pages, phrase_pages, phrases

_EXAMPLES = 3


class PhraseLine(NamedTuple):
    """A phrase in a list."""

    phrase: str
    sites: int
    pages: int
    score: float


@dataclass(frozen=True, slots=True)
class Trending:
    """The trends of one week, or why there can be none."""

    trends: list[Trend]
    examples: dict[int, list[str]]  # URLs, by the trend's id.
    obstacle: str = ""


def top(connection: Connection, most: int) -> list[PhraseLine]:
    """The best phrases."""
    query = select(phrases.c.phrase, phrases.c.sites, phrases.c.pages, phrases.c.score).where(
        phrases.c.score > 0, ~phrases.c.is_fragment
    )
    return [PhraseLine(*row) for row in connection.execute(query.order_by(phrases.c.score.desc()).limit(most))]


def newest_date(connection: Connection) -> float | None:
    """When the newest post was published."""
    newest: float | None = connection.scalar(select(func.max(pages.c.published)).where(IS_SHOWN, ~pages.c.is_listing))
    return newest


def trending(connection: Connection, end: float, most: int) -> Trending:
    """The trends of the seven days before `end`, from the posts that were published by then."""
    is_post = IS_SHOWN & ~pages.c.is_listing & (pages.c.published < end) & (pages.c.published >= end - WEEKS * WEEK)
    few_sites = (
        len(connection.execute(select(pages.c.site).where(is_post).distinct().limit(FEWEST_SOURCES)).all())
        < FEWEST_SOURCES
    )
    source = pages.c.url if few_sites else pages.c.site
    age = (end - 1 - pages.c.published) / WEEK
    week: ColumnElement[int] = (
        cast(age, Integer) if connection.dialect.name == "sqlite" else cast(func.floor(func.abs(age)), Integer)
    ).label("week")
    active = dict(connection.execute(select(week, func.count(distinct(source))).where(is_post).group_by("week")).all())
    if active.get(0, 0) < FEWEST_SOURCES:
        return Trending([], {}, f"Too few dated posts in those seven days: a trend needs {FEWEST_SOURCES} sites.")
    if sum(count >= FEWEST_SOURCES for weeks_ago, count in active.items() if weeks_ago) < FEWEST_PAST_WEEKS:
        return Trending(
            [],
            {},
            f"Too little history: a trend needs dated posts from {FEWEST_PAST_WEEKS} earlier weeks to compare with.",
        )

    joined = pages.join(phrase_pages, phrase_pages.c.page == pages.c.number)
    this_week = is_post & (pages.c.published >= end - WEEK)
    used = select(phrase_pages.c.phrase).select_from(joined).where(this_week).group_by(phrase_pages.c.phrase)
    ids = set(connection.scalars(used.having(func.count(distinct(source)) >= FEWEST_SOURCES)))
    wanted = among(connection, phrase_pages.c.phrase, ids)
    mentions = select(
        phrase_pages.c.phrase, pages.c.number, source, phrase_pages.c.context, phrase_pages.c.usage
    ).select_from(joined)
    history = (
        select(phrase_pages.c.phrase, week, func.count(distinct(source))).select_from(joined).where(wanted, is_post)
    )
    names = select(phrases.c.id, phrases.c.phrase, phrases.c.words).where(among(connection, phrases.c.id, ids))
    trends = find_trends(
        map(Mention._make, connection.execute(mentions.where(wanted, this_week)).all()),
        {
            (phrase, weeks_ago): count
            for phrase, weeks_ago, count in connection.execute(history.group_by(phrase_pages.c.phrase, "week"))
        },
        active,
        {phrase: (spelling, words) for phrase, spelling, words in connection.execute(names)},
        most=most,
    )
    none = f"No phrase rose on at least {FEWEST_SOURCES} of the {active[0]:,} sites that posted then."
    return Trending(trends, {trend.id: _examples(connection, trend) for trend in trends}, "" if trends else none)


def _examples(connection: Connection, trend: Trend) -> list[str]:
    rows = connection.execute(
        select(pages.c.site, pages.c.url)
        .where(among(connection, pages.c.number, trend.pages))
        .order_by(pages.c.published.desc())
    )
    return list(dict(rows.all()).values())[:_EXAMPLES]
