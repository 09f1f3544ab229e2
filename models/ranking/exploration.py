"""Give each seed's host a few requests, before hundreds go to the first one that seemed good."""

import numpy as np

from thresher.models.arrays import Floats, Integers, floats
from thresher.models.links.clusters import HOST, TOP_FOLDER
from thresher.models.ranking.signals import Signals

# A host is due one request for so many of the crawl's. With many seeds, they take one request in eight between them.
_REQUESTS_PER_TURN, _REQUESTS_PER_SEED = 60, 8
# This many requests show what a host holds.
_MOST_TURNS = 8
# A host at half of its wait has odds of one to eight, and at twice its wait it goes before nearly any link.
_URGENCY = 3
# In the choice of a host's link, an overview or a section's front page counts as opening up e^1.5 times as much.
_FRONT_PAGE = 1.5


def exploration_odds(signals: Signals, opened: Floats) -> Floats:
    """The lowest log-odds that each link may have. On a host, those that open up most in a new section go first."""
    urls, host, section = signals.urls, signals.groups.clusters[HOST], signals.groups.clusters[TOP_FOLDER]
    form = urls.form
    is_front = np.maximum(
        form["is_index"] * (form["folders"] == 1) * (1 - form["is_further_page"]), signals.is_overview
    )
    appeal = np.log(opened) + _FRONT_PAGE * is_front - np.log1p(section["count"] * (form["folders"] > 0))
    turn = host["count"] + _rank_within(urls.clusters[:, HOST], appeal - urls.field("hops"))
    wait = max(_REQUESTS_PER_TURN, _REQUESTS_PER_SEED * signals.learner.seeds) * np.maximum(turn, 1)
    odds = _URGENCY * np.log((signals.learner.pages + 1) / wait)
    return floats(np.where((host["seeds"] > 0) & (turn < _MOST_TURNS), odds, -np.inf))


def _rank_within(groups: Integers, scores: Floats) -> Floats:
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order))
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
