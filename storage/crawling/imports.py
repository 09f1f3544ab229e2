"""Put imported responses in the journal. There, one is a stored response that was not requested."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

from sqlalchemy import Connection, delete, func, select

from thresher.models.fetching import Fetch
from thresher.models.links import shark
from thresher.models.links.evidence import seed_evidence
from thresher.models.links.frontier import KnownUrl
from thresher.models.outcomes import Outcome, State
from thresher.models.pages.captures import History
from thresher.models.web.urls import is_file
from thresher.storage import facts
from thresher.storage.bulk import among, insert_rows, update_rows
from thresher.storage.crawling import frontier, journal
from thresher.storage.crawling.rounds import RoundState
from thresher.storage.schema import fetches, rounds, sites, urls

_STANDING = "imported"
# What a status alone makes of a response.
_BY_STATUS = frozenset({Outcome.REDIRECT, Outcome.BAD_REDIRECT, Outcome.NOT_FOUND, Outcome.HTTP_ERROR})
_ABSENCES = (Outcome.NOT_FOUND, Outcome.SOFT_404, Outcome.REDIRECT)


def histories(connection: Connection, ids: Collection[int]) -> dict[int, History]:
    """What the journal holds of each URL."""
    past: defaultdict[int, list[tuple[float, Outcome]]] = defaultdict(list)
    committed = select(*fetches.c["url_id", "fetched_at", "outcome"]).where(
        among(connection, fetches.c.url_id, ids), fetches.c.file.is_not(None), fetches.c.outcome.is_not(None)
    )
    for url_id, moment, outcome in connection.execute(committed):
        past[url_id].append((moment, Outcome(outcome)))
    rows = select(urls.c.id, urls.c.state, urls.c.etag, rounds.c.state).outerjoin(
        rounds, rounds.c.number == urls.c.round
    )
    return dict.fromkeys(ids, History()) | {
        url_id: History(
            responses=frozenset((at, not (end in _BY_STATUS or end.is_transient)) for at, end in past[url_id]),
            document_at=max((at for at, end in past[url_id] if end.is_document), default=-math.inf),
            etag=etag,
            is_awaited=state == State.SELECTED and round_state != RoundState.FAILED,
            is_stuck=state == State.SELECTED and round_state == RoundState.FAILED,
        )
        for url_id, state, etag, round_state in connection.execute(rows.where(among(connection, urls.c.id, ids)))
    }


def append(connection: Connection, imported: Sequence[Fetch], digests: Mapping[int, str]) -> None:
    """Record responses, one for each URL, for a round to claim. A file's row keeps the digest of its content."""
    evidence = seed_evidence(depth=shark.DEPTH)
    rows = [KnownUrl(one.url_id, one.url, "", evidence, priority=frontier.UNRANKED) for one in imported]
    frontier.add(connection, [row._replace(state=State.SKIPPED) for row in rows])
    frontier.move(connection, [one.url_id for one in imported], State.SELECTED)
    update_rows(connection, urls, id=list(digests), etag=list(digests.values()))
    journal.insert(connection, imported, requested=(), repeats=())


def withdraw(connection: Connection, number: int, lost: Sequence[Fetch]) -> None:
    """Take from a round the imported responses whose records are lost, so that another import brings them again."""
    ids = [fetch.url_id for fetch in lost]
    connection.execute(delete(fetches).where(fetches.c.round == number, among(connection, fetches.c.url_id, ids)))
    frontier.move(connection, ids, State.DONE, etag=None)
    frontier.move(connection, list(compress(ids, (is_file(fetch.url) for fetch in lost))), State.SKIPPED)


def later_absences(connection: Connection, since: Mapping[int, float]) -> dict[int, tuple[float, str | None]]:
    """When some URLs were first found gone after a given time, and where each redirected to then, if anywhere."""
    query = select(*fetches.c["url_id", "fetched_at", "outcome", "detail"]).where(
        among(connection, fetches.c.url_id, since), fetches.c.outcome.in_(_ABSENCES)
    )
    return {
        url_id: (moment, detail if outcome == Outcome.REDIRECT else None)
        for url_id, moment, outcome, detail in connection.execute(query.order_by(fetches.c.fetched_at.desc()))
        if moment > since[url_id]
    }


def add_sites(connection: Connection, names: Collection[str]) -> None:
    """Record the sites of imported pages."""
    insert_rows(connection, sites, name=sorted(names), standing=[_STANDING] * len(names), seed=[0] * len(names))


def imported_sites(connection: Connection, names: Collection[str] | None = None) -> list[str]:
    """The sites that pages were imported from: all of them, or those among some."""
    query = select(sites.c.name).where(sites.c.standing == _STANDING)
    return list(connection.scalars(query if names is None else query.where(among(connection, sites.c.name, names))))


def mark_scope_changed(connection: Connection) -> None:
    """Have the next run pass the frontier through the gate again, as after a change of the setting."""
    applied = facts.read(connection, facts.Fact.DEFINITION, {})
    facts.write(connection, facts.Fact.DEFINITION, applied | {"scope": None})


def outcome_counts(connection: Connection, run: int) -> dict[Outcome, int]:
    """How many of the responses that a run's rounds have committed ended each way."""
    query = (
        select(fetches.c.outcome, func.count())
        .join(rounds, rounds.c.number == fetches.c.round)
        .where(rounds.c.run == run, fetches.c.outcome.is_not(None))
        .group_by(fetches.c.outcome)
    )
    return {Outcome(name): count for name, count in connection.execute(query.order_by(func.count().desc()))}
