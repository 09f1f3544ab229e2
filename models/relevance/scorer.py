"""A calibrated relevance for every page, from the topic and what the crawl has shown about it.

    match     = the cosines with the topic + confidence x the cosines with its extension
    odds      = match, set against the match of the crawl's best pages and the confidence in them
    relevance = sigmoid of those odds, blended with the verdict on similar pages

The constants were fitted on the tuning tasks: at a crawl's start, middle and end, and on crawls with
nothing or everything on topic.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, floats, look_up, sigmoid
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.feedback import Direction, Feedback
from thresher.models.relevance.topic import Topic, anchored_odds, classic_relevance
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.ridge import Ridge, predict

# Weights in the match of the TF-IDF, prior and topical cosines: with the topic, and with its extension.
_DIRECT, _EXTENDED = (4.0, 2.0, 4.0), (3.0, 2.5, 3.5)
# The extension is the mean of this many best pages, less most of the mean of the clearly irrelevant ones.
_FEEDBACK_PAGES, _BACKGROUND_SHARE = 40, 0.7
# Confidence is one half with this much evidence, in certain pages.
_HALF_CONFIDENCE = 2.0
# Trained vectors tell a crawl's pages apart from each other, which means little until this share is off topic.
_OFF_TOPIC_FOR_TRUST = 0.3
_PER_MATCH, _PER_LEVEL, _PER_CONFIDENCE, _BASE = 0.6, -0.4, 7.0, -6.6
_OWN_ODDS, _PER_SIMILAR, _BLEND_BASE, _SIMILAR_PENALTY = 0.4, 4.3, -2.1, 2.0
# What was learned has half the say at about six certain pages. Alone, the anchored odds are too sure of themselves.
_PATIENCE, _ANCHORED_SCALE = 2.5, 0.6
# A person's verdict counts for this many of the model's own.
_MARK_WEIGHT = 8.0
# Pages on one broad topic have a cosine of about 0.6; those on the same subject have more than this.
_VERY_LIKE = 0.75


@dataclass(frozen=True, slots=True, kw_only=True)
class Scorer:
    """Scores pages against a topic. With no topic, every page is relevant."""

    topic: Topic | None
    classic: bool = False  # TF-IDF cosine alone, for the classic strategies.
    language: str = "en"  # That of most pages.
    vectors: TopicalVectors | None = None
    feedback: Feedback | None = None

    def fit(self, pages: Profiles, marks: Mapping[int, bool]) -> Self:
        """Learn from a sample of the crawl, and from the marks and examples among it.

        Only the user's words and marks admit a page to the extension, never the extension itself, so the
        topic cannot drift.
        """
        scorer = replace(self, language=pages.main_language, feedback=None)
        if self.topic is None or self.classic:
            return scorer
        verdicts = np.array([marks.get(page, np.nan) for page in pages.ids.tolist()], float)
        is_marked = ~np.isnan(verdicts)
        compared = _Comparison(self.topic, pages, self.vectors, scorer.language)
        anchored = _with_marks(
            sigmoid(anchored_odds(compared.lexical, compared.prior) - compared.penalty), verdicts, pages
        )
        background = (1 - anchored) ** 6
        trust = min(1.0, float(background.mean()) / _OFF_TOPIC_FOR_TRUST)
        background *= np.where(is_marked, _MARK_WEIGHT, 1)
        direct = compared.direct(trust)
        members = np.zeros(len(pages))
        best = np.argsort(compared.penalty - direct)[:_FEEDBACK_PAGES]
        members[best] = anchored[best] ** 2
        members[verdicts == 1] = _MARK_WEIGHT / 2
        evidence = float(members.sum()) + 1e-9
        members /= evidence
        weights = members - _BACKGROUND_SHARE * background / (background.sum() + 3)
        extension = Direction.of(pages, compared.topical, weights)
        inside = np.flatnonzero(members)
        inside = inside[np.argsort(pages.ids[inside])]
        feedback = Feedback(
            extension=extension,
            contrast=extension,
            confidence=evidence / (evidence + _HALF_CONFIDENCE),
            trust=trust,
            level=0.0,
            member_ids=pages.ids[inside],
            member_bias=compared.self_match(members, weights, trust)[inside],
            similar=np.zeros(0),
        )
        feedback = replace(feedback, level=float(compared.match(feedback) @ members))
        targets = _with_marks(sigmoid(compared.odds(feedback)), verdicts, pages)
        ridge = Ridge.empty(compared.dense.shape[1])
        ridge = ridge.partial_fit(compared.dense, targets, weights=np.where(is_marked, _MARK_WEIGHT, 1))
        feedback = replace(feedback, similar=ridge.solve(penalty=_SIMILAR_PENALTY))
        relevance = np.where(is_marked, verdicts, compared.relevance(feedback))
        return replace(scorer, feedback=replace(feedback, contrast=_contrast(pages, compared.topical, relevance)))

    def fit_to(self, pages: Profiles, relevance: Floats) -> Self:
        """Learn from another scorer's scores what links are to be read against. The result cannot `predict`."""
        contrast, evidence = _contrast(pages, np.zeros((len(pages), 0), np.float32), relevance), relevance @ relevance
        feedback = Feedback(
            extension=contrast,
            contrast=contrast,
            confidence=float(evidence / (evidence + _HALF_CONFIDENCE)),
            trust=0.0,
            level=0.0,
            member_ids=np.zeros(0, np.int64),
            member_bias=np.zeros(0),
            similar=np.zeros(0),
        )
        return replace(self, language=pages.main_language, feedback=feedback)

    def predict(self, pages: Profiles, marks: Mapping[int, bool]) -> Floats:
        """The relevance of each page, from 0 to 1. A mark overrules the model."""
        if self.topic is None:
            relevance: Floats = np.ones(len(pages))
        elif self.classic:
            relevance = classic_relevance(self.topic.cosines(pages)[0]) * np.exp(-self.topic.penalty(pages))
        else:
            relevance = _Comparison(self.topic, pages, self.vectors, self.language).relevance(self.feedback)
        return np.array([marks.get(page, own) for page, own in zip(pages.ids.tolist(), relevance, strict=True)], float)

    def closeness(self, pages: Profiles) -> Floats:
        """An uncalibrated similarity. It still has a slope far from the topic, where relevance is flat."""
        if self.topic is None:
            return np.zeros(len(pages))
        lexical, prior = self.topic.cosines(pages)
        return lexical if self.classic else prior + lexical / 2


class _Comparison:
    """One batch of pages, set against the topic in every space."""

    def __init__(self, topic: Topic, pages: Profiles, vectors: TopicalVectors | None, language: str) -> None:
        self.pages = pages
        self.lexical, self.prior = topic.cosines(pages)
        self.penalty = topic.penalty(pages)
        texts = [topic.profile(language), *pages.profiles]
        topical = vectors.transform(texts) if vectors else np.zeros((len(texts), 0), np.float32)
        self.topical, self.topical_cosine = topical[1:], topical[1:] @ topical[0]
        self.dense = np.hstack([pages.vectors, self.topical])

    def direct(self, trust: float) -> Floats:
        return _weigh(_DIRECT, self.lexical, self.prior, trust * self.topical_cosine)

    def match(self, feedback: Feedback) -> Floats:
        toward = feedback.extension
        lexical = self.pages.dot(toward.weights_of(self.pages.vocabulary))
        extended = _weigh(
            _EXTENDED, lexical, self.pages.vectors @ toward.prior, feedback.trust * self.topical @ toward.topical
        )
        bias = look_up(feedback.member_ids, feedback.member_bias, self.pages.ids)
        return self.direct(feedback.trust) + feedback.confidence * (extended - bias)

    def self_match(self, members: Floats, weights: Floats, trust: float) -> Floats:
        """How much of each page's match with the extension comes from being part of it."""
        share = members / (1 - members + 1e-3)
        lexical = (1 - self.pages.dot(self.pages.term_sum(members))) / (
            np.linalg.norm(self.pages.term_sum(weights)) + 1e-9
        )
        prior, topical = (
            (space.any(axis=1) - space @ (members @ space)) / (np.linalg.norm(weights @ space) + 1e-9)
            for space in (self.pages.vectors, self.topical)
        )
        return share * _weigh(_EXTENDED, lexical, prior, trust * topical)

    def odds(self, feedback: Feedback) -> Floats:
        bar = _PER_LEVEL * feedback.level + _PER_CONFIDENCE * feedback.confidence + _BASE
        return _PER_MATCH * self.match(feedback) + bar - self.penalty

    def relevance(self, feedback: Feedback | None) -> Floats:
        anchored = anchored_odds(self.lexical, self.prior) - self.penalty
        if feedback is None:
            return sigmoid(anchored)
        learned = (
            _OWN_ODDS * (self.odds(feedback) - self.penalty)
            + _PER_SIMILAR * predict(self.dense, feedback.similar)
            + _BLEND_BASE
        )
        # Until the crawl has found a good few pages, the user's own words are the better judge.
        share = feedback.confidence**_PATIENCE
        relevance = sigmoid(share * learned + (1 - share) * _ANCHORED_SCALE * anchored)
        return floats(relevance * self.pages.vectors.any(axis=1))  # A page without words is about nothing.


def _contrast(pages: Profiles, topical: Floats, relevance: Floats) -> Direction:
    """The mean of the relevant pages, less that of the others."""
    sides = relevance / (relevance.sum() + 1) - (1 - relevance) / ((1 - relevance).sum() + 1)
    return Direction.of(pages, topical, sides)


def _with_marks(guesses: Floats, verdicts: Floats, pages: Profiles) -> Floats:
    """Put each verdict (NaN for none) in place of the guess, for its own page and for pages very like it."""
    marked = np.flatnonzero(~np.isnan(verdicts))
    if not len(marked):
        return guesses
    cosines = pages.vectors @ pages.vectors[marked].T
    pull = sigmoid(20 * (cosines.max(axis=1) - _VERY_LIKE))
    return np.where(np.isnan(verdicts), guesses + pull * (verdicts[marked[cosines.argmax(axis=1)]] - guesses), verdicts)


def _weigh(weights: tuple[float, float, float], lexical: Floats, prior: Floats, topical: Floats) -> Floats:
    return floats(weights[0] * lexical + weights[1] * prior + weights[2] * topical)
