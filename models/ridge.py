"""Ridge regression that learns batch by batch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats


@dataclass(frozen=True, slots=True)
class Ridge:
    """Keeps only the second moments of [x, y, 1], so an update costs the same however much came before.

    scikit-learn's Ridge has no `partial_fit`, and importing it would add a second to every crawl's start.
    """

    moments: Floats  # (features + 2, features + 2)

    @classmethod
    def empty(cls, features: int) -> Self:
        """A model that predicts zero."""
        return cls(np.zeros((features + 2, features + 2), np.float32))

    def partial_fit(self, x: Floats, y: Floats, *, weights: Floats | None = None, keep: float = 1.0) -> Self:
        """The model after seeing x of shape (n, features) and y of shape (n,). `keep` fades the past."""
        rows = np.column_stack([x, y, np.ones(len(y))]).astype(np.float32)
        weighted = rows if weights is None else rows * weights[:, None].astype(np.float32)
        return type(self)(np.float32(keep) * self.moments + weighted.T @ rows)

    def solve(self, *, penalty: float) -> Floats:
        """The coefficients that minimise |y - xb - c|^2 + penalty |b|^2, followed by the intercept c."""
        count = max(float(self.moments[-1, -1]), 1e-9)
        means = self.moments[-1, :-1].astype(np.float64) / count
        centred = self.moments[:-1, :-1] - count * np.outer(means, means)
        slopes = np.linalg.solve(centred[:-1, :-1] + penalty * np.eye(len(means) - 1), centred[:-1, -1])
        return np.append(slopes, means[-1] - means[:-1] @ slopes).astype(np.float32)


def predict(x: Floats, coefficients: Floats) -> Floats:
    """Apply what `Ridge.solve` returned."""
    predicted: Floats = x @ coefficients[:-1] + coefficients[-1]
    return predicted
