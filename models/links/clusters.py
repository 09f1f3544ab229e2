"""Cluster URLs by host and path shape. Pages on one subject sit together, and so do pages of one kind."""

import math
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from thresher.models.hashing import hash63
from thresher.models.web.urls import host_of

# Host, top folder, folder and name prefix nest in each other. The series holds the pages reached along chains that may
# be endless; a template, the paths of one depth in one top folder, such as /tags/x/; and the last two, the pages of one
# listing, and its feed.
LEVELS = 8
HOST, TOP_FOLDER, FOLDER, PREFIX, SERIES, TEMPLATE, LISTING, LISTING_FEED = range(LEVELS)
NESTED = (HOST, TOP_FOLDER, FOLDER, PREFIX)
_EXTENSION = re.compile(r"\.\w{2,5}$")
_NUMBER = re.compile(r"\d+")
_NAME_PART = re.compile(r"[-_.]")
_WORD = re.compile(r"[^\W_]+[#+]*")
_QUERY_VALUE = re.compile(r"=[^&]*")
_INDEX_NAMES = frozenset({"", "index", "default"})
# How the common site generators address a listing's further pages and its feed,
_FURTHER = re.compile(
    r"(?:/page[/-]?|[?&](?:page|paged|start|offset)=)(?P<page>\d{1,5})(?:/|/index\.html|\.html?)?$"
    r"|/(?:(?:index|feed|atom|rss)\.(?:xml|rss|atom|json)|feed/?)$"
)
_LISTING_END = re.compile(
    r"(?:/index)?(?:(?<!\d)\d{1,2}\.html|\.html?|/)?$"
)  # Some number their pages, as in owls2.html.
# the listings of one subject or author,
_TAXONOMY = re.compile(
    r"/(?:tags?|categor\w+|topics?|labels?|series|authors?)/[^/]|/archives?/(?!\d+$)[^/]", re.IGNORECASE
)
# the listings of all,
_DIRECTORIES = frozenset({"tags", "tag", "categories", "category", "topics", "labels", "series"})
_ARCHIVES = frozenset({"archive", "archives", "posts", "post", "blog", "articles", "sitemap", "contents", "toc"})
# and their posts.
_DATED = re.compile(r"(?<!\d)(?:19|20)\d\d[/-]\d\d?[/-].*[^\W\d]")
# Later pages of a listing are all alike.
_DEEPEST_PAGE = 20


class UrlShape(NamedTuple):
    """What a URL's own text says."""

    clusters: tuple[int, ...]  # In the order of the constants above.
    words: str
    last_words: str  # Those of the last part that has any meaning.
    pattern: int  # The same for URLs that differ only in numbers and query values; zero if it has neither.
    form: tuple[float, ...]  # In the order of `FORM`.


FORM = (
    "folders",
    "is_index",
    "is_further_page",
    "page_depth",  # The log of its number among a listing's pages.
    "in_taxonomy",
    "is_directory",
    "is_archive",
    "is_dated",
    "name_length",  # As a log.
)


def cluster_names(url: str) -> tuple[str, ...]:
    """Readable names of the clusters that a URL belongs to."""
    path, _, query = url[url.index("/", 8) :].partition("?")
    folder, _, name = _NUMBER.sub("0", _EXTENSION.sub("", path)).rpartition("/")
    segments = folder.split("/")
    host, listing = host_of(url), listing_of(url)
    prefix = f"{name}?{_QUERY_VALUE.sub('', query)}" if query else ".".join(_NAME_PART.split(name)[:-1][:2])
    is_leaf = name not in _INDEX_NAMES
    return (
        host,
        f"{host}{'/'.join(segments[:2])}/**",
        f"{host}{folder}/",
        f"{host}{folder}/{prefix}*",
        f"{host} series",
        f"{host}/{segments[1] if len(segments) + is_leaf > 2 else ''} {len(segments)} {is_leaf}",
        f"{listing} pages",
        f"{listing} feed",
    )


def listing_of(url: str) -> str:
    """What the pages of one listing, and its feed, have in common."""
    return _LISTING_END.sub("", _FURTHER.sub("", url), count=1)


@lru_cache(maxsize=20_000)
def url_shape(url: str) -> UrlShape:
    """Analyse a resolved URL."""
    address = url[url.index("/", 8) :]
    further = _FURTHER.search(address)
    path, _, query = (address[: further.start()] or "/" if further else address).partition("?")
    *folders, name = _EXTENSION.sub("", unquote(path)).split("/")
    is_index = name in _INDEX_NAMES and not query
    values = " ".join(pair.partition("=")[2] for pair in unquote(query).split("&"))
    last_words = _WORD.findall(folders[-1] if is_index else f"{name} {values}")[:12]
    pattern, last = _QUERY_VALUE.sub("", _NUMBER.sub("0", address)), " ".join(last_words)
    page = int(further["page"] or 0) if further else 0
    return UrlShape(
        clusters=tuple(map(hash63, cluster_names(url))),
        words=" ".join(_WORD.findall(" ".join([*folders, name, values]))[-24:]),
        last_words=last,
        pattern=hash63(pattern) if pattern != address else 0,
        form=(
            len(folders) - 1,
            is_index,
            page > 0,
            math.log1p(min(page, _DEEPEST_PAGE)),
            bool(_TAXONOMY.search(path)),
            last.lower() in _DIRECTORIES,
            last.lower() in _ARCHIVES,
            bool(_DATED.search(path)),
            math.log1p(len(last)),
        ),
    )
