"""The fitted models that turn a page's comparison with the topic into log-odds. `fitting.relevance` makes them."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from importlib import resources

import numpy as np

from thresher.models.arrays import Floats, unpack_arrays

FILE = "calibration.npz"


class Stage(StrEnum):
    """Each stage knows more than the one before."""

    WORDS = "words"  # The user's words alone.
    EXTENDED = "extended"  # And what a sample of the crawl shows.
    TOPICAL = "topical"  # And the vectors that were trained on the crawl.


class Calibration:
    """For each stage, a logistic regression, or a network with one hidden layer of rectified units."""

    def __init__(self, arrays: Mapping[str, Floats]) -> None:
        self._arrays = arrays

    def odds(self, stage: Stage, features: Floats) -> Floats:
        """The log-odds of being on topic, for features of shape (pages, features)."""
        arrays = self._arrays
        if f"{stage}.hidden" in arrays:
            features = np.maximum(features @ arrays[f"{stage}.hidden"] + arrays[f"{stage}.hidden.bias"], 0)
        odds: Floats = features @ arrays[f"{stage}.output"] + arrays[f"{stage}.output.bias"]
        return odds


@cache
def load_calibration() -> Calibration:
    """The calibration that ships with the package."""
    return Calibration(unpack_arrays(resources.files(__package__).joinpath(FILE).read_bytes()))
