"""Where, and how fully, pages have the topic's own words."""

import numpy as np

from thresher.models.arrays import Booleans, Floats, Integers, find, floats, sum_by, unit
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.prior import load_prior
from thresher.models.relevance.topic import Topic
from thresher.models.text.traits import Place

# Later items of a long list still count in the cosines.
_MOST_ITEMS = 12
# In a good crawl the topic's key word is on every page, and it must still count.
_LEAST_RARITY = 0.5


class WordMatch:
    """A batch of pages against a topic. Arrays have a row for each page, and a column for each of `terms`."""

    def __init__(self, topic: Topic, pages: Profiles) -> None:
        self._pages = pages
        languages, self._language = np.unique(pages.languages, return_inverse=True)
        self._queries = [topic.query(language) for language in languages.tolist()]
        keywords = [query.profile.keywords for query in self._queries]
        # No term is zero, so a topic with no words still has a column.
        self.terms: Integers = np.unique(np.concatenate([[0], *(own.terms for own in keywords)]))
        self._asked = np.array([own.weights_of(self.terms) for own in keywords])[self._language]
        columns, is_asked = find(self.terms, pages.vocabulary)
        at = np.flatnonzero(is_asked[pages.columns])
        self._found = np.zeros(self._asked.shape)
        self._found[pages.rows[at], columns[pages.columns[at]]] = pages.weights[at]

    def rarity(self) -> Floats:
        """How well each term tells these pages apart: -log of the share that have it, smoothed, above a floor."""
        shares = ((self._found > 0).sum(axis=0) + 1) / ((self._asked > 0).sum(axis=0) + 4)
        return floats(_LEAST_RARITY - np.log(shares))

    def features(self, rarity: Floats) -> tuple[Floats, Floats]:
        """What the first stage of the calibration knows of each page, and what the second is told besides."""
        pages, found, asked = self._pages, self._found, self._asked
        telling = unit(asked * rarity)
        # A tag page has its tag as its title.
        tags = np.where(pages.is_listing[:, None], self._shares(Place.TITLE_WORD), self._shares(Place.TAG_WORD))
        items = self._items()
        first = items[0] ** 2
        prior = self._prior_cosines(np.ones(len(rarity)))
        words = [
            prior,
            self._prior_cosines(rarity),
            _dot(found > 0, telling**2),
            np.max([self._item_match(unit(item * rarity) ** 2) for item in items], axis=0),
            _dot(self._shares(Place.URL_WORD) > 0, telling**2),
            _dot(tags, asked / asked.max(axis=1, keepdims=True).clip(min=1e-9)).clip(max=1),
            _dot(tags > 0, first) * _dot(tags, first > 0).clip(max=1),
        ]
        common = asked * np.exp(_LEAST_RARITY - rarity)
        besides = [prior, np.sqrt(_dot(found, telling)), np.sqrt(_dot(found, common))]
        return np.column_stack(words), np.column_stack(besides)

    def _item_match(self, shares: Floats) -> Floats:
        """An item asks for all of its words: their mean strength on the page, times the share that it has."""
        return _dot(np.sqrt(self._found), shares) * _dot(self._found > 0, shares)

    def _prior_cosines(self, factors: Floats) -> Floats:
        vectors = []
        for profile in (query.profile for query in self._queries):
            weights = profile.keywords.weights * factors[np.searchsorted(self.terms, profile.keywords.terms)]
            vectors.append(load_prior().embed_keywords(profile.keywords.words, weights, profile.language))
        return _dot(self._pages.vectors, np.array(vectors)[self._language])

    def _items(self) -> list[Floats]:
        """For each item of the topic, the weights of its terms, with unit length."""
        count = min(max(1, *(len(query.items) for query in self._queries)), _MOST_ITEMS)
        weights = np.zeros((count, len(self._queries), len(self.terms)))
        for language, query in enumerate(self._queries):
            keywords, items = query.profile.keywords, query.items[:count]
            weights[: len(items), language, np.searchsorted(self.terms, keywords.terms)] = items * keywords.weights
        return [item[self._language] for item in unit(weights)]

    def _shares(self, place: Place) -> Floats:
        traits = self._pages.traits[place]
        columns, is_asked = find(self.terms, traits.keys)
        cells = traits.rows[is_asked] * len(self.terms) + columns[is_asked]
        return sum_by(cells, traits.values[is_asked], self._found.size).reshape(self._found.shape).clip(max=1)


def _dot(one: Floats | Booleans, other: Floats | Booleans) -> Floats:
    products: Floats = np.einsum("ij,ij->i", one, other)
    return products
