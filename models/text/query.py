"""Read a search query, and find the passage of a page that answers it."""

import re
from collections.abc import Iterable

from thresher.models.errors import ThresherError
from thresher.models.text.search_terms import search_terms
from thresher.models.text.tokens import spaced_out, split_words, stemmer

_PART = re.compile(r'["“”„]([^"“”„]+)["“”]|([^\s"“”„]+)')
MOST_WORDS = 64
_BEFORE, _AFTER = 60, 140


def parse_query(text: str) -> list[str]:
    """The runs of words that a page must all have. Quotes make a run; nothing else has any meaning."""
    runs = [quoted or bare for quoted, bare in _PART.findall(text.encode("utf-8", "replace").decode())]
    if sum(len(_words(run)) for run in runs) > MOST_WORDS:
        raise ThresherError(f"The query has more than {MOST_WORDS} words.")
    return [run for run in runs if _words(run)]


def stemmings(runs: list[str], languages: Iterable[str]) -> list[tuple[str, ...]]:
    """The query as each language stems it."""
    return sorted({tuple(search_terms(run, language) for run in runs) for language in languages})


def snippet(text: str, runs: list[str], language: str) -> str:
    """The passage around the longest run that the text has, or else its opening."""
    stem, start = stemmer(language), 0
    for run in map(_words, sorted(runs, key=len, reverse=True)):
        # A stem is not always a prefix of its word: "flies" gives "fli", but "fly" does too.
        starts = [re.escape(_shared_start(word, stem(word))).replace("'", "['’]") for word in run]
        if match := re.search(
            r"(?<![a-z])" * run[0].isascii() + r"[^\W\u3040-\u9fff]{0,8}\W{0,4}".join(starts), text, re.IGNORECASE
        ):
            start = max(match.start() - _BEFORE, 0)
            break
    passage = " ".join(text[start : start + _BEFORE + _AFTER].split())
    return f"{'…' * (start > 0)}{passage}{'…' * (start + _BEFORE + _AFTER < len(text))}"


def _shared_start(word: str, stem: str) -> str:
    return next((stem[:length] for length in range(len(stem), 0, -1) if word.startswith(stem[:length])), word)


def _words(run: str) -> list[str]:
    return split_words(spaced_out(run))
