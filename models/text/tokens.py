"""Split text into words, in any language, and stem them."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache

import Stemmer

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
_HIRAGANA, _KATAKANA = "\u3041-\u309f", "\u30a1-\u30fa\u30fc"
# Accents and vowel signs are no letters to the re module, but they belong to their word.
_MARKS = "".join(chr(code) for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M")
_HAS_HAN = re.compile(f"[{_HAN}]")
LINE_BREAK = "¶"


def _token_pattern(run: str, *scripts: str) -> str:
    """A word with its glue, or else one run of other characters, for which the group is empty."""
    words = (
        r"\d+(?:[/.:,]\d+)+",  # 9/11, 3.14
        r"(?:[A-Z]\.){2,}|(?<=^ )[B-HJ-Z]\.$",  # U.S., and the W. of George W. Bush
        r"(?<=\w)['’][sS]\b",  # On its own, so that "John Kerry's" has "John Kerry" in it.
        rf"{run}(?:['’](?![sS]\b){run})*",
        *(f"[{script}]+" for script in scripts),
    )
    return rf"((?:^ |(?<=\w)-)?(?:{'|'.join(words)}))|[\W_]+"


_LETTER = f"[^\\W_{_HAN}{_HIRAGANA}{_KATAKANA}]"
_TOKEN = re.compile(_token_pattern(f"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*", _HAN, _HIRAGANA, _KATAKANA))
_ASCII_TOKEN = re.compile(_token_pattern("[A-Za-z0-9]+"), re.ASCII)  # The same on ASCII, with far smaller classes.


def split_chunks(text: str) -> list[str]:
    """The runs of text between white space, with a mark for each line's end."""
    return text.replace("\n", f" {LINE_BREAK} ").split()


def split_chunk(chunk: str) -> list[str]:
    """The tokens of one run of text. Chunks repeat a great deal, so callers cache this.

    A token is a word as it was written, after what joins it to the word before: a space, a hyphen or
    nothing. An empty token is a break, which no phrase may cross.
    """
    if chunk.isascii():
        return [f" {chunk}"] if chunk.isalpha() else _ASCII_TOKEN.findall(f" {chunk}")
    tokens: list[str] = _TOKEN.findall(f" {chunk}")
    if len(chunk) == 1 or not has_han(chunk):
        return tokens
    import rjieba  # Its dictionary takes 100 MB, which most crawls never need.

    segmented = []
    for token in tokens:
        word = bare(token)
        first, *rest = rjieba.cut(word) if _HAS_HAN.match(word) else [word]
        segmented += [token.removesuffix(word) + first, *rest]
    return segmented


def has_han(text: str) -> bool:
    """Whether a text has any Chinese character."""
    return not text.isascii() and bool(_HAS_HAN.search(text))


def spaced_out(text: str) -> str:
    """Text with each Chinese character on its own. Search takes it so, to find a word inside a longer one."""
    return text if text.isascii() else _HAS_HAN.sub(r" \g<0> ", text)


def bare(token: str) -> str:
    """A token without its glue."""
    return token.lstrip(" -")


def split_words(text: str) -> list[str]:
    """The words of a text, folded."""
    return [fold(bare(token)) for chunk in text.split() for token in split_chunk(chunk) if token]


def fold(word: str) -> str:
    """The form under which a word is compared: lower case, with one kind of apostrophe."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).lower().replace("’", "'")


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """The Snowball stemmer for an ISO 639-1 code. Languages without one keep their words whole."""
    # Chinese, Japanese and Korean text quotes English words, which the English stemmer alone changes.
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer("en" if language in {"zh", "ja", "ko"} else language, 0).stemWord
    except KeyError:
        return str
    lock = threading.Lock()  # A stemmer keeps state while it works.

    def stem_word(word: str) -> str:
        with lock:
            return stem(word) or word

    return stem_word
