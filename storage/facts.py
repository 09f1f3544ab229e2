"""Single stored values: counters, watermarks and small models."""

import json
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, delete, select

from thresher.storage.bulk import upsert_rows
from thresher.storage.schema import facts


class Fact(StrEnum):
    """The names of the values."""

    LAST_PAGE = "last page"  # The highest page number ever given.
    DEFINITION = "definition"  # The settings that the stored scores and the frontier reflect.
    FETCH_TERMS = "fetch terms"  # The settings under which the last run was refused what it was.
    SCORER = "scorer"  # A `ScorerVersion`.
    OWN_SCORER = "own scorer"  # The name of the function that gave the scores. It is shown, and never imported.
    FEEDBACK = "feedback"
    LEARNER = "learner"
    SWEEP = "sweep"  # How far the slow rescoring of the whole frontier has come.
    SEARCH_AFTER = "search after"  # The last round before the present topic, seeds, scope and marks.
    DRY_AFTER = "dry after"  # The round after which the topic ran dry.
    STEERED_TO = "steered to"  # The languages that the frontier's evidence and priorities reflect.
    LEADS = "leads"  # The ids of the links that a dry crawl still follows.
    TRAINED_ON = "trained on"
    PROMOTED_TO = "promoted to"  # The last page whose candidates were counted.
    LAST_PHRASE = "last phrase"  # The highest phrase id ever given.
    INDEXED_PHRASE = "indexed phrase"  # The last phrase that was back-indexed.
    WORD_COUNTS = "word counts"  # With the last page that was back-indexed.
    TRENDS = "trends"
    SCORED_AT = "scored at"  # The size of the crawl when all phrases were last scored.
    BANDS_FOR_READER = "bands for reader"  # The reader for which the pages of earlier ones were given more bands.


def read_bytes(connection: Connection, name: Fact) -> bytes | None:
    """A value as it is stored, or None."""
    value: bytes | None = connection.scalar(select(facts.c.value).where(facts.c.name == name))
    return value


def write_bytes(connection: Connection, name: Fact, value: bytes | None) -> None:
    """Store a value, or remove it."""
    if value is None:
        connection.execute(delete(facts).where(facts.c.name == name))
    else:
        upsert_rows(connection, facts, name=[name], value=[value])


def read(connection: Connection, name: Fact, default: Any) -> Any:
    """A value stored as JSON."""
    stored = read_bytes(connection, name)
    return default if stored is None else json.loads(stored)


def write(connection: Connection, name: Fact, value: Any) -> None:
    """Store a value as JSON."""
    write_bytes(connection, name, json.dumps(value).encode())
