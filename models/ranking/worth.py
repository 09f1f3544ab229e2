"""The default strategy's score: the wanted pages that a link is expected to bring for each request that it costs."""

from functools import cache

import numpy as np

from thresher.models.arrays import Floats, Integers, floats, sigmoid
from thresher.models.links.clusters import HOST, TOP_FOLDER
from thresher.models.ranking.link_model import LinkModel
from thresher.models.ranking.parts import ESTIMATED, SIGNALS
from thresher.models.ranking.signals import Signals

# Log-odds for each unit of residual that the learner expects. Four is the logistic curve's own slope at one half.
LEARNED = 4.0
# Of the requests for the pages that a link opens up, this share is expected to be wanted.
LATER_HARVEST = 0.7
SURPRISE, PRIOR, UP, LV, SHARED = 1, 2.0, 1, (0, 1, 2), 0
OPENS = 0.3
EXPLORE, DEEP, SECTION, INDEX, WG, ROOT, PER_SECTION, MOST, FLOOR = 60, 0, 0.5, 1.5, 1.0, 0.0, 4, 5, 1.1
MOST_OPENED = 25.0
SPREAD = 0.0


def worth_shares(model: LinkModel, signals: Signals) -> list[Floats]:
    """For each part of the score, what it adds to the log-odds of the priority.

    A link that is wanted with chance p and opens up g wanted pages brings p + g pages for 1 + g / LATER_HARVEST
    requests. The crawl may also stop after the link itself, so its priority is the larger of that rate and p.
    """
    inputs = model.inputs(signals.table(model.signals))
    estimated = model.wanted.shares(inputs) @ _parts_of(tuple(model.signals))
    estimated[:, -1] += model.wanted.base
    correction = LEARNED * signals.learner.correction(estimated)
    if SURPRISE:
        ratio = 1.0
        for level in LV:
            sums = signals._clusters[level]
            ratio = (sums["brought"] + PRIOR * ratio) / (sums["expected"] + PRIOR)
        correction = correction + SURPRISE * np.minimum(np.log(ratio), UP)
    odds = np.clip(estimated.sum(axis=1) + correction, -15, 15)
    opened = OPENS * np.exp(np.minimum(model.opens.predict(inputs), np.log(MOST_OPENED)))
    if SURPRISE and SHARED:
        opened = opened * np.minimum(ratio, 1)
    rate = (sigmoid(odds) + opened) / (1 + opened / LATER_HARVEST)
    opening = np.maximum(np.log(rate / (1 - rate + 1e-9)) - odds, 0)
    if EXPLORE:
        host, urls, section = signals._clusters[HOST], signals.urls, signals._clusters[TOP_FOLDER]["count"]
        is_front = np.maximum(urls.form["is_index"] * (urls.form["folders"] == 1) * (urls.form["page_number"] == 0), signals.is_overview)
        hub = np.log(opened) + INDEX * is_front - np.log1p(section * (urls.form["folders"] > 0)) - urls.field("hops")
        tried = host["count"] + _rank_within(urls.clusters[:, HOST], hub)
        floor = 3 * np.log((signals.learner.pages + 1) / (max(EXPLORE, 8 * signals.learner.seeds) * np.maximum(tried, 1)))
        opening = np.where((host["seeds"] > 0) & (tried < 8), np.maximum(opening, floor - odds), opening)
    return [*estimated.T, correction, opening]


def _rank_within(groups: Integers, scores: Floats) -> Floats:
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order))
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


@cache
def _parts_of(names: tuple[str, ...]) -> Floats:
    """Which part each signal belongs to, of shape (signals, parts)."""
    return floats(np.array([[name in SIGNALS[part] for part in ESTIMATED] for name in names], np.float32))
