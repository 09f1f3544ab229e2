"""Which settings the stored scores and the frontier reflect."""

from sqlalchemy import Connection

from thresher.models.hashing import hash63
from thresher.models.settings import Definition, Settings
from thresher.storage import facts

TOPIC = frozenset({"topic", "examples", "exclude", "strategy"})
SCOPE = frozenset({"scope", "include", "skip", "languages"})
SEEDS = frozenset({"seeds", "listed_seeds", "examples"})


def changes(connection: Connection, settings: Settings) -> set[str]:
    """The names of the settings that no run has applied yet."""
    applied = facts.read(connection, facts.Fact.DEFINITION, {})
    return {name for name, digest in _digests(settings).items() if digest != applied.get(name)}


def record(connection: Connection, settings: Settings) -> None:
    """Note that these settings are applied."""
    facts.write(connection, facts.Fact.DEFINITION, _digests(settings))


def scorer_name(connection: Connection) -> str:
    """The name of the user's own scorer, if that gave the stored scores."""
    return str(facts.read(connection, facts.Fact.OWN_SCORER, ""))


def record_scorer(connection: Connection, name: str) -> None:
    """Note whose the scores are."""
    facts.write(connection, facts.Fact.OWN_SCORER, name)


def _digests(settings: Settings) -> dict[str, int]:
    values = settings.model_dump(include={*Definition.model_fields, "allow_network"})
    return {name: hash63(repr(value)) for name, value in (values | {"scope": settings.stays_on_seed_sites}).items()}
