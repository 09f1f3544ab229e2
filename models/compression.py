"""Compression of stored text and arrays."""

from backports import zstd

# The fastest level, which still beats gzip on page text. Matches of four bytes find a repeat in an array of words.
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.min_match: 4}


def compress(data: bytes) -> bytes:
    """One Zstandard frame."""
    return zstd.compress(data, options=_OPTIONS)


def decompress(data: bytes) -> bytes:
    """The reverse of `compress`."""
    return zstd.decompress(data)
