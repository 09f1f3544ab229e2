"""A calibrated relevance for every page, from the topic and what the crawl has shown about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from thresher.models.arrays import Floats, floats, sigmoid
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.calibration import Calibration, load_calibration
from thresher.models.relevance.comparison import UNKNOWN, Comparison
from thresher.models.relevance.extension import Extension, confidence_in
from thresher.models.relevance.feedback import Direction, Feedback
from thresher.models.relevance.marks import MarkClassifier
from thresher.models.relevance.topic import Topic, classic_relevance
from thresher.models.relevance.topical import TopicalVectors

# A listing keeps this share of its score. It stays below the threshold, and listings keep their order.
_LISTING_SHARE = 0.4
# When the topic is extended, a mark stands for these log-odds.
_MARK_ODDS = 4.0


class Scores(NamedTuple):
    """Three figures for each page. The last two are for its links."""

    relevance: Floats  # The verdict, from 0 to 1.
    topicality: Floats  # How much it is about the topic: the same, but not lowered for a listing.
    closeness: Floats  # An uncalibrated similarity. It still has a slope far from the topic, where the others are flat.


@dataclass(frozen=True, slots=True, kw_only=True)
class Scorer:
    """Scores pages against a topic. With no topic, every page is relevant."""

    topic: Topic | None
    classic: bool = False  # The figures for links are TF-IDF cosines alone. The verdict is the same.
    language: str = "en"  # That of most pages.
    vectors: TopicalVectors | None = None
    feedback: Feedback | None = None
    calibration: Calibration = field(default_factory=load_calibration)

    @property
    def awaits_fit(self) -> bool:
        """Whether it has a topic, and no sample of the crawl to judge pages beside."""
        return self.topic is not None and not (self.feedback and self.feedback.sample)

    def fit(self, pages: Profiles, marks: Mapping[int, bool]) -> Self:
        """Learn from a sample of the crawl, and from the marks and examples among it."""
        scorer = replace(self, language=pages.main_language, feedback=None)
        if self.topic is None:
            return scorer
        verdicts = _verdicts(pages, marks)
        compared = Comparison(self.topic, pages, self.calibration, vectors=self.vectors)
        penalty = compared.penalty()
        is_marked, anchored = ~np.isnan(verdicts), compared.anchored - penalty
        sample = Extension.of(pages, compared.topical, anchored)
        odds, learned = compared.odds(sample) - penalty, None
        if is_marked.any():
            sample = Extension.of(
                pages, compared.topical, np.where(is_marked, _MARK_ODDS * (2 * verdicts - 1), anchored)
            )
            odds, untaught = compared.odds(sample) - penalty, odds
            learned = MarkClassifier.fit(pages, verdicts, odds, untaught)
        topicality = np.where(is_marked, verdicts, sigmoid(learned.correct(pages, odds) if learned else odds))
        contrast = Direction.between(pages, topicality)
        return replace(scorer, feedback=Feedback(contrast, sample.confidence, compared.rarity, sample, learned))

    def fit_to(self, pages: Profiles, relevance: Floats) -> Self:
        """Learn from another scorer's scores what links are to be read against."""
        feedback = Feedback(Direction.between(pages, relevance), confidence_in(float(relevance @ relevance)))
        return replace(self, language=pages.main_language, feedback=feedback)

    def predict(self, pages: Profiles, marks: Mapping[int, bool]) -> Floats:
        """The relevance of each page, from 0 to 1. A mark overrules the model."""
        return self.scores(pages, marks).relevance

    def scores(self, pages: Profiles, marks: Mapping[int, bool]) -> Scores:
        """The relevance of each page, and the figures for its links."""
        verdicts = _verdicts(pages, marks)
        if self.topic is None:
            unless_marked = np.nan_to_num(verdicts, nan=1.0)
            return Scores(unless_marked, unless_marked, np.zeros(len(pages)))
        known = self.feedback
        rarity, sample, learned = (known.rarity, known.sample, known.marks) if known else (None, None, None)
        compared = Comparison(self.topic, pages, self.calibration, vectors=self.vectors, rarity=rarity or UNKNOWN)
        penalty = compared.penalty()
        odds, is_lowered = floats(compared.odds(sample) - penalty), pages.is_listing
        if learned:
            odds, is_lowered = learned.correct(pages, odds), is_lowered & ~learned.is_built_alike(pages)
        topicality = floats(sigmoid(odds) * pages.vectors.any(axis=1))  # A page without words is about nothing.
        relevance = topicality * np.where(is_lowered, _LISTING_SHARE, 1)
        lexical, prior = self.topic.cosines(pages)
        if self.classic:
            topicality = classic_relevance(lexical) * np.exp(-penalty)
        relevance, topicality = (np.where(np.isnan(verdicts), own, verdicts) for own in (relevance, topicality))
        return Scores(relevance, topicality, lexical if self.classic else prior + lexical / 2)


def _verdicts(pages: Profiles, marks: Mapping[int, bool]) -> Floats:
    """The mark of each page, or NaN."""
    return np.array([marks.get(page, np.nan) for page in pages.ids.tolist()], float)
