"""Stems as the full-text index holds them: each one's hash, spelt as eight letters.

Both databases then see the same plain words in every language, no query syntax can survive, and a page
is converted without a loop over its words.
"""

import struct

from thresher.models.hashing import hash31
from thresher.models.text.stems import stemmer
from thresher.models.text.tokens import spaced_out, split_words

_DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def spell_terms(hashes: bytes) -> str:
    """Term hashes, four little-endian bytes each, as text to index."""
    return hashes.hex(" ", 4).translate(_DIGITS_TO_LETTERS)


def search_terms(text: str, language: str) -> str:
    """The same for a query or a phrase."""
    return spell_terms(b"".join(struct.pack("<I", hash31(stem)) for stem in search_stems(text, language)))


def search_stems(text: str, language: str) -> list[str]:
    """Those terms before they are hashed."""
    return list(map(stemmer(language), split_words(spaced_out(text), language)))
