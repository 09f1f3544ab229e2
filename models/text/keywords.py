"""TF-IDF keywords in which a term's weight depends on where it stands."""

from dataclasses import dataclass

import numpy as np

from thresher.models.arrays import Floats, Integers, look_up, runs_of_equals, unit
from thresher.models.parsing.document import Document
from thresher.models.text.lexicon import Lexicon, Tokens

# What one occurrence counts for in the title, headings, meta tags and emphasis; in the body it is 1.
_PLACE_WEIGHTS = np.array([8.0, 2.0, 2.0, 0.5])
_TAG_WEIGHT = 8.0
# A page says what it is about at its start, so the first words count up to this much more.
_OPENING_BONUS = 5.0
_OPENING_WORDS = 100
# Ranking barely improves with more, and each costs six bytes a page.
KEYWORDS_KEPT = 160


@dataclass(frozen=True, slots=True)
class Keywords:
    """A text's heaviest terms, heaviest first. The weights have unit length."""

    terms: Integers
    weights: Floats
    words: list[str]  # One written form of each term; stored pages keep only the first few.

    def weights_of(self, terms: Integers) -> Floats:
        """The weight of each of `terms`, or zero where it is no keyword."""
        order = np.argsort(self.terms)
        return look_up(self.terms[order], self.weights[order], terms)


def page_keywords(document: Document, body: Tokens, lexicon: Lexicon) -> Keywords:
    """Weigh the terms of a page: sqrt(occurrences, weighted by place) x IDF."""
    marked, places = lexicon.read_all([document.title, document.headings, document.summary, document.emphasis])
    in_body = 1 + _OPENING_BONUS * _OPENING_WORDS / (_OPENING_WORDS + np.arange(len(body)))
    tags = lexicon.read_labels(document.tags)[0]
    tokens = np.frombuffer(marked.tobytes() + tags.tobytes() + body.tobytes(), body.dtype)
    counts = np.concatenate([_PLACE_WEIGHTS[places], np.full(len(tags), _TAG_WEIGHT), in_body])
    # "Go to the menu" has its capital from its place.
    counts[1:-1][(tokens["word"][:-2] == 0) & tokens["stop"][1:-1] & tokens["stop"][2:]] = 0
    return weigh_terms(tokens, counts, lexicon)


def weigh_terms(tokens: Tokens, counts: Floats, lexicon: Lexicon) -> Keywords:
    """The keywords among tokens, each of which stands for some number of occurrences."""
    meaningful = np.flatnonzero(tokens["idf"] * counts)
    terms = tokens["term"][meaningful]
    order, starts, first = runs_of_equals(terms)
    terms, first = terms[first], meaningful[first]
    weights = np.add.reduceat(counts[meaningful[order]], starts) ** 0.5 * tokens["idf"][first]
    best = np.argsort(-weights, kind="stable")[:KEYWORDS_KEPT]
    words = list(map(lexicon.words.__getitem__, tokens["entry"][first[best]].tolist()))
    return Keywords(terms[best], unit(weights[best].astype(np.float32)), words)
