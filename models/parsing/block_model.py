"""The fitted model that tells main text from boilerplate, and a listing from a document."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib import resources
from itertools import accumulate, chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from thresher.models.arrays import Floats, sigmoid, unpack_arrays
from thresher.models.parsing.block_features import Layout, name_tokens, text_tokens
from thresher.models.parsing.block_network import forward

FILE = "block_model.npz"
# The pages of a site repeat their names and their boilerplate.
_REMEMBERED = 20_000


class Vocabulary:
    """The tokens that have a vector: first those of names, and then those of text."""

    def __init__(self, names: Sequence[str], words: Sequence[str]) -> None:
        self.names = {name: row for row, name in enumerate(names)}
        self.words = {word: row for row, word in enumerate(words, len(names))}
        self._name_rows = lru_cache(_REMEMBERED)(self._rows_of_names)

    def bags(self, names: Sequence[str], texts: Sequence[str]) -> csr_array:
        """A row for each block and box, with a one for each of its tokens."""
        rows, known = list(map(self._name_rows, names)), self.words
        for place, text in enumerate(texts):
            rows[place] += tuple(filter(None, map(known.get, text_tokens(text))))
        tokens = np.fromiter(chain.from_iterable(rows), np.int32)
        starts = np.fromiter(accumulate(map(len, rows), initial=0), np.int32)
        return csr_array((np.ones(len(tokens), np.float32), tokens, starts), (len(rows), len(self.names) + len(known)))

    def _rows_of_names(self, names: str) -> tuple[int, ...]:
        return tuple(sorted(self.names[token] for token in name_tokens(names) if token in self.names))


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
