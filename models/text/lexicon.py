"""Turn text into an array of tokens, fast enough for the page loop.

Each distinct chunk of text is analysed once and kept as packed records, so reading a page is one
split, one join and no Python loop over its words.
"""

import struct
import threading
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from thresher.models.hashing import hash31
from thresher.models.text.general import general_language
from thresher.models.text.search_terms import spell_terms
from thresher.models.text.short_names import NAME_IDF, Name, name_of, name_term, spell_name
from thresher.models.text.stems import fold
from thresher.models.text.tokens import bare, is_unspaced, spaced_out, split_chunk, split_chunks

Tokens: TypeAlias = NDArray[np.void]
TOKEN = np.dtype(
    [
        ("word", "<u4"),  # Hash of the word, folded alike in every language; zero for a break.
        ("stem", "<u4"),  # Hash of its stem, under which it is searched.
        ("term", "<u4"),  # That under which it is weighed: the same, except that Go is golang and not going.
        ("entry", "<u4"),  # Its place in the lexicon's lists.
        ("idf", "<f4"),  # Zero for breaks, stop words and numbers.
        ("capital", "?"),
        ("stop", "?"),
        ("unspaced", "?"),
        ("name", "u1"),  # A `Name`.
    ],
    align=True,
)
_PACK = struct.Struct("<IIIIf???B").pack
# About 70 MB of chunks and words, which holds nearly all running text.
_ENTRIES_KEPT = 400_000
# Anything longer is a hash or an encoded blob.
_LONGEST_WORD = 48
_TEXT_END = "\0"
_TEXT_END_ENTRY = 1


class Lexicon(dict[str, bytes]):
    """The chunks seen so far in one language. A token's `entry` is valid in this lexicon only."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._general = general_language(language)
        self._lock = threading.Lock()
        self.written = ["", ""]  # With its glue in front.
        self.words = ["", ""]
        self._packed = {"": bytes(TOKEN.itemsize)}
        self[_TEXT_END] = _PACK(0, 0, 0, _TEXT_END_ENTRY, 0, False, False, False, Name.NO)

    def read(self, text: str) -> Tokens:
        """The tokens of a text."""
        return np.frombuffer(b"".join(map(self.__getitem__, split_chunks(text))), TOKEN)

    def read_all(self, texts: Sequence[str]) -> tuple[Tokens, NDArray[np.int64]]:
        """The tokens of many texts in one array, and the index of the text that each came from."""
        tokens = self.read(f" {_TEXT_END} ".join([text.replace(_TEXT_END, " ") for text in texts]))
        return tokens, np.cumsum(tokens["entry"] == _TEXT_END_ENTRY)

    def read_labels(self, texts: Sequence[str]) -> tuple[Tokens, NDArray[np.int64]]:
        """The same for anchors, tags and the words of URLs. In one without capitals, go and c are names too."""
        tokens, owners = self.read_all(texts)
        names = tokens["name"]
        if not names.any():
            return tokens, owners
        has_capitals = np.bincount(owners, tokens["capital"])[owners] > 0
        is_clause = np.bincount(owners, tokens["stop"])[owners] > 1
        tokens = tokens.copy()
        tokens["idf"][~has_capitals & (names >= np.where(is_clause, Name.IN_LABEL, Name.AMONG_NOUNS))] = NAME_IDF
        return tokens, owners

    def spell(self, entries: Sequence[int]) -> str:
        """A run of tokens as it was written."""
        return bare("".join(map(self.written.__getitem__, entries)))

    def indexed_terms(self, text: str, tokens: Tokens | None = None) -> str:
        """A text as the full-text index takes it. Its tokens, if they are at hand, save reading it again."""
        if tokens is None or tokens["unspaced"].any():
            tokens = self.read(spaced_out(text))
        return spell_terms(tokens["stem"][tokens["word"] != 0].tobytes())

    def __missing__(self, chunk: str) -> bytes:
        tokens = split_chunk(chunk, self._language)
        packed = b"".join([self._packed.get(token) or self._add(token) for token in tokens])
        if len(chunk) < 32:  # Longer ones, such as Chinese sentences, do not come again.
            self[chunk] = packed
        return packed

    def _add(self, token: str) -> bytes:
        written = bare(token)
        word = fold(written, self._language)
        stem = self._general.stem(word)
        stop = self._general.is_stop_word(word)
        has_meaning = (
            not stop and not word[0].isdigit() and (len(word) > 1 or not word.isascii()) and len(word) <= _LONGEST_WORD
        )
        name = name_of(written, is_stop_word=stop)
        idf = NAME_IDF if name is Name.YES else self._general.idf(stem) if has_meaning else 0.0
        with self._lock:
            entry = len(self.words)
            self.written.append(token)
            self.words.append(spell_name(word) if name else word)
        hashes = hash31(fold(written)), hash31(stem), hash31(name_term(word) or stem)
        is_capital = written.lstrip(".")[0].isupper()
        packed = self._packed[token] = _PACK(*hashes, entry, idf, is_capital, stop, is_unspaced(written), name)
        return packed


_lexicons: dict[str, Lexicon] = {}


def lexicon(language: str) -> Lexicon:
    """The process's lexicon for a language. All start afresh once they have grown too large."""
    if sum(len(known) + len(known.words) for known in list(_lexicons.values())) > _ENTRIES_KEPT:
        _lexicons.clear()
    known = _lexicons.get(language)
    return _lexicons.setdefault(language, Lexicon(language)) if known is None else known
