"""The scorer, the marks that teach it, and the scores that it gave."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, select, update

from thresher.models.relevance.feedback import Feedback
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.relevance.topical import TopicalVectors
from thresher.storage import facts
from thresher.storage.bulk import among, execute_many, upsert_rows
from thresher.storage.conditions import IS_SHOWN, WITH_FEATURES
from thresher.storage.crawling import revisits
from thresher.storage.facts import Fact
from thresher.storage.folder import MODELS_FOLDER
from thresher.storage.schema import features, marks, pages


@dataclass(frozen=True, slots=True, kw_only=True)
class ScorerVersion:
    """Which scorer is current."""

    model: int = 0  # Of the topical vectors; zero before the first training.
    fit: int = 0  # Of the feedback.
    fitted_at: int = 0  # The crawl's last page number then.
    text: str = ""  # The topic's words, which come from the examples if the user typed none.
    language: str = "en"


def version(connection: Connection) -> ScorerVersion:
    """The current version."""
    return ScorerVersion(**facts.read(connection, Fact.SCORER, {}))


def feedback(connection: Connection) -> Feedback | None:
    """What the current scorer has learned."""
    packed = facts.read_bytes(connection, Fact.FEEDBACK)
    return Feedback.unpack(packed) if packed else None


def save(connection: Connection, current: ScorerVersion, learned: Feedback | None) -> None:
    """Make a scorer the current one. Its vectors must be in their file already."""
    facts.write(connection, Fact.SCORER, asdict(current))
    facts.write_bytes(connection, Fact.FEEDBACK, learned.pack() if learned else None)


def model_path(folder: Path, model: int) -> Path:
    """The file of one version of the topical vectors."""
    return folder / MODELS_FOLDER / f"vectors-{model:04}.npz"


def load_vectors(path: Path) -> TopicalVectors:
    """Read a model's file, once."""
    return _load_vectors(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load_vectors(path: Path, _: int) -> TopicalVectors:
    return TopicalVectors.unpack(path.read_bytes())


def verdicts(connection: Connection) -> dict[int, bool]:
    """Whether each marked or example URL is relevant."""
    return dict(connection.execute(select(marks.c.url_id, marks.c.is_relevant)).all())


def mark(
    connection: Connection, url_id: int, *, is_relevant: bool, is_example: bool = False, profile: bytes | None = None
) -> None:
    """Record a person's verdict."""
    upsert_rows(
        connection, marks, url_id=[url_id], is_relevant=[is_relevant], is_example=[is_example], profile=[profile]
    )


def pass_on_mark(connection: Connection, source: int, target: int) -> None:
    """Let a verdict follow a redirect."""
    if row := connection.execute(select(marks).where(marks.c.url_id == source)).first():
        mark(connection, target, is_relevant=row.is_relevant, is_example=row.is_example)


def share_marks(connection: Connection, primary_by_copy: Mapping[int, int]) -> None:
    """Give a verdict on one address of a page to those of its addresses that have none, and let it set their scores."""
    pairs = [*primary_by_copy.items(), *((primary, copy) for copy, primary in primary_by_copy.items())]
    marked = verdicts(connection) if pairs else {}
    for source, target in pairs:
        if source in marked and target not in marked:
            pass_on_mark(connection, source, target)
            marked[target] = marked[source]
            overrule(connection, [target], is_relevant=marked[target])


def overrule(connection: Connection, url_ids: Collection[int], *, is_relevant: bool) -> None:
    """Put a verdict in place of the scores of pages."""
    connection.execute(
        update(pages).where(among(connection, pages.c.url_id, url_ids)).values(relevance=float(is_relevant))
    )
    revisits.keep_visiting_relevant(connection, url_ids)


def clear_examples(connection: Connection) -> None:
    """Drop the examples, and keep the marks."""
    connection.execute(delete(marks).where(marks.c.is_example))


def example_ids(connection: Connection) -> set[int]:
    """The examples, both URLs and files."""
    return set(connection.scalars(select(marks.c.url_id).where(marks.c.is_example)))


def sample(connection: Connection, *, best: int, others: int) -> dict[int, Profile]:
    """The profiles of the best pages, of a fixed random choice of others, and of all marks and examples."""
    shown = select(pages.c.url_id).where(IS_SHOWN)
    # The copies of a marked page share its mark, and must not add to its weight.
    marked = select(pages.c.url_id).join(marks, marks.c.url_id == pages.c.url_id).where(pages.c.duplicate_of.is_(None))
    ids = set(connection.scalars(marked))
    ids.update(connection.scalars(shown.order_by(pages.c.relevance.desc()).limit(best)))
    ids.update(connection.scalars(shown.order_by(pages.c.url_id).limit(others)))  # Ids are hashes.
    files = connection.execute(select(marks.c.url_id, marks.c.profile).where(marks.c.profile.is_not(None)))
    return {url_id: Profile.unpack(packed) for url_id, packed in files} | profiles(connection, ids)


def profiles(connection: Connection, url_ids: Collection[int]) -> dict[int, Profile]:
    """The profiles of those URLs that have a page."""
    query = select(pages.c.url_id, features.c.profile, pages.c.is_listing).select_from(WITH_FEATURES)
    return {
        url_id: Profile.unpack(packed, is_listing=is_listing)
        for url_id, packed, is_listing in connection.execute(query.where(among(connection, pages.c.url_id, url_ids)))
    }


def outdated(connection: Connection, fit: int, *, best: int | None, oldest: int = 0) -> list[int]:
    """The URLs of pages scored by an earlier scorer: the best, or all, and those that have waited longest."""
    query, by_score = select(pages.c.url_id).where(pages.c.fit != fit), pages.c.relevance.desc()
    ids = connection.scalars(query.order_by(by_score).limit(best)).all()
    waiting = connection.scalars(query.order_by(pages.c.fit, by_score).limit(oldest)) if oldest else ()
    return list(dict.fromkeys([*ids, *waiting]))


def set_relevance(
    connection: Connection, url_ids: Sequence[int], relevance: Sequence[float], scorer: ScorerVersion
) -> None:
    """Store scores, with the version that gave them."""
    columns = {
        "page": url_ids,
        "relevance": relevance,
        "model": [scorer.model] * len(url_ids),
        "fit": [scorer.fit] * len(url_ids),
    }
    execute_many(connection, update(pages).where(pages.c.url_id == bindparam("page")), columns)
    exported = [url_id for url_id, score in zip(url_ids, relevance, strict=True) if score >= RELEVANT]
    revisits.keep_visiting_relevant(connection, exported)
