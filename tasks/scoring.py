"""Load the crawl's scorer, fit it again, and bring stored scores up to date."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from thresher.models.ranking.strategies import strategy_of
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.relevance.topic import Topic, words_of_examples
from thresher.storage import Connection, definition, facts
from thresher.storage.corpus import pages, scores
from thresher.storage.corpus.scores import ScorerVersion
from thresher.storage.crawl import RANKING_LOCK, Crawl
from thresher.storage.folder import MODELS_FOLDER, archive_url

# The sample that a scorer is fitted on: the best pages, and others at random.
_SAMPLE_BEST, _SAMPLE_OTHERS = 300, 900
_RESCORE_BATCH = 2_000
# With a scorer of the user's own and no topic, this many of its best pages stand in for examples.
_STAND_INS = 20


@dataclass(frozen=True, slots=True)
class Fitted:
    """A new scorer, and the scores that it gives the pages that it was fitted on."""

    scorer: Scorer
    version: ScorerVersion
    relevance: dict[int, float]

    def save(self, connection: Connection) -> None:
        """Make it the current scorer."""
        scores.save(connection, self.version, self.scorer.feedback)
        scores.set_relevance(connection, list(self.relevance), list(self.relevance.values()), self.version)


def topic_of(crawl: Crawl, version: ScorerVersion) -> Topic | None:
    """The topic, if there is one yet: one that is made from example pages must wait for them."""
    text = crawl.settings.topic or ("" if crawl.settings.watches_sites else version.text)
    return Topic(text, tuple(crawl.settings.exclude)) if text else None


def load_scorer(crawl: Crawl, connection: Connection) -> tuple[Scorer, ScorerVersion]:
    """The current scorer."""
    version = scores.version(connection)
    return replace(_unfitted(crawl, version), feedback=scores.feedback(connection)), version


def fit_scorer(
    crawl: Crawl,
    connection: Connection,
    version: ScorerVersion,
    new: Mapping[int, Profile],
    own_scores: Mapping[int, float] | None = None,
) -> Fitted:
    """Fit a scorer on a bounded sample of the stored pages, and on some that are not stored yet.

    With a scorer of the user's own, it learns from the stored scores and the new `own_scores`, and gives none.
    """
    sample = scores.sample(connection, best=_SAMPLE_BEST, others=_SAMPLE_OTHERS) | dict(new)
    marks = scores.verdicts(connection)
    examples = [sample[example] for example in sorted(scores.example_ids(connection)) if example in sample]
    size = facts.read(connection, facts.Fact.LAST_PAGE, 0) + len(new)
    version = replace(version, fit=version.fit + 1, fitted_at=size, text=words_of_examples(examples))
    if not sample:
        return Fitted(_unfitted(crawl, version), version, {})
    profiles = Profiles(list(sample), list(sample.values()))
    if crawl.scorer:
        known = {**pages.relevance_of(connection, sample), **(own_scores or {}), **marks}
        best = sorted((page for page in sample if known[page] >= RELEVANT), key=lambda page: (-known[page], page))
        version = replace(version, text=version.text or words_of_examples(sample[page] for page in best[:_STAND_INS]))
        scorer = _unfitted(crawl, version).fit_to(profiles, np.array([known[page] for page in sample], float))
        return Fitted(scorer, replace(version, language=scorer.language), {})
    scorer = _unfitted(crawl, version).fit(profiles, marks)
    relevance = dict(zip(sample, scorer.predict(profiles, marks).tolist(), strict=True))
    return Fitted(scorer, replace(version, language=scorer.language), relevance)


def has_new_topic(crawl: Crawl) -> bool:
    """Whether the topic or the scorer is not the one that a run last applied. Until one does, no score changes."""
    with crawl.database.reading() as connection:
        has_new_scorer = crawl.scorer_name != definition.scorer_name(connection)
        return has_new_scorer or bool(definition.changes(connection, crawl.settings) & definition.TOPIC)


def refit(crawl: Crawl, *, model: int | None = None) -> None:
    """Fit the scorer again and swap it in, optionally on another version of the topical vectors."""
    with crawl.database.lock(RANKING_LOCK):
        if has_new_topic(crawl):
            return
        with crawl.database.reading() as connection:
            version = scores.version(connection)
            fitted = fit_scorer(crawl, connection, version if model is None else replace(version, model=model), {})
        with crawl.database.writing() as connection:
            fitted.save(connection)


def rescore(crawl: Crawl, best: int | None, *, oldest: int = 0) -> int:
    """Score pages that an earlier scorer scored: the best, or all, and those that have waited longest.

    A running crawl can slip between the batches.
    """
    if crawl.scorer:  # Its scores do not age.
        return 0
    if best is not None and crawl.settings.watches_sites:  # Only a change of topic can move these scores.
        return 0
    with crawl.database.reading() as connection:
        outdated = scores.outdated(connection, scores.version(connection).fit, best=best, oldest=oldest)
    for start in range(0, len(outdated), _RESCORE_BATCH):
        with crawl.database.lock(RANKING_LOCK):
            if has_new_topic(crawl):
                return start
            with crawl.database.reading() as connection:
                scorer, version = load_scorer(crawl, connection)
                batch, marks = (
                    scores.profiles(connection, outdated[start : start + _RESCORE_BATCH]),
                    scores.verdicts(connection),
                )
            if batch:
                relevance = scorer.predict(Profiles(list(batch), list(batch.values())), marks)
                with crawl.database.writing() as connection:
                    scores.set_relevance(connection, list(batch), relevance.tolist(), version)
    return len(outdated)


def _unfitted(crawl: Crawl, version: ScorerVersion) -> Scorer:
    path = scores.model_path(crawl.folder, version.model)
    if version.model and not path.exists() and crawl.settings.archive_to:
        from thresher.storage.archive.s3 import s3_folder

        path.parent.mkdir(exist_ok=True)
        s3_folder(archive_url(crawl.settings)).download(f"{MODELS_FOLDER}/{path.name}", path)
    return Scorer(
        topic=topic_of(crawl, version),
        classic=strategy_of(crawl.settings).classic,
        language=version.language,
        vectors=scores.load_vectors(path) if version.model else None,
    )
