"""Split text into words, in any language."""

import re
import unicodedata
from functools import cache

from thresher.models.text.segmenters import cut_by_icu, cut_chinese, cut_korean
from thresher.models.text.stems import HAN, fold

_HIRAGANA, _KATAKANA = "\u3041-\u309f", "\u30a1-\u30fa\u30fc"
# Accents and vowel signs are no letters to the re module, but they belong to their word.
_MARKS = "".join(chr(code) for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M")
_HANGUL = "\uac00-\ud7a3"
_SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer.
# The scripts in which a space, if there is one, is not the only end of a word.
UNSPACED = f"{HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}{_SOUTHEAST_ASIAN}"
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}][{_MARKS}]*")
# Soft hyphens, zero-width spaces and joiners, direction marks and variation selectors. In Persian the non-joiner stays,
# as it stands for a space.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b\u200d-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]"
    "|\u200c(?<![\u0600-\u06ff].)"
)
# Half-width katakana, and kana and Hangul that are written in parts.
_UNCOMPOSED = re.compile("[\uff66-\uff9f\u1100-\u11ff]+|[\u3041-\u30ff][\u3099\u309a]")
LINE_BREAK = "¶"
# In lower case it is the end of a host's name, unless it stands alone.
_DOT_NET = r"(?:\.N(?:ET|et)|(?<=^ )\.net)(?![A-Za-z])"


def _token_pattern(run: str, *scripts: str) -> str:
    """A word with its glue, or else one run of other characters, for which the group is empty."""
    words = (
        r"\d+(?:[/.:,]\d+)+",  # 9/11, 3.14
        r"(?:[A-Z]\.){2,}|(?<=^ )[B-HJ-Z]\.$",  # U.S., and the W. of George W. Bush
        rf"(?:[Cc]\+\+|[CcFf]#)(?![A-Za-z])|{_DOT_NET}",
        r"(?<=\w)['’][sS]\b",  # On its own, so that "John Kerry's" has "John Kerry" in it.
        rf"{run}(?:['’](?![sS]\b){run})*",
        *(f"[{script}]+" for script in scripts),
    )
    return rf"((?:^ |(?<=\w)-)?(?:{'|'.join(words)}))|(?:(?!{_DOT_NET})[\W_])+"


_LETTER = f"[^\\W_{HAN}{_HIRAGANA}{_KATAKANA}]"
_RUN = f"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*"
_JAPANESE = f"{HAN}{_HIRAGANA}{_KATAKANA}々"  # One word may be in all of them.
_ASCII_TOKEN = re.compile(_token_pattern("[A-Za-z0-9]+"), re.ASCII)  # The same on ASCII, with far smaller classes.
# For each language, the runs of text to cut further, and what cuts them. Any other has only its Chinese cut.
_CHINESE = re.compile(f"([{HAN}]+)"), cut_chinese
_SEGMENTERS = {
    "ja": (re.compile(f"([{_JAPANESE}]+)"), cut_by_icu),
    "ko": (re.compile(f"([{_HANGUL}]+)"), cut_korean),
    **dict.fromkeys(("th", "lo", "my", "km"), (re.compile(f"([{_SOUTHEAST_ASIAN}]+)"), cut_by_icu)),
}


def split_chunks(text: str) -> list[str]:
    """The runs of text between white space, with a mark for each line's end."""
    return text.replace("\n", f" {LINE_BREAK} ").split()


def split_chunk(chunk: str, language: str = "") -> list[str]:
    """The tokens of one run of text. Chunks repeat a great deal, so callers cache this.

    A token is a word as it was written, after what joins it to the word before: a space, a hyphen or
    nothing. An empty token is a break, which no phrase may cross.
    """
    if chunk.isascii():
        return [f" {chunk}"] if chunk.isalpha() else _ASCII_TOKEN.findall(f" {chunk}")
    chunk = visible(chunk)
    tokens: list[str] = _token_regex(is_japanese=language == "ja").findall(f" {chunk}") if chunk else []
    runs, cut = _SEGMENTERS.get(language, _CHINESE)
    if len(chunk) == 1 or not runs.search(chunk):
        return tokens
    segmented = []
    for token in tokens:
        word = bare(token)
        parts = filter(None, runs.split(word))
        first, *rest = [piece for part in parts for piece in (cut(part) if runs.match(part) else [part])] or [""]
        segmented += [token.removesuffix(word) + first, *rest]
    return segmented


def visible(text: str) -> str:
    """Text without the unseen characters that would split its words, and with one form of each kana and syllable."""
    if text.isascii():
        return text
    return _UNCOMPOSED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _INVISIBLE.sub("", text))


def is_unspaced(text: str) -> bool:
    """Whether a text has a letter that `spaced_out` sets apart."""
    return not text.isascii() and bool(_UNSPACED_LETTER.search(text))


def spaced_out(text: str) -> str:
    """Text with each letter of the unspaced scripts on its own. Search takes it so, to find a word in a longer one."""
    return text if text.isascii() else _UNSPACED_LETTER.sub(r" \g<0> ", visible(text))


def bare(token: str) -> str:
    """A token without its glue."""
    return token.lstrip(" -")


def split_words(text: str, language: str = "") -> list[str]:
    """The words of a text, folded."""
    return [fold(bare(token), language) for chunk in text.split() for token in split_chunk(chunk, language) if token]


def phrase_words(spelling: str, language: str) -> str:
    """The words of a phrase, folded as for their hashes, with spaces between."""
    tokens = (token for chunk in spelling.split() for token in split_chunk(chunk, language))
    return " ".join(fold(bare(token)) for token in tokens if token)


@cache
def _token_regex(*, is_japanese: bool) -> re.Pattern[str]:
    return re.compile(_token_pattern(_RUN, *([_JAPANESE] if is_japanese else [HAN, _HIRAGANA, _KATAKANA])))
