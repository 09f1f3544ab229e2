"""The layout of a packed profile, as far as reading its keywords needs it. No NumPy, so commands start quickly."""

import struct

# The numbers of terms and of phrases. Then come their hashes, the terms' weights, the vector, and the words.
# A zero byte and the traits follow, except in the profiles of release 0.1.0.
COUNTS = struct.Struct("<HH")
VECTOR_BYTES = 256


def names_in(packed: bytes) -> list[str]:
    """A packed profile's language, and then its best keywords."""
    return _tail(packed)[0].decode().split(" ")


def traits_in(packed: bytes) -> bytes:
    """A packed profile's traits."""
    return _tail(packed)[2]


def _tail(packed: bytes) -> tuple[bytes, bytes, bytes]:
    terms, phrases = COUNTS.unpack_from(packed)
    return packed[COUNTS.size + 6 * terms + 4 * phrases + VECTOR_BYTES :].partition(b"\0")
