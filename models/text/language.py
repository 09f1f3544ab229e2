"""Tell the language of a text."""

import math
import re
from functools import cache

import wordfreq
from resiliparse.parse.lang import detect_fast

from thresher.models.text.general import RAREST

_WORD = re.compile(r"[^\W\d_]+")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_SAMPLE_CHARACTERS = 1_500
# In nats: how much likelier the words must be in another language to overrule the page's own word.
_DECLARED_BONUS = 10.0
# No other language shares this much of a language's word list, except its closest kin.
_SURELY_DECLARED = 0.8


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639-1 code.

    Templates declare English for anything, and letter trigrams take program code for Latin. So each
    only proposes a language, and the one in which the words are likeliest wins.
    """
    sample = text[:_SAMPLE_CHARACTERS]
    if not sample.isascii() and (han := len(_HAN.findall(sample))) > 0.1 * len(sample):
        return "ja" if len(_KANA.findall(sample)) > 0.1 * han else "zh"
    declared = re.split(r"[^a-z]", declared.strip().lower())[0][:3] or "en"
    guessed = detect_fast(sample)[0]
    if guessed in {declared, "unknown"}:
        return declared
    if declared not in _with_word_lists():
        return declared
    words, known = _WORD.findall(sample[:800].lower()), wordfreq.get_frequency_dict(declared, "small")
    share = sum(word in known for word in words) / max(len(words), 1)
    if share > _SURELY_DECLARED:
        return declared
    if guessed not in _with_word_lists():
        # No list can confirm it, so it stands only where the declared language's words are absent.
        return guessed if len(words) > 50 and share < 0.2 else declared
    gain = _log_likelihood(words, guessed) - _log_likelihood(words, declared)
    return guessed if gain > _DECLARED_BONUS or (guessed in {"ko", "ja"} and gain >= 0) else declared


def _log_likelihood(words: list[str], language: str) -> float:
    frequencies = wordfreq.get_frequency_dict(language, "small")
    return sum(math.log(frequencies.get(word, RAREST)) for word in words)


@cache
def _with_word_lists() -> frozenset[str]:
    return frozenset(wordfreq.available_languages("small"))
