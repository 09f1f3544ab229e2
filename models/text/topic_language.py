"""Whether the few words of a topic are in a language. They are too few for the detector alone."""

import math
import re
from functools import lru_cache

from thresher.models.text.codes import WORDFREQ_CODES
from thresher.models.text.language import detect_language
from thresher.models.text.stems import HAN

# The detector takes a short text for English, so it is given the words this many times.
_REPEATS = 10
# Well under the rarest word of wordfreq's small lists.
_UNLISTED = 1e-8


@lru_cache(maxsize=256)
def has_words_in(topic: str, language: str) -> bool:
    """Whether a topic, or any part of it between commas, is in a language."""
    topic, han = re.subn(f"[{HAN}]+", ",", topic.casefold())
    if han and language in {"zh", "ja"}:  # A few of these characters may be either language.
        return True
    if not (parts := [part for part in re.split(r"[,;\uff0c\u3001]", topic) if part.strip()]):
        return False
    main = _guess(topic)
    return main == language or any(_is_in(part, language, main) for part in parts)


def _is_in(part: str, language: str, main: str) -> bool:
    guess = _guess(part)
    if guess == language != "en":  # English is also the guess for words that the detector does not know.
        return True
    return all(_likelihood(part, language) > _likelihood(part, rival) for rival in {guess, main, "en"} - {language})


def _guess(text: str) -> str:
    return detect_language(f"{text} " * _REPEATS)


def _likelihood(text: str, language: str) -> float:
    import wordfreq  # `status` seldom gets this far.

    code = WORDFREQ_CODES.get(language, language)
    frequencies = wordfreq.get_frequency_dict(code, "small") if code in wordfreq.available_languages("small") else {}
    return sum(math.log(frequencies.get(word, _UNLISTED)) for word in text.split())
