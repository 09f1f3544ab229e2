"""The topic in the user's own words: the anchor that everything learned is held to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from thresher.models.arrays import Booleans, Floats, sigmoid
from thresher.models.phrases.candidates import extract_candidates
from thresher.models.phrases.matching import page_words
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.subject import subject_items
from thresher.models.text.keywords import weigh_terms
from thresher.models.text.lexicon import lexicon

# For the classic strategies: the TF-IDF cosine that gives the best F1 as a threshold is about 0.22 squared.
_CLASSIC_THRESHOLD, _CLASSIC_SLOPE = 0.22, 14.0
# People name their subject first, and a name says more than a noun. Each counts as this many occurrences.
_FIRST_COUNT, _NAME_COUNT = 2.0, 2.0
# As many words as a person would type.
_WORDS_FROM_EXAMPLES = 10


@dataclass(frozen=True, slots=True)
class Query:
    """A topic as it is read in one language."""

    profile: Profile
    items: Booleans  # (items, keywords): the keywords that each item of the topic has.


@dataclass(frozen=True, slots=True)
class Topic:
    """Words or a sentence, and what they do not mean."""

    text: str
    exclusions: tuple[str, ...] = ()
    without: str = ""  # Words that do not count.

    def profile(self, language: str) -> Profile:
        """The topic as if it were a page in this language."""
        return self.query(language).profile

    def query(self, language: str) -> Query:
        """The same, with its items."""
        return _query(self.text, language, self.without)

    def excluded(self) -> list["Topic"]:
        """Each exclusion as a topic. Excluding "python snakes" from "python" must not exclude python."""
        return [Topic(text, without=self.text) for text in self.exclusions]

    def cosines(self, pages: Profiles) -> tuple[Floats, Floats]:
        """The root of each page's TF-IDF cosine with the topic, and its cosine under the prior."""
        lexical, prior = np.zeros(len(pages)), np.zeros(len(pages))
        for language in set(pages.languages.tolist()):
            query, rows = self.profile(language), pages.languages == language
            lexical[rows] = pages.dot(query.keywords.weights_of(pages.vocabulary))[rows]
            prior[rows] = pages.vectors[rows] @ query.vector
        return np.sqrt(lexical), prior


def classic_relevance(lexical: Floats) -> Floats:
    """The root of a TF-IDF cosine on the scale of a relevance. The order is kept."""
    return sigmoid(_CLASSIC_SLOPE * (lexical - _CLASSIC_THRESHOLD))


def words_of_examples(examples: Iterable[Profile]) -> str:
    """A topic for a user who gave only example pages."""
    weights: Counter[str] = Counter()
    for example in examples:
        for word, weight in zip(example.keywords.words, example.keywords.weights.tolist(), strict=False):
            weights[word] += weight
    return " ".join(word for word, _ in weights.most_common(_WORDS_FROM_EXAMPLES))


@lru_cache(maxsize=1_024)
def _query(text: str, language: str, without: str) -> Query:
    known, items = lexicon(language), subject_items(text)
    tokens, owners = known.read_all(items)
    is_name = tokens["capital"].copy()
    is_name[:1] &= (tokens["name"][:1] > 0) | (len(text.split()) <= len(items) + 2)  # A sentence opens with one anyway.
    counts = np.where(owners == 0, _FIRST_COUNT, 1) * np.where(is_name, _NAME_COUNT, 1)
    counts[np.isin(tokens["term"], known.read(without)["term"])] = 0
    keywords = weigh_terms(tokens, counts, known)
    has_term = np.array([np.isin(keywords.terms, tokens["term"][owners == item]) for item in range(len(items))])
    phrases = extract_candidates(tokens, page_words(tokens), known).keys
    return Query(Profile.of(keywords, phrases, language), has_term[has_term.any(axis=1)])
