"""Label the pages of whole sites, with no one's help: what repeats across a site is no text."""

import random
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.webs import testweb
from fitting.examples import Example, read_example
from thresher.models.parsing.outline import Outline

# Shares of a site's pages. A block on more is its template, and one on fewer belongs to its pages.
_TEMPLATE, _OWN = 0.4, 0.1
# The body of a page is the smallest box with this share of its own prose.
_BODY_SHARE = 0.97
_SENTENCE = 60
_LISTING_PATH = re.compile(r"/(?:tags?|categor(?:y|ies)|archives?|page)(?:[/.]|$)|/index\d+\.html$")
_FURNITURE = "nav, aside, footer, [role=navigation]"


def site_pages(web: str, *, documents: int, listings: int) -> Iterator[Example]:
    """A fixed sample of the documents and listings of each site of a test web."""
    database = testweb.open_web(web)
    for (host,) in database.execute("select distinct host from page order by host").fetchall():
        query = "select path, labels from page where host = ? and type like 'text/html%' and length(body) < 300000"
        paths = sorted(database.execute(query, [host]))
        random.Random(host).shuffle(paths)
        chosen = dict.fromkeys([path for path, labels in paths if labels][:documents], False)
        chosen |= dict.fromkeys(
            [path for path, tags in paths if not tags and _LISTING_PATH.search(path)][:listings], True
        )
        read = []
        for path, is_listing in chosen.items():
            kind, body = database.execute(
                "select type, body from page where host = ? and path = ?", [host, path]
            ).fetchone()
            if page := read_example(web, f"http://{host}{path}", body, kind):
                page[0].is_listing = is_listing
                read.append(page)
        spread = Counter(text for example, _ in read for text in set(example.texts))
        for example, outline in read:
            _label(example, outline, np.array([spread[text] / len(read) for text in example.texts]))
            yield example


def _label(example: Example, outline: Outline, spread: np.ndarray) -> None:
    """Label the blocks that leave no doubt."""
    sizes = np.array([len(block.text) for block in outline.blocks])
    plain = sizes - [block.linked for block in outline.blocks]
    is_furniture = np.array([_is_furniture(block) for block in outline.blocks])
    is_own = (spread <= _OWN) & ~is_furniture
    is_prose = is_own & ((plain >= _SENTENCE) | (np.array(example.tags) == "pre"))
    if example.source == "manuals":  # Their tables of contents are the pages whose own text is nearly all links.
        linked = 1 - plain[is_own].sum() / max(sizes[is_own].sum(), 1)
        example.is_listing = True if linked > 0.8 else False if linked < 0.3 else None
    labels = example.labels
    if example.is_listing or not is_prose.any():
        labels[is_own & (sizes > 15)] = 1
        labels[(spread > _TEMPLATE) | is_furniture] = 0
        return
    running = np.append(0, np.cumsum(plain * is_prose))
    body = next(box for box in outline.boxes if running[box.end] - running[box.start] >= _BODY_SHARE * running[-1])
    places = np.arange(len(sizes))
    is_inside = (places >= body.start) & (places < body.end)
    first, last = np.flatnonzero(is_prose & is_inside)[[0, -1]]
    is_between = (places >= first) & (places <= last)
    is_linked = plain < sizes / 2
    labels[
        (~is_between & (spread > _TEMPLATE) & (is_linked | ~is_inside)) | (~is_inside & (is_linked | is_furniture))
    ] = 0
    labels[is_between & ~is_furniture] = 1
    labels[is_inside & is_own & ~is_linked & ((places > last) | (example.source == "manuals"))] = 1


def _is_furniture(block) -> bool:
    node = block.elements[0] if block.elements else block.nodes[0].parent
    return node.closest(_FURNITURE) is not None and node.closest("[role=note], [role=doc-footnote], .footnote") is None
