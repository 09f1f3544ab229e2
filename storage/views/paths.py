"""How the crawl came to a URL."""

import struct
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from thresher.models.pages.kinds import PageKind, kind_of
from thresher.models.relevance.stored_words import names_in
from thresher.models.relevance.threshold import RELEVANT
from thresher.storage.bulk import among
from thresher.storage.conditions import IS_SHOWN, WITH_FEATURES
from thresher.storage.schema import features, hosts, marks, pages, urls

# Longer paths are cut, and shown from where they were cut.
_LONGEST_PATH = 40
_STEPS = select(
    urls.c.id, urls.c.url, urls.c.parent, urls.c.anchor, urls.c.is_seed, pages.c.title, pages.c.relevance
).outerjoin_from(urls, pages, pages.c.url_id == urls.c.id)


@dataclass(frozen=True, slots=True)
class Step:
    """A URL on a path from a seed."""

    id: int
    url: str
    parent: int | None
    anchor: str
    is_seed: bool
    title: str | None
    relevance: float | None  # None if it has no page.


@dataclass(frozen=True, slots=True, kw_only=True)
class UrlStory:
    """All that is known about one URL."""

    path: list[Step]  # From a seed to the URL itself.
    state: str
    outcome: str | None
    detail: str | None
    round: int | None
    priority: float
    shares: tuple[float, ...]
    due_at: float | None
    host_trouble: str
    kind: PageKind | None
    author: str
    keywords: list[str]
    hub: float | None
    model: int | None
    hidden: str | None
    duplicate_of: str | None
    gone_at: float | None
    mark: bool | None


def story_of(connection: Connection, url_id: int) -> UrlStory | None:
    """Look a URL up."""
    row = connection.execute(select(urls).where(urls.c.id == url_id)).first()
    if not row:
        return None
    stored = select(pages, features.c.profile).select_from(WITH_FEATURES)
    page: Row[Any] | None = connection.execute(stored.where(pages.c.url_id == url_id)).first()
    steps = ancestry(connection, [url_id])
    path = [steps[url_id]]
    while path[0].parent in steps and not path[0].is_seed:
        path.insert(0, steps[path[0].parent])
    return UrlStory(
        path=path,
        state=row.state,
        outcome=row.outcome,
        detail=row.detail,
        round=row.round,
        priority=row.priority,
        shares=struct.unpack(f"<{len(row.shares) // 2}e", row.shares) if row.shares else (),
        due_at=row.due_at,
        host_trouble=connection.scalar(select(hosts.c.trouble).where(hosts.c.name == row.host)) or "",
        kind=kind_of(is_listing=page.is_listing) if page else None,
        author=page.author if page else "",
        keywords=names_in(page.profile)[1:] if page else [],
        hub=page.hub if page else None,
        model=page.model if page else None,
        hidden=page.hidden if page else None,
        duplicate_of=connection.scalar(select(urls.c.url).where(urls.c.id == page.duplicate_of)) if page else None,
        gone_at=page.gone_at if page else None,
        mark=connection.scalar(select(marks.c.is_relevant).where(marks.c.url_id == url_id)),
    )


def ancestry(connection: Connection, ids: list[int]) -> dict[int, Step]:
    """Some URLs, and all those on the paths by which they were first found."""
    steps: dict[int, Step] = {}
    wanted = set(ids)
    for _ in range(_LONGEST_PATH):
        found = [Step(*row) for row in connection.execute(_STEPS.where(among(connection, urls.c.id, wanted)))]
        steps |= {step.id: step for step in found}
        if not (wanted := {step.parent for step in found if step.parent and not step.is_seed} - set(steps)):
            break
    return steps


def crawl_map(connection: Connection, most: int) -> dict[int, Step]:
    """The paths to a fixed random choice of the relevant pages."""
    chosen = select(pages.c.url_id).where(IS_SHOWN, pages.c.relevance >= RELEVANT).order_by(pages.c.url_id).limit(most)
    return ancestry(connection, list(connection.scalars(chosen)))
