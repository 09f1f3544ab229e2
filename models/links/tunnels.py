"""Tunnels: paths through irrelevant pages, and when to abandon them."""

import numpy as np

from thresher.models.arrays import Booleans, Floats
from thresher.models.relevance.threshold import RELEVANT

# About five irrelevant pages in a row. On the test webs, next to nothing is found further in.
LONGEST_TUNNEL = 4.0
# Below a hub a path may run twice as far.
_HUB_STEP = 0.5
# A link this promising in its own right is followed wherever it was found.
_PROMISING = 0.3
# Until a crawl has found this many relevant pages, all its paths are tunnels, and it has no better ones.
_FOUND_BEFORE_PRUNING = 3


def distance_below(relevance: Floats, own_distance: Floats, is_hub: Booleans) -> Floats:
    """The distance of the links of these pages: zero below a relevant one, and more the less relevant it is."""
    return np.where(relevance >= RELEVANT, 0.0, own_distance + (1 - relevance) * np.where(is_hub, _HUB_STEP, 1.0))


def too_far(distance: Floats, priority: Floats, *, relevant_pages: float) -> Booleans:
    """Which links to prune."""
    return (distance > LONGEST_TUNNEL) & (priority < _PROMISING) & (relevant_pages >= _FOUND_BEFORE_PRUNING)
