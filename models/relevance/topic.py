"""The topic in the user's own words: the anchor that everything learned is held to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from thresher.models.arrays import Floats, floats, sigmoid
from thresher.models.phrases.candidates import extract_candidates
from thresher.models.phrases.matching import page_words
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.profile import Profile
from thresher.models.text.keywords import weigh_terms
from thresher.models.text.lexicon import lexicon

# Log-odds of being on topic from the two cosines alone, rounded from a logistic fit over the tuning tasks.
_PER_LEXICAL, _PER_PRIOR, _BASE = 9.0, 11.0, -4.1
# For the classic strategies: the TF-IDF cosine that gives the best F1 as a threshold is about 0.22 squared.
_CLASSIC_THRESHOLD, _CLASSIC_SLOPE = 0.22, 14.0
# A page that is as likely as not to be about an exclusion loses one unit of log-odds, and more from there.
_EXCLUSION_SLOPE, _EXCLUSION_MARGIN = 2.0, 0.5
# As many words as a person would type.
_WORDS_FROM_EXAMPLES = 10


@dataclass(frozen=True, slots=True)
class Topic:
    """Words or a sentence, and what they do not mean."""

    text: str
    exclusions: tuple[str, ...] = ()

    def profile(self, language: str) -> Profile:
        """The topic as if it were a page in this language."""
        return _profile(self.text, language, "")

    def cosines(self, pages: Profiles) -> tuple[Floats, Floats]:
        """The root of each page's TF-IDF cosine with the topic, and its cosine under the prior."""
        return _cosines(self.text, pages, "")

    def penalty(self, pages: Profiles) -> Floats:
        """The log-odds that each page loses for being about an exclusion."""
        odds = [anchored_odds(*_cosines(text, pages, self.text)) + _EXCLUSION_MARGIN for text in self.exclusions]
        return floats(_EXCLUSION_SLOPE * np.maximum.reduce([np.zeros(len(pages)), *odds]))


def anchored_odds(lexical: Floats, prior: Floats) -> Floats:
    """The log-odds of being on topic, with nothing learned from the crawl."""
    return _PER_LEXICAL * lexical + _PER_PRIOR * prior + _BASE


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
def _profile(text: str, language: str, without: str) -> Profile:
    known = lexicon(language)
    if without:  # Excluding "python snakes" from "python" must not exclude python.
        tokens = known.read(text)
        own = tokens["entry"][~np.isin(tokens["term"], known.read(without)["term"])]
        text = " ".join(known.words[entry] for entry in own)
    tokens = known.read(text)
    return Profile.of(
        weigh_terms(tokens, np.ones(len(tokens)), known),
        extract_candidates(tokens, page_words(tokens), known).keys,
        language,
    )


def _cosines(text: str, pages: Profiles, without: str) -> tuple[Floats, Floats]:
    lexical, prior = np.zeros(len(pages)), np.zeros(len(pages))
    for language in set(pages.languages.tolist()):
        query, rows = _profile(text, language, without), pages.languages == language
        lexical[rows] = pages.dot(query.keywords.weights_of(pages.vocabulary))[rows]
        prior[rows] = pages.vectors[rows] @ query.vector
    return np.sqrt(lexical), prior
