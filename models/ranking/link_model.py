"""The fitted estimates of what a link is worth: what it brings now, and what it opens up."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, floats, pack_arrays, unpack_arrays
from thresher.models.ranking.network import Network
from thresher.models.ridge import predict

FILE = "link_model.npz"
# An input this many standard deviations from the mean counts as no further, so an unusual site cannot swamp the rest.
_FURTHEST = 5.0
# A link that opens up this many wanted pages is as good as any.
MOST_OPENED = 25.0


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkModel:
    """`python -m fitting.ranking` makes it."""

    signals: Sequence[str]
    mean: Floats
    scale: Floats
    wanted: Network  # The log-odds that the link is a wanted document.
    opens: Floats  # A Poisson regression: its coefficients, and then its intercept.

    def inputs(self, values: Floats) -> Floats:
        """Signals of shape (urls, signals), standardised for the networks."""
        return floats(np.clip((values - self.mean) / self.scale, -_FURTHEST, _FURTHEST).astype(np.float32))

    def opened(self, inputs: Floats) -> Floats:
        """How many wanted documents each link would lead to, that nothing yet points out."""
        return floats(np.exp(np.minimum(predict(inputs, self.opens), np.log(MOST_OPENED))))

    def pack(self) -> bytes:
        """The model as an .npz file."""
        fields = asdict(self)
        return pack_arrays(fields.pop("wanted") | fields)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        arrays = unpack_arrays(packed)
        wanted = Network(*map(arrays.pop, Network.__slots__))
        return cls(signals=arrays.pop("signals").tolist(), wanted=wanted, **arrays)


@cache
def load_link_model() -> LinkModel:
    """The model that ships."""
    return LinkModel.unpack(Path(__file__).with_name(FILE).read_bytes())
