"""The default strategy's score: the wanted pages that a link is expected to bring for each request that it costs."""

from functools import cache

import numpy as np

from thresher.models.arrays import Floats, floats, sigmoid
from thresher.models.ranking.exploration import exploration_odds
from thresher.models.ranking.link_model import LinkModel
from thresher.models.ranking.parts import ESTIMATED, SIGNALS
from thresher.models.ranking.signals import Signals

# Log-odds for each unit of residual that the learner expects. Four is the logistic curve's own slope at one half.
_PER_RESIDUAL = 4.0
# A folder that does better than expected gains no more log-odds than this, since the scorer may be what is wrong.
_MOST_GAINED = 1.0
# Other links would open up most of the same pages, so a link is credited with this share of them.
_CREDIT = 0.3
# The harvest that is expected of the pages that a link opens up.
_LATER_HARVEST = 0.7


def worth_shares(model: LinkModel, signals: Signals) -> list[Floats]:
    """For each part of the score, what it adds to the log-odds of the priority."""
    inputs = model.inputs(signals.table(model.signals))
    estimated = model.wanted.shares(inputs) @ _parts_of(tuple(model.signals))
    estimated[:, -1] += model.wanted.base
    surprise = np.minimum(np.log(signals.groups.surprise + 1e-9), _MOST_GAINED)
    correction = _PER_RESIDUAL * signals.learner.correction(estimated) + surprise
    wanted, opened = estimated.sum(axis=1) + correction, model.opened(inputs)
    worth = worth_odds(wanted, _CREDIT * opened)
    return [*estimated.T, correction, worth - wanted, np.maximum(exploration_odds(signals, opened) - worth, 0)]


def worth_odds(wanted: Floats, opened: Floats) -> Floats:
    """The log-odds of the best rate of wanted pages that each link offers, given its own log-odds of being one.

    A link that is wanted with chance p and opens up g wanted pages brings p + g pages for 1 + g / _LATER_HARVEST
    requests. The crawl may also stop after the link itself, so it is worth the larger of that rate and p.
    """
    brought, wasted = sigmoid(wanted) + opened, sigmoid(-wanted) + opened * (1 / _LATER_HARVEST - 1)
    return np.maximum(wanted, np.log((brought + 1e-9) / (wasted + 1e-9)))


@cache
def _parts_of(names: tuple[str, ...]) -> Floats:
    """Which part each signal belongs to, of shape (signals, parts)."""
    return floats(np.array([[name in SIGNALS[part] for part in ESTIMATED] for name in names], np.float32))
