"""Split text into words, in any language, and stem them."""

import threading
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import regex
import Stemmer

_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_TOKEN = regex.compile(
    r"(?V1)(?P<han>\p{Han}+)"
    r"|(?P<word>\d+(?:[/.:,]\d+)+"  # 9/11, 3.14
    r"|(?:\p{Lu}\.){2,}|\p{Lu}\.$(?<=^[^IA]\.)"  # U.S., and the W. of George W. Bush
    rf"|{_LETTER}+(?:['’]{_LETTER}+)*|\p{{Hiragana}}+|[\p{{Katakana}}ー]+)"
    r"|(?P<hyphen>(?<=\w)-(?=\w))"
    r"|(?:(?![\p{L}\p{M}\p{N}]).)+"
)
# Anything longer is a hash or an encoded blob. It also keeps words within PostgreSQL's limit on lexemes.
_LONGEST_WORD = 48
LINE_BREAK = "¶"


class Token(NamedTuple):
    """A word as it was written, or a break that no phrase may cross (an empty `word`)."""

    word: str
    glue: str  # What joins it to the word before: a space, a hyphen or nothing.


_BREAK = Token("", "")


def split_chunks(text: str) -> list[str]:
    """The runs of text between white space, with a mark for each line's end."""
    return text.replace("\n", f" {LINE_BREAK} ").split()


def split_chunk(chunk: str) -> list[Token]:
    """The tokens of one run of text. Chunks repeat a great deal, so callers cache this."""
    if chunk.isascii() and chunk.isalnum():
        return [Token(chunk, " ") if len(chunk) <= _LONGEST_WORD else _BREAK]
    tokens: list[Token] = []
    glue = " "
    for match in _TOKEN.finditer(chunk):
        if match.lastgroup == "hyphen":
            glue = "-"
            continue
        if match.lastgroup == "han":
            import rjieba  # Its dictionary takes 100 MB, which most crawls never need.

            first, *rest = rjieba.cut(match[0])
            tokens += [Token(first, glue), *(Token(word, "") for word in rest)]
        elif match.lastgroup == "word" and len(match[0]) <= _LONGEST_WORD:
            tokens.append(Token(match[0], glue))
        else:
            tokens.append(_BREAK)
        glue = ""
    return tokens


def split_words(text: str) -> list[str]:
    """The words of a text, folded."""
    return [fold(token.word) for chunk in text.split() for token in split_chunk(chunk) if token.word]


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
