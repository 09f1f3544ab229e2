"""Cluster URLs by host and path shape. Pages on one subject sit together."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from thresher.models.hashing import hash63
from thresher.models.web.urls import host_of

# Host, top folder, folder and name prefix nest in each other. The layout is shared between hosts; the
# series holds the pages reached along chains that may be endless.
HOST, TOP_FOLDER, FOLDER, PREFIX, LAYOUT, SERIES = range(6)
NESTED = (HOST, TOP_FOLDER, FOLDER, PREFIX)
_EXTENSION = re.compile(r"\.\w{2,5}$")
_NUMBER = re.compile(r"\d+")
_NAME_PART = re.compile(r"[-_.]")
_WORD = re.compile(r"[^\W_]+")
_QUERY_VALUE = re.compile(r"=[^&]*")
_INDEX_NAMES = frozenset({"", "index", "default"})


class UrlShape(NamedTuple):
    """What a URL's own text says."""

    clusters: tuple[int, ...]  # In the order of the constants above.
    words: str
    last_words: str  # Those of the last part that has any meaning.
    depth: int
    is_index: bool
    pattern: int  # The same for URLs that differ only in numbers and query values; zero if it has neither.


def cluster_names(url: str) -> tuple[str, ...]:
    """Readable names of the clusters that a URL belongs to."""
    path, _, query = url[url.index("/", 8) :].partition("?")
    folder, _, name = _NUMBER.sub("0", _EXTENSION.sub("", path)).rpartition("/")
    segments = folder.split("/")
    host = host_of(url)
    prefix = f"{name}?{_QUERY_VALUE.sub('', query)}" if query else ".".join(_NAME_PART.split(name)[:-1][:2])
    leaf = "" if name in _INDEX_NAMES else "~" if name[0] == "~" else "x"
    layout = "/".join(["", *("~" if segment[:1] == "~" else "x" for segment in segments[1:]), leaf])
    return (
        host,
        f"{host}{'/'.join(segments[:2])}/**",
        f"{host}{folder}/",
        f"{host}{folder}/{prefix}*",
        layout,
        f"{host} series",
    )


@lru_cache(maxsize=20_000)
def url_shape(url: str) -> UrlShape:
    """Analyse a resolved URL."""
    address = url[url.index("/", 8) :]
    path, _, query = address.partition("?")
    *folders, name = _EXTENSION.sub("", unquote(path)).split("/")
    is_index = name in _INDEX_NAMES and not query
    values = " ".join(pair.partition("=")[2] for pair in unquote(query).split("&"))
    pattern = _QUERY_VALUE.sub("", _NUMBER.sub("0", address))
    return UrlShape(
        clusters=tuple(map(hash63, cluster_names(url))),
        words=" ".join(_WORD.findall(" ".join([*folders, name, values]))[-24:]),
        last_words=" ".join(_WORD.findall(folders[-1] if is_index else f"{name} {values}")[:12]),
        depth=len(folders) - 1,
        is_index=is_index,
        pattern=hash63(pattern) if pattern != address else 0,
    )
