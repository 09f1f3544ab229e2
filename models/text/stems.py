"""From a written word to the term under which it is weighed and searched."""

import gzip
import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache

import Stemmer

from thresher.models.text.codes import STEMMER_CODES, language_code

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
_CHINESE = re.compile(f"[{HAN}]")
# Here I is the capital of a dotless i, and İ that of i.
_DOTLESS = frozenset({"tr", "az"})
_HIRAGANA = "".join(map(chr, range(0x3041, 0x30A0)))


def fold(word: str, language: str = "") -> str:
    """A word as it is shown and counted in phrases: lower case, with one kind of apostrophe."""
    if language in _DOTLESS:
        word = unicodedata.normalize("NFC", word).replace("I", "ı")
    if word.isascii():
        return word.lower()
    word = unicodedata.normalize("NFKC", word).replace("İ", "i").lower().replace("’", "'")
    return word.replace("\u0e4d\u0e32", "\u0e33")  # NFKC takes the Thai vowel ำ apart.


def normalise(word: str, language: str) -> str:
    """A folded word as wordfreq lists it: no ß or final sigma, Serbian in Latin letters, Chinese simplified."""
    if word.isascii():
        return word
    if language != "ja" and _CHINESE.match(word):
        return simplified(word)
    if language in {"en", "zh"}:
        return word
    from langcodes import Language  # These take a tenth of a second, which most searches need not spend.
    from wordfreq.preprocess import preprocess_text

    return preprocess_text(word, Language.get(language_code(language) or "en"))


def simplified(text: str) -> str:
    """Chinese in simplified characters, one for one."""
    return text.translate(_simplifications())


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """What gives the term of a folded word: its normal form, stemmed by Snowball if that knows the language."""
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(STEMMER_CODES.get(language, language), 0).stemWord
    except KeyError:
        stem = str
    lock = threading.Lock()  # A stemmer keeps state while it works.

    def term_of(word: str) -> str:
        if not word.isascii():  # Case folding takes ΐ apart, and Snowball wants it whole.
            word = unicodedata.normalize("NFC", normalise(word, language)) or word
        with lock:
            term = stem(word.removeprefix(".")) or word  # A search for asp.net must find ASP.NET.
        if language == "ja":  # 作る and 作り differ only in the hiragana that inflect them.
            return term.rstrip(_HIRAGANA) or term
        # The stemmer needs the dots for vowel harmony. A term has to ignore them, or Instagram would not be instagram.
        return term.replace("ı", "i") if language in _DOTLESS else term

    return term_of


@cache
def _simplifications() -> dict[int, str]:
    """wordfreq's table. Its own module for it needs a second Chinese segmenter."""
    import msgpack
    from wordfreq.util import data_path

    with gzip.open(data_path("_chinese_mapping.msgpack.gz")) as file:
        return dict(msgpack.load(file, strict_map_key=False))
