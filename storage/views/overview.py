"""How a crawl is doing."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, select

from thresher.models.outcomes import Outcome, State
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.conditions import IS_HUB_ENOUGH, IS_SHOWN, is_in
from thresher.storage.corpus import outdated
from thresher.storage.crawling import dry_topic
from thresher.storage.schema import fetches, hosts, pages, rounds, runs, urls, yields

_IS_RELEVANT = pages.c.relevance >= RELEVANT
_RELEVANT_PAGES = func.coalesce(func.sum(case((_IS_RELEVANT, 1), else_=0)), 0)
_INFORMATION = func.coalesce(func.sum(case((_IS_RELEVANT, pages.c.relevance), else_=0.0)), 0.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """A crawl in a few numbers."""

    requests: int
    urls: int  # The different ones among those requested.
    pages: int
    relevant: int
    harvested: int  # Those of the relevant pages that were requested, and not only imported.
    information: float  # The mean relevance of the relevant pages.
    sites: int
    waiting: int
    outdated: int  # Stored pages that await a new reading.
    rounds: int
    failed_rounds: list[tuple[int, str]]
    last_started: float | None
    stop_reason: str | None  # None while the last run has not ended.
    has_run_dry: bool  # Runs without a budget only revisit, and follow the links that are new.

    @property
    def harvest(self) -> float:
        """Relevant pages for each URL requested. Revisits keep pages fresh, and are no waste."""
        return self.harvested / max(self.urls, 1)


class CurvePoint(NamedTuple):
    """The totals after one round."""

    round: int
    requests: int
    relevant: int
    information: float


class PageLine(NamedTuple):
    """A page in a list."""

    url: str
    title: str
    score: float


class GroupLine(NamedTuple):
    """A site or a URL cluster."""

    name: str
    pages: int
    relevance: float


class LanguageLine(NamedTuple):
    """The pages in one language."""

    pages: int
    relevant: int


class Problem(NamedTuple):
    """The URLs that ended one way other than as a page."""

    outcome: Outcome
    urls: int
    example: str


def status(connection: Connection) -> Status:
    """Count the crawl."""
    totals = select(func.count(), _RELEVANT_PAGES, _INFORMATION, func.count(pages.c.site.distinct())).where(IS_SHOWN)
    shown, relevant, information, sites = connection.execute(totals).one()
    last = connection.execute(
        select(runs.c.started_at, runs.c.stop_reason).order_by(runs.c.number.desc()).limit(1)
    ).first()
    failed = select(rounds.c.number, rounds.c.error).where(rounds.c.state == "failed").order_by(rounds.c.number)
    requests, different = connection.execute(select(func.sum(hosts.c.requests), func.sum(hosts.c.urls))).one()
    was_requested = select(fetches.c.round).where(fetches.c.url_id == pages.c.url_id, fetches.c.was_requested).exists()
    harvested = select(func.count()).select_from(pages).where(IS_SHOWN, _IS_RELEVANT, was_requested)
    return Status(
        requests=int(requests or 0),
        urls=int(different or 0),
        pages=shown,
        relevant=relevant,
        harvested=connection.execute(harvested).scalar_one(),
        information=information / max(relevant, 1),
        sites=sites,
        waiting=connection.execute(select(func.count()).where(is_in(State.WAITING))).scalar_one(),
        outdated=outdated.count(connection),
        rounds=connection.execute(select(func.count()).select_from(rounds)).scalar_one(),
        failed_rounds=list(connection.execute(failed)),
        last_started=last.started_at if last else None,
        stop_reason=last.stop_reason if last else None,
        has_run_dry=dry_topic.dry_after(connection) is not None,
    )


def curve(connection: Connection) -> list[CurvePoint]:
    """The running totals, round by round, by today's scores. Only each URL's first request counts."""
    by_round = select(pages.c.round, _RELEVANT_PAGES, _INFORMATION).where(IS_SHOWN).group_by(pages.c.round)
    found = {number: (relevant, information) for number, relevant, information in connection.execute(by_round)}
    made = (
        select(fetches.c.round, func.count())
        .where(fetches.c.was_requested, ~fetches.c.is_repeat)
        .group_by(fetches.c.round)
        .order_by(fetches.c.round == 0, fetches.c.round)  # Those that no round has claimed yet are the newest.
    )
    points, requests, relevant, information = [], 0, 0, 0.0
    for number, count in connection.execute(made):
        more, total = found.get(number, (0, 0.0))
        requests, relevant, information = requests + count, relevant + more, information + total
        points.append(CurvePoint(number, requests, relevant, information / max(relevant, 1)))
    return points


def scored_by(connection: Connection, fit: int) -> tuple[int, int]:
    """How many pages have their score from one fit of the scorer, and how many there are."""
    query = select(func.count(case((pages.c.fit == fit, 1))), func.count()).where(IS_SHOWN)
    current, total = connection.execute(query).one()
    return current, total


def best_pages(connection: Connection, most: int) -> list[PageLine]:
    """The most relevant pages."""
    return _page_lines(connection, pages.c.relevance, _IS_RELEVANT, most)


def hubs(connection: Connection, most: int) -> list[PageLine]:
    """The pages that lead to the most relevant ones."""
    return _page_lines(connection, pages.c.hub, IS_HUB_ENOUGH, most)


def seed_suggestions(connection: Connection, most: int) -> list[PageLine]:
    """Good hubs that are not seeds yet."""
    is_seed = select(urls.c.is_seed).where(urls.c.id == pages.c.url_id).scalar_subquery()
    return _page_lines(connection, pages.c.hub, IS_HUB_ENOUGH & (pages.c.hub > 0.25) & ~is_seed, most)


def sites(connection: Connection, most: int) -> list[GroupLine]:
    """The sites that gave the most."""
    query = select(pages.c.site, func.count(), func.avg(pages.c.relevance)).where(IS_SHOWN).group_by(pages.c.site)
    return [
        GroupLine(*row) for row in connection.execute(query.order_by(_RELEVANT_PAGES.desc(), pages.c.site).limit(most))
    ]


def languages(connection: Connection) -> dict[str, LanguageLine]:
    """The languages of the pages, most common first."""
    query = select(pages.c.language, func.count(), _RELEVANT_PAGES).where(IS_SHOWN).group_by(pages.c.language)
    rows = connection.execute(query.order_by(func.count().desc(), pages.c.language))
    return {language: LanguageLine(*counts) for language, *counts in rows}


def clusters(connection: Connection, most: int) -> list[GroupLine]:
    """The folders that gave the most."""
    query = (
        select(yields.c.name, yields.c.count, yields.c.total)
        .where(yields.c.name.is_not(None))
        .order_by(yields.c.total.desc())
    )
    return [
        GroupLine(name, round(count), total / count) for name, count, total in connection.execute(query.limit(most))
    ]


def problems(connection: Connection) -> list[Problem]:
    """What was skipped or failed, most common first."""
    fine = (Outcome.PAGE, Outcome.FEED, Outcome.SITEMAP, Outcome.UNCHANGED, Outcome.REDIRECT)
    query = (
        select(urls.c.outcome, func.count(), func.min(urls.c.url))
        .where(urls.c.outcome.not_in(fine))
        .group_by(urls.c.outcome)
    )
    return [
        Problem(Outcome(outcome), count, url)
        for outcome, count, url in connection.execute(query.order_by(func.count().desc()))
    ]


def failed_seeds(connection: Connection) -> list[tuple[str, str]]:
    """Each seed with why it gave nothing, if none gave anything."""
    query = select(urls.c.url, urls.c.outcome, urls.c.detail, hosts.c.trouble).outerjoin_from(
        urls, hosts, hosts.c.name == urls.c.host
    )
    rows = connection.execute(query.where(urls.c.is_seed).order_by(urls.c.url)).all()
    worked = (
        Outcome.PAGE,
        Outcome.FEED,
        Outcome.SITEMAP,
        Outcome.UNCHANGED,
        Outcome.NOINDEX,
        Outcome.OTHER_LANGUAGE,
        Outcome.FORGOTTEN,
    )
    if any(row.outcome in worked or not (row.outcome or row.trouble) for row in rows):
        return []
    return [
        (
            url,
            f"{outcome}{f' ({detail})' if detail else ''}. {Outcome(outcome).advice}"
            if outcome
            else f"it could not be reached: {trouble}",
        )
        for url, outcome, detail, trouble in rows
    ]


def _page_lines(
    connection: Connection, score: ColumnElement[float], condition: ColumnElement[bool], most: int
) -> list[PageLine]:
    query = select(pages.c.url, pages.c.title, score).where(IS_SHOWN, condition).order_by(score.desc()).limit(most)
    return [PageLine(*row) for row in connection.execute(query)]
