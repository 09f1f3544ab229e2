"""Stable hashes. They are stored, so they must never change."""

from xxhash import xxh3_64_intdigest


def hash63(text: str) -> int:
    """A hash that fits the signed 64-bit integers of both databases."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 1


def hash31(text: str) -> int:
    """A short hash for statistics, where a rare collision does no harm. It is never zero."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 33 or 1
