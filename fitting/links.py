"""Fit the two link models on the links of replayed crawls."""

import warnings
from dataclasses import dataclass, fields

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from fitting.crawls import NAMES
from fitting.graphs import worth
from thresher.models.ranking.link_model import LinkModel
from thresher.models.ranking.network import Network
from thresher.models.ranking.worth import MOST_OPENED

# Of the links that were worth nothing, this share is kept, with more weight.
_KEPT = 0.3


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
        """The examples of one crawl."""
        is_wanted, opened = worth(graph, replay)
        chance = np.where(is_wanted | (opened >= 1), 1, _KEPT)
        hosts = np.array([host for host, _ in replay.addresses], "U15")
        everything = cls(replay.signals, is_wanted, np.minimum(opened, MOST_OPENED), 1 / chance, hosts)
        return everything[np.random.default_rng(0).random(len(chance)) < chance]

    @classmethod
    def joined(cls, parts):
        """Several sets as one."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, rows):
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def fit(examples, names=NAMES, *, units=32, alpha=0.3, epochs=8, members=1):
    """Both models, on some of the signals."""
    values = examples.signals[:, [NAMES.index(name) for name in names]].astype(np.float32)
    mean, scale = values.mean(axis=0, dtype=float), np.maximum(values.std(axis=0, dtype=float), 0.1)
    inputs = LinkModel(signals=names, mean=mean, scale=scale, wanted=None, opens=None).inputs(values)
    options = {"alpha": alpha, "batch_size": 512, "max_iter": epochs, "learning_rate_init": 0.002}
    weights = (examples.weights / examples.weights.mean()).astype(np.float32)

    def network(kind, targets, **more):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = [
                kind(hidden_layer_sizes=(units,), random_state=seed, **options, **more).fit(inputs, targets, sample_weight=weights)
                for seed in range(members)
            ]
        return Network(
            np.hstack([one.coefs_[0] for one in fitted]),
            np.concatenate([one.intercepts_[0] for one in fitted]),
            np.concatenate([one.coefs_[1][:, 0] for one in fitted]) / members,
            np.mean([one.intercepts_[1][0] for one in fitted]),
        )

    return LinkModel(
        signals=list(names),
        mean=mean.astype(np.float32),
        scale=scale.astype(np.float32),
        wanted=network(MLPClassifier, examples.is_wanted),
        opens=network(MLPRegressor, examples.opened, loss="poisson"),
    )
