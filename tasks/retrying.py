"""Give refused URLs another try: when a setting that bore on them has changed, or when a person asks."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from thresher.models.errors import ThresherError
from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import Outcome, State
from thresher.models.settings import Settings
from thresher.models.web.scope import Scope, matches
from thresher.models.web.urls import url_id
from thresher.storage import Connection, facts
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, redirects, revisits
from thresher.tasks.rules import scope_of

# What a server may answer to a visitor that it does not know. Identical login pages look like copies.
_TURNED_AWAY = (
    Outcome.HTTP_ERROR,
    Outcome.NOT_FOUND,
    Outcome.SOFT_404,
    Outcome.WALL,
    Outcome.EMPTY_SHELL,
    Outcome.NOINDEX,
    Outcome.DUPLICATE,
    Outcome.REDIRECT,
    Outcome.BAD_REDIRECT,
)
# The outcomes that raising a limit may mend, and those that another identity or route may.
_BY_LIMIT = {"max_body_mb": [Outcome.TOO_LARGE], "timeout": [Outcome.TIMEOUT]}
_BY_IDENTITY = {
    "contact": [Outcome.HTTP_ERROR, Outcome.WALL],
    "proxy": [Outcome.HTTP_ERROR, Outcome.WALL, Outcome.NETWORK_ERROR, Outcome.SERVER_ERROR],
}


def retry_after_changes(crawl: Crawl, connection: Connection) -> bool:
    """Queue what the last run's settings refused, and this run's may not. Returns whether there was any."""
    now = _terms(crawl.settings)
    before = facts.read(connection, facts.Fact.FETCH_TERMS, _terms(Settings()))
    outcomes = [one for name, mended in _BY_LIMIT.items() if now[name] > before[name] for one in mended]
    outcomes += [one for name, mended in _BY_IDENTITY.items() if now[name] != before[name] for one in mended]
    origins = [origin for origin, digest in now["headers"].items() if digest != before["headers"].get(origin)]
    ids = revisits.tried(connection, outcomes) if outcomes else []
    ids += revisits.tried(connection, _TURNED_AWAY, origins=origins) if origins else []
    scope = scope_of(crawl, connection)
    revisits.retry(connection, [row.id for row in frontier.known(connection, ids) if not _refusal(row, scope)])
    facts.write(connection, facts.Fact.FETCH_TERMS, now)
    return bool(ids)


def refetch(crawl: Crawl, urls: Sequence[str], patterns: Sequence[str], outcomes: Sequence[Outcome]) -> int:
    """Have the next run request some URLs first, and return how many. With no URL or pattern, all that were tried."""
    with crawl.database.writing() as connection:
        scope = scope_of(crawl, connection)
        chosen = [row for url in urls for row in _named(connection, url, scope)]
        if patterns or not urls:
            tried = revisits.settled(connection)
            wanted = {pattern: [one for one, url in tried if matches(pattern, url)] for pattern in patterns or ["*"]}
            if unmatched := [pattern for pattern in patterns if not wanted[pattern]]:
                raise ThresherError(f"No URL that the crawl has tried contains {unmatched[0]!r}.")
            chosen += frontier.known(connection, set().union(*wanted.values()))
        due = {
            row.id: row.url for row in chosen if (not outcomes or row.outcome in outcomes) and not _refusal(row, scope)
        }
        revisits.request_first(connection, due)
    return len(due)


def _named(connection: Connection, url: str, scope: Scope) -> list[KnownUrl]:
    """A URL's row, and those that it redirects to."""
    if not (rows := frontier.known(connection, [url_id(url)])):
        raise ThresherError(f"The crawl has not met {url}. For all URLs that start so, end it with *.")
    if refusal := _refusal(rows[0], scope):
        raise ThresherError(f"{url} cannot be fetched. {refusal.advice}")
    return rows + frontier.known(connection, redirects.targets(connection, rows[0].id))


def _refusal(row: KnownUrl, scope: Scope) -> Outcome | None:
    is_skipped = row.state == State.SKIPPED and row.outcome
    return Outcome(str(row.outcome)) if is_skipped else scope.refusal(row.url, is_seed=row.is_seed)


def _terms(settings: Settings) -> dict[str, Any]:
    def digest(secret: object) -> str:
        # Two bytes tell one value from the next, and are too few to confirm a guess at it.
        return hashlib.blake2s(json.dumps(secret, sort_keys=True).encode(), digest_size=2).hexdigest()

    return settings.model_dump(include={*_BY_LIMIT, "contact"}) | {
        "proxy": digest(settings.proxy and settings.proxy.get_secret_value()),
        "headers": {
            origin: digest({name: value.get_secret_value() for name, value in named.items()})
            for origin, named in settings.headers.items()
        },
    }
