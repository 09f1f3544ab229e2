"""Train topical vectors, check them, and swap them in."""

from contextlib import suppress

import numpy as np

from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.corpus import train_on_texts
from thresher.models.relevance.separation import separation
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.text.counting import counted
from thresher.storage import facts
from thresher.storage.corpus import phrases, scores, texts
from thresher.storage.crawl import Crawl
from thresher.storage.folder import MODELS_FOLDER, archive_url, write_atomically
from thresher.storage.views import overview
from thresher.tasks.run import Run
from thresher.tasks.scoring import has_new_topic, load_scorer, refit, rescore
from thresher.tasks.step import step
from thresher.tasks.workers.pool import Job, WorkerDiedError

# A night's training takes about a minute on these, whatever the size of the crawl.
_PAGES, _BEST_PAGES, _EPOCHS = 5_000, 1_000, 8
# A night rescores the best pages, and as many others as it has time for, in turn.
_RESCORED_BEST, _RESCORED_OTHERS = 10_000, 40_000
# The first training must cost a crawl no more than a few seconds. It comes halfway through a short run.
FIRST_PAGES, FIRST_EPOCHS, _FEWEST_FIRST_PAGES = 300, 6, 60
_CHECKED_BEST, _CHECKED_OTHERS = 300, 2_000


class FirstTraining:
    """Trains a young crawl's first vectors on a worker, while the rounds go on."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._training: Job[TopicalVectors | None] | None = None
        with run.crawl.database.reading() as connection:
            self._is_needed = not scores.version(connection).model and _uses_vectors(run.crawl)
        self._due_at = max(_FEWEST_FIRST_PAGES, min(FIRST_PAGES, run.crawl.settings.max_pages // 2))

    def advance(self) -> None:
        """Start training once there is enough text, and swap the vectors in once they are ready."""
        if self._training and self._training.done():
            self.finish()
        elif self._is_needed and not self._training and not self._run.stop.reason:
            with self._run.crawl.database.reading() as connection:
                if (pages := facts.read(connection, facts.Fact.LAST_PAGE, 0)) < self._due_at:
                    return
                sample = texts.sample(connection, best=FIRST_PAGES // 3, others=FIRST_PAGES)
            self._due_at = 2 * pages
            self._training = self._run.workers.compute(
                train_on_texts, sample, np.zeros(0, np.int64), epochs=FIRST_EPOCHS
            )

    def finish(self) -> None:
        """Wait for a training that is under way."""
        training, self._training = self._training, None
        with suppress(WorkerDiedError):  # The next try comes when the crawl has doubled.
            if training and (vectors := training.result()):
                adopt(self._run.crawl, vectors)
                self._is_needed = False


@step("retrain")
def retrain(crawl: Crawl) -> str:
    """Train word2vec and LDA on a bounded sample, with a fixed seed. Returns what happened."""
    if not _uses_vectors(crawl):
        return "Nothing to train: this crawl has no topic, or has its own scorer."
    if has_new_topic(crawl):
        return "Nothing was trained: the next crawl has a new topic to apply first."
    with crawl.database.reading() as connection:
        keys = phrases.promoted(connection, listed_only=True).keys
        corpus = [facts.read(connection, facts.Fact.LAST_PAGE, 0), len(keys)]
        if corpus == facts.read(connection, facts.Fact.TRAINED_ON, None):
            return "No new pages or phrases since the last training."
        sample = texts.sample(connection, best=_BEST_PAGES, others=_PAGES)
    vectors = train_on_texts(sample, keys, epochs=_EPOCHS)
    outcome = adopt(crawl, vectors) if vectors else "Too little text to train on yet; scoring stays as it is."
    with crawl.database.writing() as connection:
        facts.write(connection, facts.Fact.TRAINED_ON, corpus)
    return outcome


@step("rescore")
def rescore_pages(crawl: Crawl) -> str:
    """Score the pages that an earlier model scored. Returns how the scores stand, since a fit rescores pages too."""
    if rescore(crawl, _RESCORED_BEST, oldest=_RESCORED_OTHERS) > _CHECKED_BEST:
        refit(crawl)  # The best pages may now be others, and the topic is extended from the best.
        rescore(crawl, _RESCORED_BEST, oldest=_RESCORED_OTHERS)
    if crawl.settings.watches_sites or has_new_topic(crawl):
        return ""
    with crawl.database.reading() as connection:
        current, total = overview.scored_by(connection, scores.version(connection).fit)
    return f"Scores are up to date for {current:,} of {counted(total, 'page')}."


def adopt(crawl: Crawl, vectors: TopicalVectors) -> str:
    """Swap new vectors in, unless they tell examples, marks and clear cases apart less well than the current ones."""
    with crawl.database.lock("models"):
        with crawl.database.reading() as connection:
            scorer, version = load_scorer(crawl, connection)
            sample, marks = (
                scores.sample(connection, best=_CHECKED_BEST, others=_CHECKED_OTHERS),
                scores.verdicts(connection),
            )
        if scorer.topic and scorer.vectors:
            pages = Profiles(list(sample), list(sample.values()))
            new, current = (separation(model, scorer.topic, pages, marks) for model in (vectors, scorer.vectors))
            if new is not None and current is not None and new < current:
                return (
                    f"Kept model {version.model}: the new one separates the clear "
                    f"cases less well ({new:.2f} against {current:.2f})."
                )
        path = scores.model_path(crawl.folder, version.model + 1)
        write_atomically(path, vectors.pack())
        if crawl.settings.dask_scheduler:
            from thresher.storage.archive.s3 import s3_folder

            s3_folder(archive_url(crawl.settings)).upload(path, f"{MODELS_FOLDER}/{path.name}")
        refit(crawl, model=version.model + 1)
        # A running round may still read the last one, so the one before it goes.
        scores.model_path(crawl.folder, version.model - 1).unlink(missing_ok=True)
    return f"Trained model {version.model + 1}, with {len(vectors.terms):,} terms."


def _uses_vectors(crawl: Crawl) -> bool:
    return not (crawl.settings.watches_sites or crawl.scorer)
