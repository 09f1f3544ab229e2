"""What general language says about a word: how rare it is, and whether it is a stop word."""

import math
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import islice

import wordfreq

from thresher.models.text.codes import WORDFREQ_CODES
from thresher.models.text.segmenters import is_korean_ending
from thresher.models.text.stems import normalise, stemmer
from thresher.models.text.stop_words import FREQUENT_PLACES, LISTED_STOP_WORDS, is_japanese_ending

# The length in words of a typical page, which turns a word's frequency into a document frequency.
_PAGE_WORDS = 500
# wordfreq's small lists end here, so every rarer word counts as this rare.
_RAREST = 1e-6
# In the languages without a list of stop words, words this frequent are nearly all function words.
_STOP_FREQUENCY = 7e-4


class GeneralLanguage:
    """Word statistics of one language, which keep IDF honest when the topic's words fill the crawl."""

    def __init__(self, language: str) -> None:
        self._language, listed_as = language, WORDFREQ_CODES.get(language, language)
        self.has_word_list = listed_as in wordfreq.available_languages("small")
        frequencies = wordfreq.get_frequency_dict(listed_as, "small") if self.has_word_list else {}
        self.stem = stemmer(language)
        self._by_word = frequencies
        self._by_term: dict[str, float] = defaultdict(float)
        for word, frequency in frequencies.items():
            self._by_term[self.stem(word)] += frequency
        frequent = {word for word, frequency in frequencies.items() if frequency > _STOP_FREQUENCY} - FREQUENT_PLACES
        self._stop_words = LISTED_STOP_WORDS.get(language) or frequent | {"the", "of", "and", "'s"}

    def is_stop_word(self, word: str) -> bool:
        """Whether a folded word is a function word."""
        if self._language == "ja" and is_japanese_ending(word, self._by_word.get(word, 0)):
            return True
        if self._language == "ko" and word not in self._by_word and is_korean_ending(word):
            return True
        return normalise(word, self._language) in self._stop_words

    def common_words(self) -> tuple[list[str], list[float]]:
        """The few thousand most frequent content words, and their frequencies."""
        words = [word for word in islice(self._by_word, 4_000) if _is_letters(word) and not self.is_stop_word(word)]
        return words, [self._by_word[word] for word in words]

    def idf(self, term: str) -> float:
        """-log P(a page has the term), if words fell at random."""
        return -math.log(-math.expm1(-_PAGE_WORDS * self._by_term.get(term, _RAREST)))


def _is_letters(word: str) -> bool:
    """Vowel signs, as in Hindi, count as letters."""
    return word.isalpha() or all(unicodedata.category(letter)[0] in "LM" for letter in word)


general_language = cache(GeneralLanguage)
