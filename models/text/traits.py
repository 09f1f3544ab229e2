"""What a page shows of itself apart from its text: its tags, its title, its URL and its build."""

import re
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from thresher.models.arrays import sum_by
from thresher.models.hashing import hash31
from thresher.models.links.clusters import FOLDER, cluster_names, url_shape
from thresher.models.parsing.document import Document
from thresher.models.text.lexicon import Lexicon, Tokens
from thresher.models.web.urls import origin_of, path_of

Traits: TypeAlias = NDArray[np.void]
# `share` is a word's part of the IDF of its tag, title or URL, in 255ths.
TRAIT = np.dtype([("key", "<u4"), ("place", "u1"), ("share", "u1")])
NO_TRAITS = np.zeros(0, TRAIT)
_MOST_WORDS = 40
_DIGITS = re.compile(r"\d+")
_INDEX = re.compile(r"(?<=/)(?:index|default)\.\w+$")
_NAME = re.compile(r"[^/~]+")


class Place(IntEnum):
    """Where a trait comes from. The keys of the first three are terms. They are stored, so they must never change."""

    TITLE_WORD = 0
    URL_WORD = 1
    TAG_WORD = 2
    TAG = 3
    FOLDER = 4
    BUILD = 5


def _key(place: Place, name: str) -> int:
    return hash31(f"{place} {name}")


IS_DATED = _key(Place.BUILD, "dated True")


def page_traits(document: Document, url: str, body: Tokens, lexicon: Lexicon) -> Traits:
    """The traits of a page."""
    address = _DIGITS.sub(" ", url_shape(url).words).lower()
    tokens, owners = lexicon.read_labels([document.title[:200], address, *document.tags])
    kept = np.flatnonzero(tokens["idf"])
    idf, owners = tokens["idf"][kept], owners[kept]
    shares = np.ceil(255 * (idf / sum_by(owners, idf, 0)[owners]).clip(max=1))
    words = zip(tokens["term"][kept].tolist(), np.minimum(owners, Place.TAG_WORD).tolist(), shares, strict=True)
    named = {
        Place.TAG: document.tags,
        Place.FOLDER: [cluster_names(url)[FOLDER]],
        Place.BUILD: _build(document, url, body),
    }
    others = [(_key(place, name), place, 255) for place, names in named.items() for name in names]
    return np.array([*list(words)[-_MOST_WORDS:], *others], TRAIT)


def _build(document: Document, url: str, body: Tokens) -> list[str]:
    """Sizes are given by their order of magnitude, so that pages of one kind share them."""
    origin, path = origin_of(url), _INDEX.sub("", path_of(url))
    sizes = {
        "words": len(body),
        "links": len(document.links),
        "links away": sum(not link.url.startswith(origin) for link in document.links),
        "headings": document.headings.count("\n"),
    }
    return [
        *(f"{name} {size.bit_length() // 2}" for name, size in sizes.items()),
        f"layout {_NAME.sub('x', path)}",
        f"depth {path.count('/')}",
        f"folder {path.endswith('/')}",
        f"numbered {bool(_DIGITS.search(path))}",
        f"listing {document.is_listing}",
        f"dated {document.published is not None}",
        f"capitals {int(10 * body['capital'].sum() / (len(body) + 1))}",
        f"stop words {int(10 * body['stop'].sum() / (len(body) + 1))}",
    ]
