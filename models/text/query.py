"""Read a search query, and find the passage of a page that answers it."""

import os
import re
from collections.abc import Iterable

from models.errors import ThresherError
from models.text.search_terms import search_terms
from models.text.tokens import split_words, stemmer

_PART = re.compile(r'["“”„]([^"“”„]+)["“”]|([^\s"“”„]+)')
_MOST_WORDS = 64
_BEFORE, _AFTER = 60, 140


def parse_query(text: str) -> list[list[str]]:
    """The runs of words that a page must all have. Quotes make a run; nothing else has any meaning."""
    runs = []
    for quoted, bare in _PART.findall(text.encode("utf-8", "replace").decode()):
        words = split_words(quoted or bare)
        # Unquoted Chinese is several words that need not stand together; "e-mail" is one run.
        runs += [[word] for word in words] if bare and not bare.isascii() and "-" not in bare else [words]
    if sum(map(len, runs)) > _MOST_WORDS:
        raise ThresherError(f"The query has more than {_MOST_WORDS} words.")
    return [run for run in runs if run]


def readings(runs: list[list[str]], languages: Iterable[str]) -> list[tuple[str, ...]]:
    """The query as each language stems it."""
    return sorted({tuple(search_terms(run, language) for run in runs) for language in languages})


def snippet(text: str, runs: list[list[str]], language: str) -> str:
    """The passage around the longest run that the text has, or else its opening."""
    stem, start = stemmer(language), 0
    for run in sorted(runs, key=lambda run: -len("".join(run))):
        # A stem is not always a prefix of its word: "flies" gives "fli", but "fly" does too.
        starts = [re.escape(os.path.commonprefix([word, stem(word)]) or word).replace("'", "['’]") for word in run]
        if match := re.search(r"(?<![a-z])" + r"[^\W\u3040-\u9fff]{0,8}\W{0,4}".join(starts), text, re.IGNORECASE):
            start = max(match.start() - _BEFORE, 0)
            break
    passage = " ".join(text[start : start + _BEFORE + _AFTER].split())
    return f"{'…' * (start > 0)}{passage}{'…' * (start + _BEFORE + _AFTER < len(text))}"
