"""Pages with a label for each block, to fit the main-text model on."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.labelled import pages
from thresher.models.arrays import Floats
from thresher.models.parsing.block_features import Layout, layout_of, names_of
from thresher.models.parsing.head import read_head
from thresher.models.parsing.outline import Outline
from thresher.models.parsing.tree import parse_tree, visible_outline
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of

_RUN = 3  # Words in a row that a block must share with the label.


@dataclass(kw_only=True)
class Example:
    """One page, and what is known of it."""

    source: str
    site: str
    url: str
    texts: list[str]
    tags: list[str]
    names: list[str]
    layout: Layout
    labels: Floats = field(init=False)  # The share of each block that is main text, or NaN where that is unknown.
    is_listing: bool | None = None
    scraps: list[str] = field(default_factory=list)  # The markup of small parts that are all boilerplate.
    classes: list[str] = field(default_factory=list)  # Of small parts that are all text.
    truth: dict[str, Any] = field(default_factory=dict)  # Its record in the labelled pages.


def read_example(source: str, url: str, body: bytes, content_type: str) -> tuple[Example, Outline] | None:
    """A page as the reader sees it, with no labels yet. None if it has no text."""
    tree, _ = parse_tree(body, url, content_type)
    clues = read_head(tree, url).clues
    outline = visible_outline(tree)
    if not outline.blocks:
        return None
    names = names_of(outline, clues)
    example = Example(
        source=source,
        site=site_of_host(host_of(url)),
        url=url,
        texts=[block.text for block in outline.blocks],
        tags=[block.tag for block in outline.blocks],
        names=names,
        layout=layout_of(outline, clues, names),
    )
    example.labels = np.full(len(outline.blocks), np.nan)
    return example, outline


def labelled_pages(source: str) -> Iterator[Example]:
    """The pages of `mixed`, whose whole text is known, or of `world`, which has snippets."""
    for page in pages.load(source):
        if not (read := read_example(source, page["url"], page["body"], page["type"])):
            continue
        example, outline = read
        example.truth = {name: value for name, value in page.items() if name != "body"}
        example.is_listing = page["kind"] in {"listing", "collection"}
        if "text" in page:
            example.labels = _by_text(example.texts, page["text"])
            example.scraps = _scraps(outline, example.labels)
            example.classes = _classes(outline, example.labels)
            if page["kind"] in {"article", "documentation", "forum"}:
                _doubt_ending(example)
        for label, snippets in enumerate((page.get("lacks", ()), page.get("has", ()))):
            for snippet in (" ".join(snippet.split()) for snippet in snippets):
                holders = [place for place, text in enumerate(example.texts) if snippet in text.replace("\n", " ")]
                if not label or len(holders) == 1:
                    example.labels[holders] = label
        yield example


def _doubt_ending(example: Example) -> None:
    """Unlabel the blocks after a label's end that are built like its text: the labels of long pages are cut short."""
    names, parents, count = example.names, example.layout.parents + len(example.texts), len(example.texts)
    builds = [(names[place], names[parents[place]], names[parents[parents[place]]]) for place in range(count)]
    if len(text := np.flatnonzero(example.labels > 0.5)):
        known = {builds[place] for place in text}
        example.labels[[place for place in range(text[-1] + 1, count) if builds[place] in known]] = np.nan


def _scraps(outline: Outline, labels: Floats) -> list[str]:
    """The markup of the small, named boxes of boilerplate that stand in a box with text."""
    has_text = [bool(np.nanmax(labels[box.start : box.end], initial=0) > 0.5) for box in outline.boxes]
    return [
        markup
        for box in (*outline.blocks, *outline.boxes)
        if box.elements and has_text[box.parent] and box.end - box.start <= 8 and not labels[box.start : box.end].any()
        if (outermost := box.elements[-1]).attr("class") and outermost.tag in {"div", "section", "aside", "details"}
        if len(outermost.text) < 600 and len(markup := outermost.html) < 5_000
    ]


def _classes(outline: Outline, labels: Floats) -> list[str]:
    small = (box for box in outline.boxes if box.end - box.start <= 6 and labels[box.start : box.end].min() > 0.9)
    return sorted({name for box in small for element in box.elements if (name := element.attr("class"))})[:20]


def _by_text(texts: list[str], wanted: str) -> Floats:
    """The share of each block's words that lie in a run of words which the label has too.

    A short block is matched with its neighbours' words, or as a whole line of the label. Of several blocks with one
    text, only as many count as the label has, those with the best neighbours first.
    """
    label = pages.words(wanted)
    runs = set(zip(*(label[start:] for start in range(_RUN)), strict=False))
    lines = Counter(" ".join(pages.words(line)) for line in re.split(r"\n|\t| \| ", wanted))
    blocks = [pages.words(text) for text in texts]
    words = [word for block in blocks for word in block]
    matched = np.zeros(len(words), bool)
    for start, run in enumerate(zip(*(words[start:] for start in range(_RUN)), strict=False)):
        if run in runs:
            matched[start : start + _RUN] = True
    keys = [" ".join(block) for block in blocks]
    parts = np.split(matched, np.cumsum([len(block) for block in blocks])[:-1])
    shares = np.array([part.mean() if len(part) else np.nan for part in parts])
    known = np.nan_to_num(shares)
    support = np.convolve(np.pad(known, 3), np.ones(7), "valid")
    shares[[bool(key) and key in lines for key in keys]] = 1
    whole, used = f" {' '.join(label)} ", Counter()
    repeated = {key for key, count in Counter(keys).items() if count > 1 and key}
    for place in np.argsort(-support, kind="stable"):
        if (key := keys[place]) in repeated and shares[place]:
            used[key] += 1
            if used[key] > max(whole.count(f" {key} ") if len(blocks[place]) >= _RUN else lines[key], 1):
                shares[place] *= len(blocks[place]) < _RUN and support[place] > 5
    return shares
