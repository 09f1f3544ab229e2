"""Read a search query, and find the passage of a page that answers it."""

import re
from collections import deque
from collections.abc import Iterable
from functools import cache, partial

from thresher.models.errors import ThresherError
from thresher.models.text.search_terms import search_stems, search_terms
from thresher.models.text.tokens import UNSPACED, spaced_out, split_words, visible

_PART = re.compile(r'["“”„]([^"“”„]+)["“”]|([^\s"“”„]+)')
# Between spaces, or one letter of an unspaced script with the vowel and tone marks after it.
_PIECE = re.compile(rf"[{UNSPACED}](?:(?=\W)[{UNSPACED}])*|[^\s{UNSPACED}]+")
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
    text = visible(text)
    start = max(_find(text, runs, language) - _BEFORE, 0)
    passage = " ".join(text[start : start + _BEFORE + _AFTER].split())
    return f"{'…' * (start > 0)}{passage}{'…' * (start + _BEFORE + _AFTER < len(text))}"


def _find(text: str, runs: list[str], language: str) -> int:
    """Where the longest run that a text has first stands, by the terms that the index matches."""
    stems_of = cache(partial(search_stems, language=language))
    for wanted in map(stems_of, sorted(runs, key=len, reverse=True)):
        stems: deque[str] = deque(maxlen=len(wanted))
        starts: deque[int] = deque(maxlen=len(wanted))
        for piece in _PIECE.finditer(text):
            for stem in stems_of(piece[0]):
                stems.append(stem)
                starts.append(piece.start())
                if stem == wanted[-1] and list(stems) == wanted:
                    return starts[0]
    return 0


def _words(run: str) -> list[str]:
    return split_words(spaced_out(run))
