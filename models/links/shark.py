"""Shark-Search: a link's potential from its ancestors, its anchor and the text around it."""

import numpy as np

from thresher.models.arrays import Floats
from thresher.models.relevance.threshold import RELEVANT

# The decay (delta), anchor share (beta), inherited share (gamma) and depth (D) that suit the classic strategy best.
DECAY, ANCHOR_SHARE, INHERITED_SHARE, DEPTH = 0.5, 0.8, 0.6, 7.0


def inherited(relevance: Floats, own_inherited: Floats) -> Floats:
    """What pages pass on to their links."""
    return DECAY * np.where(relevance >= RELEVANT, relevance, own_inherited)


def depth_left(relevance: Floats, own_depth: Floats) -> Floats:
    """How many more steps the paths through these pages may take."""
    return np.where(relevance >= RELEVANT, DEPTH, own_depth - 1)


def potential(inherited_score: Floats, anchor: Floats, around: Floats) -> Floats:
    """The score of links, given sim() of each anchor and of the text around it."""
    context = np.where(anchor >= RELEVANT, 1.0, around)
    neighbourhood = ANCHOR_SHARE * anchor + (1 - ANCHOR_SHARE) * context
    return INHERITED_SHARE * inherited_score + (1 - INHERITED_SHARE) * neighbourhood
