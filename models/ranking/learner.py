"""What a crawl has learned from the links that it followed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, pack_arrays, unpack_arrays
from thresher.models.ranking.parts import ESTIMATED
from thresher.models.relevance.prior import DIMENSIONS
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.ridge import Ridge, predict

# The closeness that the crawl has reached is the mean of this many best pages.
_CLOSEST_PAGES = 5
# Lessons fade over about this many pages, since the crawl moves on to other sites.
_MEMORY = 5_000
_WORDING_PENALTY = 1.0
# High: the fitted model is good, and a few dozen noisy pages should barely move them.
_RESIDUAL_PENALTY = 100.0


@dataclass(frozen=True, slots=True)
class Learner:
    """Two online regressions, and how the harvest is going."""

    wording: Ridge  # From a link's anchor and URL to the relevance of its page.
    residual: Ridge  # From the parts of a link's score to how far off the score was.
    closest: Floats  # The closeness of the crawl's closest pages.
    pages: float = 0.0
    total_relevance: float = 0.0
    relevant_pages: float = 0.0
    seeds: float = 0.0  # Those that were fetched.

    @classmethod
    def untrained(cls) -> Self:
        """The learner of a crawl that has fetched nothing."""
        return cls(Ridge.empty(DIMENSIONS), Ridge.empty(len(ESTIMATED)), np.zeros(0))

    @property
    def mean_relevance(self) -> float:
        """The yield of the whole crawl."""
        return self.total_relevance / max(self.pages, 1)

    @property
    def best_closeness(self) -> float:
        """How close to the topic the crawl has come."""
        return float(self.closest.sum()) / _CLOSEST_PAGES

    def count(self, relevance: Floats, closeness: Floats, *, seeds: int) -> Self:
        """The learner after these pages were fetched."""
        return replace(
            self,
            closest=np.sort(np.append(self.closest, closeness))[-_CLOSEST_PAGES:],
            seeds=self.seeds + seeds,
            pages=self.pages + len(relevance),
            total_relevance=self.total_relevance + float(relevance.sum()),
            relevant_pages=self.relevant_pages + float((relevance >= RELEVANT).sum()),
        )

    def learn_wording(self, vectors: Floats, relevance: Floats) -> Self:
        """Learn which words in links lead to relevant pages."""
        return replace(self, wording=self.wording.partial_fit(vectors, relevance, keep=_keep(len(relevance))))

    def learn_residual(self, shares: Floats, residual: Floats) -> Self:
        """Learn which signals this crawl should trust more, and which less."""
        return replace(self, residual=self.residual.partial_fit(shares, residual, keep=_keep(len(residual))))

    def judge_wording(self, vectors: Floats) -> Floats:
        """How much better or worse than average links with these words have done."""
        return predict(vectors, self.wording.solve(penalty=_WORDING_PENALTY)) - self.mean_relevance

    def correction(self, shares: Floats) -> Floats:
        """The residual to expect for links with these shares."""
        return predict(shares, self.residual.solve(penalty=_RESIDUAL_PENALTY))

    def pack(self) -> bytes:
        """The learner as an .npz file."""
        totals = np.array([self.pages, self.total_relevance, self.relevant_pages, self.seeds])
        return pack_arrays(
            {
                "wording": self.wording.moments,
                "residual": self.residual.moments,
                "closest": self.closest,
                "totals": totals,
            }
        )

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The reverse of `pack`."""
        arrays = unpack_arrays(packed)
        return cls(Ridge(arrays["wording"]), Ridge(arrays["residual"]), arrays["closest"], *arrays["totals"].tolist())


def _keep(pages: int) -> float:
    return float(np.exp(-pages / _MEMORY))
