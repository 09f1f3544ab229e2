"""Set a batch of pages against a topic, stage by stage."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, find, floats
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.calibration import Calibration, Stage
from thresher.models.relevance.extension import Extension
from thresher.models.relevance.topic import Topic
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.relevance.word_match import WordMatch

# A page that is as likely as not to be about an exclusion loses one unit of log-odds, and more from there.
_EXCLUSION_SLOPE, _EXCLUSION_MARGIN = 2.0, 0.5


@dataclass(frozen=True, slots=True)
class Rarity:
    """How well each of the topic's terms tells a crawl's pages apart."""

    terms: Integers  # Sorted.
    values: Floats

    @classmethod
    def of(cls, match: WordMatch) -> Self:
        """Count in a sample."""
        return cls(match.terms, match.rarity())

    def of_terms(self, terms: Integers) -> Floats:
        """A stem of a language that the sample lacked counts as an average one."""
        places, is_known = find(self.terms, terms)
        return np.where(is_known, self.values[places], self.values.mean())


# Before any sample, each term counts as if a third of the pages had it.
UNKNOWN = Rarity(np.zeros(1, np.int64), np.full(1, 1.5))


class Comparison:
    """The features and the log-odds of each stage. Without a `rarity`, the pages are the sample that gives it."""

    def __init__(
        self,
        topic: Topic,
        pages: Profiles,
        calibration: Calibration,
        *,
        vectors: TopicalVectors | None = None,
        rarity: Rarity | None = None,
    ) -> None:
        self._topic, self._pages, self._calibration = topic, pages, calibration
        match = WordMatch(topic, pages)
        self.rarity = rarity or Rarity.of(match)
        self.words, self._besides = match.features(self.rarity.of_terms(match.terms))
        self.anchored = calibration.odds(Stage.WORDS, self.words)
        self.topical: Floats = np.zeros((len(pages), 0), np.float32)
        self._topical_cosine = np.zeros(len(pages))
        if vectors:
            languages, own = np.unique(pages.languages, return_inverse=True)
            embedded = vectors.transform([*pages.profiles, *map(topic.profile, languages.tolist())])
            self.topical = embedded[: len(pages)]
            self._topical_cosine = np.einsum("ij,ij->i", self.topical, embedded[len(pages) + own])

    def penalty(self) -> Floats:
        """The log-odds that each page loses for being about an exclusion."""
        matches = (WordMatch(excluded, self._pages) for excluded in self._topic.excluded())
        words = (match.features(np.ones(len(match.terms)))[0] for match in matches)
        odds = [self._calibration.odds(Stage.WORDS, features) + _EXCLUSION_MARGIN for features in words]
        return floats(_EXCLUSION_SLOPE * np.maximum.reduce([np.zeros(len(self._pages)), *odds]))

    def features(self, extension: Extension) -> tuple[Floats, Floats]:
        """Those of the extended stage, and those that the topical stage adds to its log-odds."""
        extended, topical = extension.features(self._pages, self.topical, self.anchored)
        return np.hstack([self._besides, extended]), np.column_stack([self._topical_cosine, topical])

    def odds(self, extension: Extension | None) -> Floats:
        """The log-odds of being on topic, from the last stage for which there is something to go on."""
        if extension is None:
            return self.anchored
        extended, topical = self.features(extension)
        odds = self._calibration.odds(Stage.EXTENDED, extended)
        if self.topical.size:
            odds = self._calibration.odds(Stage.TOPICAL, np.column_stack([odds, topical]))
        # Until the crawl has found a few pages, the user's own words are the better judge.
        return floats(self.anchored + extension.say(self._pages) * (odds - self.anchored))
