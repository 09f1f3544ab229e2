"""Compression of stored text and arrays."""

from backports import zstd


def compress(data: bytes) -> bytes:
    """Zstandard at its fastest level, which still beats gzip on page text."""
    return zstd.compress(data, 1)


def decompress(data: bytes) -> bytes:
    """The reverse of `compress`."""
    return zstd.decompress(data)
