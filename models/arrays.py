"""Array types, and the few array operations that several models share."""

import io
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]


def floats(values: ArrayLike) -> Floats:
    """Name the type of a result that NumPy's own annotations lose."""
    return np.asarray(values)


def sum_by(groups: Integers, values: Floats | Booleans, size: int) -> Floats:
    """The sum of the values in each of `size` groups."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def unit(vectors: Floats) -> Floats:
    """Each row scaled to length one. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)[..., None]
    return scaled


def sigmoid(logits: Floats) -> Floats:
    """1 / (1 + exp(-x)), without overflow."""
    return floats(0.5 * (1 + np.tanh(logits / 2)))


def find(sorted_keys: Integers, keys: Integers) -> tuple[Integers, Booleans]:
    """Where each of `keys` stands in `sorted_keys`, and whether it is there at all."""
    if not len(sorted_keys):
        return np.zeros(keys.shape, np.int64), np.zeros(keys.shape, bool)
    places = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return places, sorted_keys[places] == keys


def contains(sorted_keys: Integers, keys: Integers) -> Booleans:
    """Whether each of millions of hashes is in `sorted_keys`. A table of some of their bits spares most searches."""
    mask = (1 << min(max(len(sorted_keys).bit_length() + 5, 10), 26)) - 1
    possible = np.zeros(mask + 1, bool)
    possible[sorted_keys >> 16 & mask] = True
    found: Booleans = possible[keys >> 16 & mask]
    found[found] = find(sorted_keys, keys[found])[1]
    return found


def distinct(values: Integers) -> Integers:
    """The values in order, once each. On large arrays a plain sort is several times faster than `np.unique`."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered


def count_distinct(groups: Integers, values: Integers, size: int) -> Integers:
    """How many different values, of up to 32 bits, each of at least `size` groups has."""
    return np.bincount(distinct(groups.astype(np.int64) << 32 | values) >> 32, minlength=size)


def runs_of_equals(values: Integers) -> tuple[Integers, Integers, Integers]:
    """The order that sorts the values, where each distinct one starts in it, and that one's first place in `values`.

    `np.unique` gives the same from a stable sort, which is slower.
    """
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(values)])
    return order, starts, np.minimum.reduceat(order, starts)


def look_up(sorted_keys: Integers, values: Floats, keys: Integers) -> Floats:
    """The value of each key, or zero where it has none."""
    places, found = find(sorted_keys, keys)
    return values[places] * found if len(values) else np.zeros(keys.shape)


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    """Named arrays in NumPy's .npz format."""
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def unpack_arrays(packed: bytes) -> dict[str, Any]:
    """The reverse of `pack_arrays`. Pickles are refused, so someone else's crawl cannot run code."""
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return dict(arrays)
