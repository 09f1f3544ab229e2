"""A classifier that learns from marks and examples: a subject by its words, or a kind of page by its traits.

It is a kernel ridge regression on the marks, with the sample's other pages as weak observations of "no change". Its
kernel is linear, so it is stored as weights. It corrects the topic's log-odds in two ways:

    nearby   each mark moves the pages that are like it, by as much as the topic was wrong about it
    overall  the marks' own ranking, cut at their own threshold

The second has its say as relevant marks grow in number, and as far as they show that it is the better judge.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from thresher.models.arrays import Booleans, Floats, Integers, find, floats, sigmoid, sum_by, unit
from thresher.models.relevance.batch import Profiles
from thresher.models.text.traits import IS_DATED, Place

# Each block of features has unit length, and then this share of the kernel. The prior's vector is the last block.
_BLOCKS = {
    Place.TITLE_WORD: 1,
    Place.URL_WORD: 2,
    Place.FOLDER: 2,
    Place.TAG_WORD: 3,
    Place.TAG: 3,
    Place.BUILD: 4,
}
_SHARES = np.array([0.5, 0.1, 0.1, 0.1, 0.15, 0.05])
# An unmarked page counts for this much of a mark, so that what many pages share explains little.
_UNMARKED_WEIGHT = 0.02
# Log-odds for each unit of the regression nearby: an irrelevant mark is often a near miss, so it reaches less far.
_RAISED_ODDS, _LOWERED_ODDS = 12.0, 7.0
# Log-odds for each standard deviation of the overall ranking.
_OVERALL_ODDS = 3.0
# In the overall ranking: an irrelevant mark's target, the weight of the topic's log-odds, and that of the best pages.
_IRRELEVANT, _TOPIC_WEIGHT, _BEST_WEIGHT = -0.3, 0.02, 0.5
# Its threshold is this far from the sample's mean to that of the relevant marks, but keeps this share of what the marks
# show to be right in the export.
_THRESHOLD, _KEPT_SHARE = 0.75, 0.7
# The overall ranking has half the say at this many relevant marks. Its say grows over these ranges: of its ROC AUC on
# left-out marks, and of the share of the topic's pages that the topic expects to be wrong about. It falls over this
# range of its correlation with the topic's own ranking, which is then the less noisy of the two.
_HALF_SAY, _AUC, _DOUBT, _CORRELATION = 4, (0.5, 0.75), (0.3, 0.5), (0.5, 0.8)
# Marks can overturn any verdict, so the topic's log-odds stop here.
_SUREST = 6.0
# The classifier learns from this many marks. Further ones still decide their own pages.
_MOST_MARKS = 1_000


@dataclass(frozen=True, slots=True)
class Encoder:
    """Turns pages into features: which of the sample's shared keywords and traits they have."""

    keys: Integers  # Sorted.
    scales: Floats

    @classmethod
    def of(cls, pages: Profiles) -> Self:
        """A key counts by the root of its IDF in the sample, and less if only a few pages have it."""
        keys, counts = np.unique(_cells(pages)[1], return_counts=True)
        keys, counts = keys[counts > 1], counts[counts > 1]
        return cls(keys, (np.sqrt(np.log((len(pages) + 1) / counts).clip(min=0)) * counts / (counts + 3)).astype("f4"))

    def transform(self, pages: Profiles) -> tuple[csr_array, Floats]:
        """The sparse features of each page, and the dense ones."""
        rows, keys = _cells(pages)
        columns, is_known = find(self.keys, keys)
        rows, columns, blocks = rows[is_known], columns[is_known], keys[is_known] >> 32
        cells, values = rows * len(_SHARES) + blocks, self.scales[columns]
        values = values * np.sqrt(_SHARES[blocks] / (sum_by(cells, values**2, 0)[cells] + 1e-9))
        sparse = csr_array((values.astype(np.float32), (rows, columns)), shape=(len(pages), len(self.keys)))
        return sparse, pages.vectors * np.float32(np.sqrt(_SHARES[-1]))


@dataclass(frozen=True, slots=True)
class MarkClassifier:
    """The weights have three columns: what relevant marks add nearby, what the others take, and the overall part."""

    encoder: Encoder
    sparse: Floats
    dense: Floats
    biases: Floats
    slope: Floats  # What remains of the topic's log-odds.
    builds: Integers  # (marks, traits): the build of each relevant mark that is itself an undated listing.

    @classmethod
    def fit(cls, pages: Profiles, verdicts: Floats, odds: Floats, untaught: Floats) -> Self:
        """Learn from a sample, given its verdicts (NaN for none) its log-odds, and those if nothing were marked."""
        encoder, odds = Encoder.of(pages), odds.clip(-_SUREST, _SUREST)
        marked = np.flatnonzero(~np.isnan(verdicts))[:_MOST_MARKS]
        sparse, dense = encoder.transform(pages)
        regression = _Regression((sparse @ sparse.T).toarray() + dense @ dense.T, marked)
        nearby = regression.fit(verdicts[marked] - sigmoid(odds[marked]))[0]
        is_open = np.isnan(verdicts) & ~pages.is_listing
        overall, bias, slope, say = _overall(regression, verdicts, odds, untaught, is_open)
        duals = np.column_stack([_RAISED_ODDS * nearby.clip(min=0), _LOWERED_ODDS * nearby.clip(max=0), overall])
        duals = regression.over_sample(duals * [1 - say, 1 - say, say]).astype(np.float32)
        weights = sparse.T @ duals, dense.T @ duals
        biases = np.array([0, 0, say * bias]) - (sparse @ weights[0] + dense @ weights[1]).mean(axis=0)
        return cls(
            encoder,
            *weights,
            biases,
            np.array(1 - say + say * slope),
            _builds(pages, (verdicts == 1) & pages.is_listing),
        )

    def correct(self, pages: Profiles, odds: Floats) -> Floats:
        """The log-odds that pages are wanted, from those that the topic gives them."""
        sparse, dense = self.encoder.transform(pages)
        raised, lowered, overall = (sparse @ self.sparse + dense @ self.dense + self.biases).T
        return floats(self.slope * odds.clip(-_SUREST, _SUREST) + raised.clip(min=0) + lowered.clip(max=0) + overall)

    def is_built_alike(self, pages: Profiles) -> Booleans:
        """Whether each page is built like a listing that is marked relevant. A course's page may be all links."""
        traits = pages.traits[Place.BUILD]
        shared = [sum_by(traits.rows, np.isin(traits.keys, build), len(pages)) for build in self.builds]
        return np.asarray(2 * np.max([np.zeros(len(pages)), *shared], axis=0) > self.builds.shape[1])


class _Regression:
    """A Gaussian process over a sample, with a centred kernel, that has seen a weak zero at every page."""

    def __init__(self, kernel: Floats, marked: Integers) -> None:
        kernel = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
        self._shrinking = np.linalg.inv(np.eye(len(kernel), dtype=np.float32) + _UNMARKED_WEIGHT * kernel)
        self.covariance = (np.eye(len(kernel)) - self._shrinking) / _UNMARKED_WEIGHT
        self.marked = marked
        self._inverse = np.linalg.inv(self.covariance[np.ix_(marked, marked)] + np.eye(len(marked)))

    def fit(self, targets: Floats) -> tuple[Floats, Floats]:
        """The dual weight of each page, and the estimate for it. That for a mark is from the other marks."""
        duals = np.zeros(len(self.covariance))
        duals[self.marked] = self._inverse @ targets
        estimates = self.covariance @ duals
        estimates[self.marked] = targets - duals[self.marked] / np.diag(self._inverse)
        return duals, estimates

    def over_sample(self, duals: Floats) -> Floats:
        """The weights of the pages' own features that give the same estimates, up to a constant."""
        weights = self._shrinking @ duals
        return floats(weights - weights.mean(axis=0))


def _overall(
    regression: _Regression, verdicts: Floats, odds: Floats, untaught: Floats, is_open: Booleans
) -> tuple[Floats, float, float, float]:
    """The marks' own classifier as dual weights, a bias and a slope on the topic's log-odds; and its say."""
    marked = regression.marked
    is_relevant = verdicts[marked] == 1
    relevant, irrelevant = marked[is_relevant], marked[~is_relevant]
    if len(relevant) < 2 or not len(irrelevant) or not is_open.any():
        return np.zeros(len(odds)), 0.0, 0.0, 0.0
    duals, scores = regression.fit(np.where(is_relevant, 1, _IRRELEVANT))
    scores += _TOPIC_WEIGHT * odds
    # One step of self-training: the pages that rank above a typical relevant mark are taken to be relevant too.
    best = (is_open & (scores > np.median(scores[relevant]))).astype(float)
    gains = regression.covariance @ best
    weight = _BEST_WEIGHT * scores.std() / (gains.std() + 1e-9)
    duals, scores = duals + weight * best, scores + weight * gains

    # People mark from the top of the export, where the marks' own level is too high, so the export shrinks only as far
    # as the marks in it show it to be wrong.
    precision = ((odds[relevant] > 0).sum() + 0.5) / ((odds[marked] > 0).sum() + 0.5)
    least = np.quantile(scores[is_open], 1 - _KEPT_SHARE * precision * np.mean(odds[is_open] > 0))
    threshold = min(_THRESHOLD * scores[relevant].mean() + (1 - _THRESHOLD) * scores[is_open].mean(), least)
    if (lowest := scores[relevant].min()) > (highest := scores[irrelevant].max()):  # The marks show where the gap is.
        threshold = np.clip(threshold, (lowest + highest) / 2, (9 * lowest + highest) / 10)
    own, topic = (unit(one - one.mean()) for one in ((scores - _TOPIC_WEIGHT * odds)[is_open], untaught[is_open]))
    say = _say(scores, odds, relevant, irrelevant, is_open) * float(np.interp(own @ topic, _CORRELATION, (1, 0)))
    scale = _OVERALL_ODDS / (scores.std() + 1e-9)
    return scale * duals, float(-scale * threshold), float(scale * _TOPIC_WEIGHT), say


def _say(scores: Floats, odds: Floats, relevant: Integers, irrelevant: Integers, is_open: Booleans) -> float:
    """From 0 to 1: the product of three conditions for preferring the marks' ranking to the topic's."""
    are_many = 1 / (1 + (_HALF_SAY / len(relevant)) ** 2)
    auc = ((scores[relevant, None] > scores[irrelevant]).sum() + 1) / (len(relevant) * len(irrelevant) + 2)
    # People mark what is wrong, so marks alone cannot show that a topic which is sure of its pages misses most of them.
    chances = sigmoid(odds[is_open])
    doubt = np.interp(chances @ (1 - chances) / chances.sum(), _DOUBT, (0, 1))
    is_credible = max(doubt, np.mean(odds[relevant] > 0))
    return float(are_many * np.interp(auc, _AUC, (0, 1)) * is_credible)


def _cells(pages: Profiles) -> tuple[Integers, Integers]:
    """The page and the key of every keyword and trait. A key's high bits are its block."""
    rows = [pages.rows, *(pages.traits[place].rows for place in _BLOCKS)]
    keys = [pages.traits[place].keys.astype(np.int64) | block << 32 for place, block in _BLOCKS.items()]
    return np.concatenate(rows), np.concatenate([pages.vocabulary[pages.columns].astype(np.int64), *keys])


def _builds(pages: Profiles, is_chosen: Booleans) -> Integers:
    traits = pages.traits[Place.BUILD]
    builds = {tuple(traits.keys[traits.rows == row].tolist()) for row in np.flatnonzero(is_chosen)[:_MOST_MARKS]}
    undated = sorted(build for build in builds if build and IS_DATED not in build)
    return np.array(undated, np.uint32) if undated else np.zeros((0, 0), np.uint32)
