"""What general language says about a word: how rare it is, and whether it is a stop word."""

import math
from collections import defaultdict
from functools import cache
from itertools import islice

import wordfreq

from thresher.models.text.stop_words import LISTED_STOP_WORDS
from thresher.models.text.tokens import stemmer

# The length in words of a typical page, which turns a word's frequency into a document frequency.
_PAGE_WORDS = 500
# wordfreq's small lists end here, so every rarer word counts as this rare.
RAREST = 1e-6
# In the languages without a list of stop words, words this frequent are nearly all function words.
_STOP_FREQUENCY = 7e-4


class GeneralLanguage:
    """Word statistics of one language, which keep IDF honest when the topic's words fill the crawl."""

    def __init__(self, language: str) -> None:
        known = language in wordfreq.available_languages("small")
        frequencies = wordfreq.get_frequency_dict(language, "small") if known else {}
        self.stem = stemmer(language)
        self._by_word = frequencies
        self._by_term: dict[str, float] = defaultdict(float)
        for word, frequency in frequencies.items():
            self._by_term[self.stem(word)] += frequency
        frequent = {word for word, frequency in frequencies.items() if frequency > _STOP_FREQUENCY}
        self.stop_words = LISTED_STOP_WORDS if language in {"en", "zh"} else frequent | {"the", "of", "and", "'s"}

    def common_words(self) -> tuple[list[str], list[float]]:
        """The few thousand most frequent content words, and their frequencies."""
        words = [word for word in islice(self._by_word, 4_000) if word.isalpha() and word not in self.stop_words]
        return words, [self._by_word[word] for word in words]

    def idf(self, term: str) -> float:
        """-log P(a page has the term), if words fell at random."""
        return -math.log(-math.expm1(-_PAGE_WORDS * self._by_term.get(term, RAREST)))


general_language = cache(GeneralLanguage)
