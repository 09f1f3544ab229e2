"""The library's functions that read a crawl. None imports Prefect."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, TypeAlias

from thresher.advice import advice
from thresher.models.errors import ThresherError
from thresher.models.setting_values import duration
from thresher.storage.crawl import open_snapshot
from thresher.storage.folder import read_settings
from thresher.storage.views import documents, overview, phrase_lists
from thresher.storage.views.documents import ExportedPage
from thresher.storage.views.phrase_lists import PhraseLine, Trending

Folder: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary(overview.Status):
    """How a crawl stands, over all its runs."""

    watches_sites: bool  # It has no topic and no scorer, so every page is relevant.
    advice: list[str]
    was_interrupted: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A page that a search found."""

    url: str
    title: str
    snippet: str
    score: float  # How well it matches the query.
    relevance: float


def status(folder: Folder, **settings: Any) -> Summary:
    """Count a crawl, and say why its last run stopped and what to try next."""
    with open_snapshot(folder, given(settings)) as (crawl, connection):
        now, languages = overview.status(connection), overview.languages(connection)
    return Summary(
        **{field.name: getattr(now, field.name) for field in fields(now)},
        watches_sites=crawl.settings.watches_sites,
        advice=advice(crawl.settings, now, languages, shlex.quote(os.fspath(folder))),
    )


def pages(
    folder: Folder,
    *,
    everything: bool = False,
    min_relevance: float | None = None,
    since: date | timedelta | str | None = None,
    **settings: Any,
) -> Iterator[ExportedPage]:
    """Stream the relevant pages, or with `everything` all, best first. Copies of a page come once.

    `min_relevance` takes the place of the threshold of 0.5. A lower one adds listings only with `everything`.
    `since` keeps those that are new or changed since a date or time, or within a duration such as "7d".
    """
    least = None if min_relevance is None else _relevance(min_relevance)
    start, flags = None if since is None else _moment(since), given(settings)
    read_settings(Path(folder), flags)  # So that a mistake fails here, and not where the pages are first used.

    def stream(path: Path) -> Iterator[ExportedPage]:
        with open_snapshot(path, flags) as (_, connection):
            yield from documents.export(connection, everything=everything, since=start, min_relevance=least)

    return stream(Path(folder).absolute())


def search(folder: Folder, query: str, *, top: int = 10, **settings: Any) -> list[Hit]:
    """The stored pages that have all the words and "quoted phrases" of a query, best first."""
    from thresher.models.text.query import parse_query, snippet, stemmings
    from thresher.storage.corpus.search import best_matches

    _check_top(top)
    runs = parse_query(query)
    with open_snapshot(folder, given(settings)) as (_, connection):
        stemmed = stemmings(runs, documents.languages(connection)) if runs else []
        scores = dict(best_matches(connection, stemmed, top)) if stemmed else {}
        found = documents.numbered(connection, list(scores))
    return [
        Hit(
            url=page.url,
            title=page.title,
            snippet=snippet(page.text, runs, page.language),
            score=score,
            relevance=page.relevance,
        )
        for page, score in zip(found, scores.values(), strict=True)
    ]


def phrases(folder: Folder, *, top: int = 30, **settings: Any) -> list[PhraseLine]:
    """The phrases that spread across sites, as the last nightly run found them."""
    _check_top(top)
    with open_snapshot(folder, given(settings)) as (_, connection):
        return phrase_lists.top(connection, top)


def trends(folder: Folder, *, top: int = 10, as_of: date | str | None = None, **settings: Any) -> Trending | None:
    """The phrases that more sites used in the seven days up to `as_of`, or to the newest post, than before.

    None if no page has a publication date.
    """
    _check_top(top)
    try:
        day = date.fromisoformat(as_of) if isinstance(as_of, str) else as_of
    except ValueError:
        raise ThresherError(f"--as-of {as_of!r} is not a date such as 2026-07-31.") from None
    with open_snapshot(folder, given(settings)) as (_, connection):
        if day or top > phrase_lists.TRENDS_KEPT:
            from thresher.storage.corpus.trends import trends_up_to

            return trends_up_to(connection, top, day.date() if isinstance(day, datetime) else day)
        found = phrase_lists.latest_trends(connection)
    return found.model_copy(update={"trends": found.trends[:top]}) if found else None


def given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that have a value. None leaves a setting as it is."""
    return {name: value for name, value in settings.items() if value is not None}


def _check_top(top: int) -> None:
    if top < 1:
        raise ThresherError(f"top is {top}, and must be at least 1.")


def _relevance(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= float(value) <= 1:
            return float(value)
    raise ThresherError(f"--min-relevance {value!r} is not a number from 0 to 1, such as 0.7.")


def _moment(when: date | timedelta | str) -> float:
    if isinstance(when, timedelta):
        return time.time() - when.total_seconds()
    text = str(when)
    with suppress(ValueError):
        return datetime.fromisoformat(text).timestamp()
    with suppress(ValueError):
        if isinstance(when, str) and not text.strip().isdigit():  # A bare 2026 is no number of seconds.
            return time.time() - float(duration(text))
    raise ThresherError(
        f"--since {text!r} is neither a date such as 2026-07-31 or 2026-07-31T18:00, nor a duration such as 12h or 7d."
    )
