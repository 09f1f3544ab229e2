"""The fitted model that tells main text from boilerplate, and a listing from a document."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from itertools import repeat
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from thresher.models.arrays import Floats, Integers, distinct, sigmoid, unpack_arrays
from thresher.models.parsing.block_features import ROW_END, Layout, name_tokens, text_tokens
from thresher.models.parsing.block_network import forward

FILE = "block_model.npz"
_UNKNOWN, _NEXT_ROW = -1, -2


class Vocabulary:
    """The tokens that have a vector: first those of names, and then those of text."""

    def __init__(self, names: Sequence[str], words: Sequence[str]) -> None:
        self._names = {name: column for column, name in enumerate(names)} | {ROW_END: _NEXT_ROW}
        self._words = {word: column for column, word in enumerate(words, len(names))} | {ROW_END: _NEXT_ROW}
        self._size = len(names) + len(words)

    def bags(self, names: Sequence[str], texts: Sequence[str]) -> csr_array:
        """A row for each different string of names, and then for each text, with a one for each of its tokens."""
        different = dict.fromkeys(names)
        of_texts = self._cells(text_tokens(texts), self._words) + len(different) * self._size
        cells = distinct(np.concatenate([self._cells(name_tokens(different), self._names), of_texts]))
        count = len(different) + len(texts)
        starts = np.searchsorted(cells, np.arange(count + 1) * self._size)
        return csr_array((np.ones(len(cells), np.float32), cells % self._size, starts), (count, self._size))

    def _cells(self, tokens: list[str], known: dict[str, int]) -> Integers:
        columns = np.fromiter(map(known.get, tokens, repeat(_UNKNOWN)), np.int64, len(tokens))
        cells: Integers = np.cumsum(columns == _NEXT_ROW) * self._size + columns
        return cells[columns >= 0]


class BlockModel:
    """The network with its weights."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._vocabulary = Vocabulary(arrays["names"].tolist(), arrays["words"].tolist())
        self._weights = {name: array.astype(np.float32) for name, array in arrays.items() if array.dtype.kind == "f"}

    def predict(self, layout: Layout, names: Sequence[str], texts: Sequence[str]) -> tuple[Floats, float]:
        """The probabilities that each block is main text, and that the page is a listing."""
        bags = self._vocabulary.bags(names, texts) @ self._weights["vectors"]
        text, listing = forward(np, self._layer, bags, layout)
        return sigmoid(text[:, -1]), float(sigmoid(listing))

    def _layer(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self._weights[name]
        outputs += self._weights[f"{name}.bias"]
        return outputs


@cache
def load_block_model() -> BlockModel:
    """The model that ships with the package."""
    return BlockModel(unpack_arrays(resources.files(__package__).joinpath(FILE).read_bytes()))
