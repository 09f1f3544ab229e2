"""Extend the topic with the pages that best match the user's words, and compare pages with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thresher.models.arrays import Floats, Integers, floats, look_up, sigmoid, sum_by
from thresher.models.relevance.batch import Profiles
from thresher.models.ridge import Ridge, predict
from thresher.models.text.traits import Place

# The extension is the mean of this many best pages.
_MEMBERS = 40
# A listing has the words of many subjects, so it counts for this much of a page.
_LISTING_WEIGHT = 0.1
# Confidence is one half with this much evidence, in certain pages.
_HALF_CONFIDENCE = 2.0
# A page has a unit vector, so it has about a third of the say in the estimate for itself.
_SIMILAR_PENALTY = 2.0
# Terms past these add nothing to a cosine, and would only make the stored scorer large.
_TERMS_KEPT = 5_000
# The columns of `_likeness` that are also given as a share of the members' own.
_TO_MEMBERS = [1, 2, 4]


def heaviest(pages: Profiles, lexical: Floats) -> tuple[Integers, Floats]:
    """The sorted terms and the values of a vector over the pages' vocabulary, without its smallest entries."""
    kept = np.flatnonzero(lexical)
    if len(kept) > _TERMS_KEPT:
        kept = np.sort(kept[np.argpartition(-np.abs(lexical[kept]), _TERMS_KEPT)[:_TERMS_KEPT]])
    return pages.vocabulary[kept], lexical[kept].astype(np.float32)


def confidence_in(evidence: float) -> float:
    """From 0 to 1, as a crawl finds more pages that are certainly on topic."""
    return evidence / (evidence + _HALF_CONFIDENCE)


@dataclass(frozen=True, slots=True)
class Centroid:
    """A weighted sum of pages in each of the three spaces."""

    ids: Integers  # Sorted.
    weights: Floats
    terms: Integers  # Sorted.
    lexical: Floats
    prior: Floats
    topical: Floats

    @classmethod
    def of(cls, pages: Profiles, topical: Floats, weights: Floats) -> Self:
        """Sum the pages."""
        weights = weights.astype(np.float32)
        order = np.argsort(pages.ids)
        order = order[weights[order] > 0]
        lexical = heaviest(pages, pages.term_sum(weights))
        return cls(pages.ids[order], weights[order], *lexical, weights @ pages.vectors, weights @ topical)

    def cosines(self, pages: Profiles, topical: Floats) -> Floats:
        """Each page's cosines with the sum of the other pages, with shape (pages, 3)."""
        own = look_up(self.ids, self.weights, pages.ids)[:, None]
        lexical = pages.dot(look_up(self.terms, self.lexical, pages.vocabulary))
        dots = np.column_stack([lexical, pages.vectors @ self.prior, topical @ self.topical])
        squares = np.array([space @ space for space in (self.lexical, self.prior, self.topical)])
        # The length has a floor, so that a sum of pages that hardly count is like nothing.
        cosines: Floats = (dots - own) / np.sqrt((squares - 2 * own * dots + own**2).clip(min=0) + 0.01)
        return cosines.clip(-1, 1)


@dataclass(frozen=True, slots=True)
class Groups:
    """How well the pages under each tag, and in each folder, match the user's words."""

    keys: Integers  # Sorted.
    sums: Floats
    counts: Floats
    ids: Integers  # The pages that were counted, sorted,
    chances: Floats  # and what each added.

    @classmethod
    def of(cls, pages: Profiles, chances: Floats) -> Self:
        """Count the documents."""
        groups = pages.traits[Place.TAG], pages.traits[Place.FOLDER]
        rows, keys = np.concatenate([one.rows for one in groups]), np.concatenate([one.keys for one in groups])
        keys, columns = np.unique(keys, return_inverse=True)
        counts = ~pages.is_listing
        order = np.flatnonzero(counts)[np.argsort(pages.ids[counts])]
        sums, sizes = (sum_by(columns, values[rows], len(keys)) for values in (chances * counts, counts))
        return cls(keys, sums, sizes, pages.ids[order], chances[order])

    def means(self, pages: Profiles) -> Floats:
        """The smoothed mean over the other pages in each page's best tag, in all its tags, and in its folder."""
        overall = self.chances.sum() / (len(self.chances) + 1)
        own, is_counted = look_up(self.ids, self.chances, pages.ids), np.isin(pages.ids, self.ids)
        columns = []
        for place in (Place.TAG, Place.FOLDER):
            rows, keys = pages.traits[place].rows, pages.traits[place].keys
            sums = (look_up(self.keys, self.sums, keys) - own[rows]).clip(min=0)
            counts = (look_up(self.keys, self.counts, keys) - is_counted[rows]).clip(min=0)
            gains = (sums + overall) / (counts + 1) - overall
            columns.append(sum_by(rows, gains, len(pages)) / np.bincount(rows, minlength=len(pages)).clip(min=1))
            if place is Place.TAG:
                columns.append(np.zeros(len(pages)))
                np.maximum.at(columns[-1], rows, gains)
        return np.column_stack([*columns, np.full(len(pages), overall)])


@dataclass(frozen=True, slots=True)
class Extension:
    """What a sample of the crawl shows about the topic."""

    members: Centroid
    background: Centroid  # The pages that are clearly off topic.
    groups: Groups
    similar: Floats  # A ridge regression from a page's vector to its chance by the user's words.
    levels: Floats  # The members' own mean of each of `_likeness`.

    @classmethod
    def of(cls, pages: Profiles, topical: Floats, odds: Floats) -> Self:
        """Choose the members by their log-odds from the user's words. Nothing else admits one, so it cannot drift."""
        chances, counts = sigmoid(odds), np.where(pages.is_listing, _LISTING_WEIGHT, 1)
        weights = chances**2 * counts
        weights[np.argsort(-weights, kind="stable")[_MEMBERS:]] = 0
        members = Centroid.of(pages, topical, weights)
        background = Centroid.of(pages, topical, (1 - chances) ** 6 * counts)
        ridge = Ridge.empty(pages.vectors.shape[1]).partial_fit(pages.vectors, chances, weights=counts)
        similar = ridge.solve(penalty=_SIMILAR_PENALTY)
        levels = weights @ _likeness(members, background, similar, pages, topical, odds) / (weights.sum() + 1e-9)
        return cls(members, background, Groups.of(pages, chances), similar, levels)

    @property
    def confidence(self) -> float:
        """From 0 to 1: whether any page is on topic in the user's own words."""
        return confidence_in(float(self.members.weights.sum()))

    def evidence(self, pages: Profiles) -> Floats:
        """For each page, the weight of the other members, in certain pages."""
        members = self.members
        return floats(members.weights.sum() - look_up(members.ids, members.weights, pages.ids)).clip(min=0)

    def say(self, pages: Profiles) -> Floats:
        """The weight of the comparison with the members, against that of the user's words alone."""
        squares = self.evidence(pages) ** 2
        return floats(squares / (squares + _HALF_CONFIDENCE**2))

    def features(self, pages: Profiles, topical: Floats, odds: Floats) -> tuple[Floats, Floats]:
        """What the calibration knows of each page beside the sample: without the topical vectors, and from them."""
        likeness = _likeness(self.members, self.background, self.similar, pages, topical, odds)
        levels = np.broadcast_to(self.levels, likeness.shape)
        ratios = (likeness / levels.clip(min=0.05)).clip(0, 2)[:, _TO_MEMBERS] / 2
        evidence = np.column_stack([self.evidence(pages), np.full(len(pages), self.background.weights.sum() / 10)])
        confidence = evidence / (evidence + _HALF_CONFIDENCE)
        general = np.hstack([likeness[:, :-2], levels[:, :-2], ratios, self.groups.means(pages), confidence])
        return general, (likeness - levels)[:, -2:]


def _likeness(
    members: Centroid, background: Centroid, similar: Floats, pages: Profiles, topical: Floats, odds: Floats
) -> Floats:
    """The odds, those of similar pages, and the cosines with the members and the background, space by space."""
    cosines = np.stack([members.cosines(pages, topical), background.cosines(pages, topical)], axis=2)
    return np.column_stack([odds.clip(-8, 8) / 4, predict(pages.vectors, similar), cosines.reshape(len(pages), -1)])
