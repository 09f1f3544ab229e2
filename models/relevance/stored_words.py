"""The layout of a packed profile, as far as reading its keywords needs it. No NumPy, so commands start quickly."""

import struct

# The numbers of terms and of phrases. Then come their hashes, the terms' weights, the vector, and the words.
COUNTS = struct.Struct("<HH")
VECTOR_BYTES = 256


def names_in(packed: bytes) -> list[str]:
    """A packed profile's language, and then its best keywords."""
    terms, phrases = COUNTS.unpack_from(packed)
    return packed[COUNTS.size + 6 * terms + 4 * phrases + VECTOR_BYTES :].decode().split(" ")
