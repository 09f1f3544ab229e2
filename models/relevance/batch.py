"""Many profiles, laid out for whole-array arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thresher.models.arrays import Floats, Integers, sum_by, unit
from thresher.models.relevance.profile import Profile
from thresher.models.text.traits import TRAIT, Place


@dataclass(frozen=True, slots=True)
class Entries:
    """The cells of a sparse matrix with a row for each page, and a column for each key."""

    rows: Integers
    keys: Integers
    values: Floats


class Profiles:
    """A batch of at least one profile."""

    def __init__(self, ids: Sequence[int], profiles: Sequence[Profile]) -> None:
        self.ids = np.array(ids, np.int64)
        self.profiles = profiles
        self.languages = np.array([profile.language for profile in profiles])
        self.is_listing = np.array([profile.is_listing for profile in profiles])
        self.rows = np.repeat(np.arange(len(profiles)), [len(profile.keywords.terms) for profile in profiles])
        self.weights = np.concatenate([profile.keywords.weights for profile in profiles]).astype(np.float32)
        terms = np.concatenate([profile.keywords.terms for profile in profiles])
        self.vocabulary, self.columns = np.unique(terms, return_inverse=True)
        self.vectors = unit(np.array([profile.vector for profile in profiles], np.float32))

    def __len__(self) -> int:
        return len(self.profiles)

    @cached_property
    def main_language(self) -> str:
        """The language of most pages."""
        names, counts = np.unique(self.languages, return_counts=True)
        return str(names[counts.argmax()])

    @cached_property
    def traits(self) -> dict[Place, Entries]:
        """The pages' traits from each place. The values are their shares."""
        traits = np.frombuffer(b"".join([profile.traits.tobytes() for profile in self.profiles]), TRAIT)
        rows = np.repeat(np.arange(len(self)), [len(profile.traits) for profile in self.profiles])
        places = {place: np.flatnonzero(traits["place"] == place) for place in Place}
        return {place: Entries(rows[at], traits["key"][at], traits["share"][at] / 255) for place, at in places.items()}

    def dot(self, term_weights: Floats) -> Floats:
        """Each page's keywords times a vector over `vocabulary`."""
        return sum_by(self.rows, self.weights * term_weights[self.columns], len(self))

    def term_sum(self, page_weights: Floats) -> Floats:
        """The weighted sum of the pages' keywords, as a vector over `vocabulary`."""
        return sum_by(self.columns, self.weights * page_weights[self.rows], len(self.vocabulary))
