"""Compression of stored text and arrays."""

from backports import zstd

# The fastest level, which still beats gzip on page text. Matches of four bytes find a repeat in an array of words.
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.min_match: 4}
# At the fastest level, most of a long prefix goes unused.
_PREFIX_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 3,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}
# Zstandard takes none that is shorter.
_SHORTEST_PREFIX = 8


def compress(data: bytes, *, prefix: bytes = b"") -> bytes:
    """One Zstandard frame. What the data repeats of a prefix takes next to no room."""
    return zstd.compress(data, options=_PREFIX_OPTIONS if prefix else _OPTIONS, zstd_dict=_as_prefix(prefix))


def decompress(data: bytes, *, prefix: bytes = b"") -> bytes:
    """The reverse of `compress`, given the same prefix."""
    return zstd.decompress(data, zstd_dict=_as_prefix(prefix))


def _as_prefix(content: bytes) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(content, is_raw=True).as_prefix if len(content) >= _SHORTEST_PREFIX else None
