"""The phrases that are trending, among the posts that have been back-indexed."""

from datetime import UTC, date, datetime, time

import numpy as np
from sqlalchemy import Connection, select

from thresher.models.phrases.mentions import Mentions
from thresher.models.phrases.spread import site_codes
from thresher.models.phrases.trends import FEWEST_PAST_WEEKS, FEWEST_SOURCES, WEEK, WEEKS, Trend, Week, find_trends
from thresher.storage import facts
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN
from thresher.storage.schema import mentions, pages, phrases
from thresher.storage.views.phrase_lists import TRENDS_KEPT, Trending, TrendLine

_EXAMPLES = 3
_DAY = 86_400
_POSTS = (
    select(pages.c.published)
    .join(mentions, mentions.c.page == pages.c.number)
    .where(IS_SHOWN, ~pages.c.is_listing, pages.c.published.is_not(None))
)


def trends_up_to(connection: Connection, most: int, last_day: date | None = None) -> Trending | None:
    """The trends of the seven days up to one, by default that of the newest post. None if no post has a date."""
    if (newest := connection.scalar(_POSTS.order_by(pages.c.published.desc()).limit(1))) is None:
        return None
    last_day = last_day or datetime.fromtimestamp(newest, UTC).date()
    weeks = _weeks_before(connection, datetime.combine(last_day, time(), UTC).timestamp() + _DAY)
    if weeks[0].active < FEWEST_SOURCES:
        why = f"Too few dated posts in those seven days: a trend needs {FEWEST_SOURCES} sources."
        return Trending(last_day=last_day, obstacle=why)
    if sum(week.active >= FEWEST_SOURCES for week in weeks[1:]) < FEWEST_PAST_WEEKS:
        why = f"Too little history: a trend needs dated posts from {FEWEST_PAST_WEEKS} earlier weeks to compare with."
        return Trending(last_day=last_day, obstacle=why)

    def look_up(ids: list[int]) -> dict[int, tuple[str, str]]:
        query = select(phrases.c.id, phrases.c.phrase, phrases.c.words).where(among(connection, phrases.c.id, ids))
        return {phrase: (spelling, words) for phrase, spelling, words in connection.execute(query)}

    # Asking for fewer must not change which variants a story has.
    trends = [_line(connection, trend) for trend in find_trends(weeks, look_up, most=max(most, TRENDS_KEPT))[:most]]
    why = f"No phrase rose on at least {FEWEST_SOURCES} of that week's {weeks[0].active:,} sources."
    return Trending(last_day=last_day, trends=trends, obstacle="" if trends else why)


def save_latest(connection: Connection, latest: Trending | None) -> None:
    """Store the trends that commands show by default, since finding them reads nine weeks of posts."""
    facts.write_bytes(connection, facts.Fact.TRENDS, latest.model_dump_json().encode() if latest else None)


def _weeks_before(connection: Connection, end: float) -> list[Week]:
    query = _POSTS.with_only_columns(pages.c.number, pages.c.site, mentions.c.phrases, mentions.c.uses)
    columns = []
    for last in np.arange(end, end - WEEKS * WEEK, -WEEK).tolist():
        rows = connection.execute(query.where(pages.c.published >= last - WEEK, pages.c.published < last)).all()
        columns.append(list(zip(*rows, strict=True)) or [()] * 4)
    has_sites = len(set().union(*(sites for _, sites, _, _ in columns))) >= FEWEST_SOURCES
    return [
        Week(numbers, np.array(site_codes(sites) if has_sites else numbers, np.int64), Mentions.unpack(ids, uses))
        for numbers, sites, ids, uses in columns
    ]


def _line(connection: Connection, trend: Trend) -> TrendLine:
    query = select(pages.c.site, pages.c.url).where(among(connection, pages.c.number, trend.pages))
    by_site = dict(connection.execute(query.order_by(pages.c.published.desc())).all())
    return TrendLine(
        phrase=trend.phrase,
        sites=len(trend.sources),
        pages=len(trend.pages),
        score=round(trend.score, 2),
        weekly_share=[round(share, 4) for share in trend.weekly],
        variants=trend.variants,
        examples=list(by_site.values())[:_EXAMPLES],
    )
