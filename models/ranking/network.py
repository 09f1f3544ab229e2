"""A network with one hidden layer, as scikit-learn fits it, whose output splits into a share for each input."""

from dataclasses import dataclass

import numpy as np

from thresher.models.arrays import Floats, floats


@dataclass(frozen=True, slots=True)
class Network:
    """output = relu(x hidden + hidden_bias) out + out_bias, for inputs x that are zero for the average link."""

    hidden: Floats  # (inputs, units)
    hidden_bias: Floats
    out: Floats
    out_bias: Floats

    @property
    def base(self) -> float:
        """The output for the average link."""
        return float(np.maximum(self.hidden_bias, 0) @ self.out + self.out_bias)

    def shares(self, x: Floats) -> Floats:
        """What each input adds to `base`, in the shape of x. A row adds up to exactly its output less `base`.

        This is DeepLIFT's rescale rule (Shrikumar et al. 2017): each unit counts with the slope of the chord from its
        value for the average link to its value for this one.
        """
        change = x @ self.hidden
        rise = np.maximum(change + self.hidden_bias, 0) - np.maximum(self.hidden_bias, 0)
        slopes = np.divide(rise, change, out=np.zeros_like(rise), where=change != 0)
        return floats(x * ((slopes * self.out) @ self.hidden.T))
