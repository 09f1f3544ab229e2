"""Fit the two link models on the links of replayed crawls."""

import warnings
from collections import Counter
from dataclasses import dataclass, fields, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import PoissonRegressor
from sklearn.neural_network import MLPClassifier

from fitting.crawls import BEST, NAMES
from fitting.graphs import worth
from thresher.models.ranking.link_model import MOST_OPENED, LinkModel
from thresher.models.ranking.network import Network

_ROWS = 150_000
# The order at the top of the frontier is what counts, and overviews are few but decide a search.
_BEST_WEIGHT, _OVERVIEW_WEIGHT = 2, 3
# Few passes, and noise on the inputs, keep the networks from telling the sites apart. Their mean is steadier than one.
_NETWORKS, _UNITS, _PASSES, _NOISE = 3, 24, 4, 0.4


@dataclass(frozen=True)
class Examples:
    """Links, their signals, and what they were worth."""

    signals: np.ndarray
    is_wanted: np.ndarray
    opened: np.ndarray
    weights: np.ndarray
    hosts: np.ndarray

    @classmethod
    def of(cls, graph, replay):
        """The examples of one crawl. A link that waited for many rounds counts for the root of their number."""
        is_wanted, opened = worth(graph, replay)
        repeats = Counter(replay.addresses)
        weights = np.where(replay.places < BEST, _BEST_WEIGHT, 1) / np.sqrt([repeats[one] for one in replay.addresses])
        hosts = np.array([host for host, _ in replay.addresses], "U15")
        return cls(replay.signals, is_wanted, np.minimum(opened, MOST_OPENED), weights, hosts)

    @classmethod
    def joined(cls, parts):
        """Several sets as one."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, rows):
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def drawn(self, preference, random):
        """A sample that favours some links, with weights that make up for it."""
        chances = self.weights * preference
        chances = np.minimum(chances * _ROWS / chances.sum(), 1)
        sample = replace(self, weights=self.weights / chances)[random.random(len(chances)) < chances]
        return replace(sample, weights=(sample.weights / sample.weights.mean()).astype(np.float32))


def fit(examples):
    """Both models."""
    random = np.random.default_rng(0)
    usual = examples.drawn(1, random).signals.astype(float)
    mean, scale = usual.mean(axis=0).astype(np.float32), np.maximum(usual.std(axis=0), 0.1).astype(np.float32)
    model = LinkModel(signals=NAMES, mean=mean, scale=scale, wanted=None, opens=None)

    def network(seed):
        sample = examples.drawn(1 + 3 * examples.is_wanted, random)
        inputs = model.inputs(sample.signals)
        inputs += _NOISE * random.standard_normal(inputs.shape, np.float32)
        classifier = MLPClassifier((_UNITS,), alpha=0.5, batch_size=256, max_iter=_PASSES, random_state=seed)
        return classifier.fit(inputs, sample.is_wanted, sample_weight=sample.weights)

    is_overview = examples.signals[:, NAMES.index("is_overview")] > 0
    stressed = replace(examples, weights=examples.weights * np.where(is_overview, _OVERVIEW_WEIGHT, 1))
    sample = stressed.drawn(1 + np.minimum(examples.opened, 6), random)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [network(seed) for seed in range(_NETWORKS)]
        opens = PoissonRegressor(alpha=0.0025).fit(
            model.inputs(sample.signals), sample.opened, sample_weight=sample.weights
        )
    wanted = Network(
        np.hstack([one.coefs_[0] for one in networks]),
        np.concatenate([one.intercepts_[0] for one in networks]),
        np.concatenate([one.coefs_[1][:, 0] for one in networks]) / _NETWORKS,
        np.mean([one.intercepts_[1][0] for one in networks]),
    )
    return replace(model, wanted=wanted, opens=np.append(opens.coef_, opens.intercept_).astype(np.float32))
