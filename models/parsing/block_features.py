"""What the main-text model sees of a page: for each block and box, a bag of tokens and a row of measures."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from thresher.models.arrays import Floats, floats
from thresher.models.parsing.outline import Outline, describe

ROW_END = "\0"  # The parser leaves none in a page.
_CAMEL_HUMP = re.compile(r"[A-Z](?<=[a-z].)")
# All but letters, and the digits of headings and grids, parts words.
_NAME_CHARACTERS = bytes(code if code in b"\x00abcdefghijklmnopqrstuvwxyz123456" else 32 for code in range(256))
# Boilerplate gives itself away in its first words.
_OPENING_CHARACTERS = 28
# Characters outside links that make a block a sentence of prose.
_SENTENCE = 60
# The classes of characters that are counted. All others are class 0.
_CLASSES = (" ", "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", ",;、，", ".!?。！？।", "\n", "|·•»›/©:", "$€£(){}=")
_WIDE = len(_CLASSES) + 1
_CLASS_OF = np.zeros(0x10000, np.uint8)
_CLASS_OF[0x3040:0xD7B0] = _WIDE  # Chinese, Japanese and Korean, in which a character is worth about three.
for _number, _characters in enumerate(_CLASSES, 1):
    _CLASS_OF[list(map(ord, _characters))] = _number


@dataclass(frozen=True, slots=True)
class Clues:
    """What a page says of itself outside its body."""

    title: str
    description: str
    names: str  # The words of its path, and the types that it declares.
    is_home_page: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """A page as arrays, of NumPy or, for fitting, of PyTorch. Rows are its n blocks, and then its m boxes."""

    measures: Any  # (n + m, measures)
    named: Any  # (n + m,): the place of each row's names among the page's different ones.
    sizes: Any  # (n, 1): the length of each block.
    starts: Any  # (m,): each box's first block,
    ends: Any  # and the one after its last.
    parents: Any  # (n + m,): places among the boxes.
    by_start: Any  # (m,): the boxes in the order of their starts. Their own order is that of their ends.
    started: Any  # (n,): how many boxes start at or before each block,
    ended: Any  # and how many end before it.
    depths: Any  # (n, 1): the difference.


def names_of(outline: Outline, clues: Clues) -> list[str]:
    """For each block and box, the tags and names of its elements."""
    names = [
        " ".join([f"in{block.tag}", *map(describe, block.inline), *map(describe, block.elements)])
        for block in outline.blocks
    ]
    names += [" ".join(map(describe, box.elements)) for box in outline.boxes[:-1]]
    return [*names, clues.names]


def name_tokens(names: Iterable[str]) -> list[str]:
    """The words in names such as "entry-content mainColumn", with `ROW_END` between one row's and the next's."""
    spaced = _CAMEL_HUMP.sub(lambda hump: f" {hump[0]}", f" {ROW_END} ".join(names))
    return spaced.encode("ascii", "replace").lower().translate(_NAME_CHARACTERS).decode().split()


def text_tokens(texts: Iterable[str]) -> list[str]:
    """The same for each block's first words and last character."""
    return f" {ROW_END} ".join([f"{text[:_OPENING_CHARACTERS]} ${text[-1]}" for text in texts]).lower().split()


def layout_of(outline: Outline, clues: Clues, names: list[str]) -> Layout:
    """Measure each block and box of a page that has text."""
    count = len(outline.blocks)
    starts, ends, parents = (
        np.fromiter(map(attrgetter(name), chain(outline.blocks, outline.boxes)), int)
        for name in ("start", "end", "parent")
    )
    amounts = _amounts(outline, clues)
    running = np.zeros((count + 1, amounts.shape[1]))
    amounts.cumsum(0, out=running[1:])
    inside = running[ends] - running[starts]
    size, prose, blocks = inside[:, :1], inside[:, 1:2], (ends - starts)[:, None]
    # The title block, or else the first h1, is where the text most often starts.
    heading = np.argmax(amounts[:, 2] + amounts[:, 3] / 2)
    from_heading = running[starts, :2] - running[heading, :2]
    different = dict(zip(dict.fromkeys(names), range(len(names)), strict=False))
    named = np.fromiter(map(different.get, names), int)
    whole = running[-1, :2] + 1
    measures = np.hstack(
        [
            np.log1p(np.hstack([size, prose, blocks, size / blocks])) / 3 - 1,
            np.minimum(inside[:, 2:5], 1),
            np.sqrt(np.hstack([prose, inside[:, 5:]]).clip(0) / size),
            inside[:, :2] / whole,
            inside[:, :2] / (inside[count + parents, :2] + 1),
            running[starts, :2] / whole,
            1 - running[ends, :2] / whole,
            np.arcsinh(from_heading / 100) / 3,
            np.log(np.bincount(named))[named, None] / 3,
            starts[:, None] == starts[count + parents, None],
            ends[:, None] == ends[count + parents, None],
        ],
        dtype=np.float32,
    )
    by_start, places = np.argsort(starts[count:], kind="stable"), starts[:count]
    started = np.searchsorted(starts[count:][by_start], places, "right")
    ended = np.searchsorted(ends[count:], places, "right")
    return Layout(
        measures=measures,
        named=named,
        sizes=size[:count].astype(np.float32),
        starts=starts[count:],
        ends=ends[count:],
        parents=parents,
        by_start=by_start,
        started=started,
        ended=ended,
        depths=(started - ended)[:, None].astype(np.float32),
    )


def _amounts(outline: Outline, clues: Clues) -> Floats:
    """For each block: its size, its prose, three flags, and then the parts of its size that are of some sort."""
    texts = [block.text for block in outline.blocks]
    lengths, classes = np.array(list(map(len, texts))), _WIDE + 1
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    cells = np.repeat(np.arange(0, classes * len(texts), classes), lengths) + _CLASS_OF.take(codes, mode="clip")
    characters = np.bincount(cells, minlength=classes * len(texts)).reshape(-1, classes)
    size = lengths + 2 * characters[:, _WIDE]
    linked = size * np.minimum(np.array([block.linked for block in outline.blocks]) / lengths, 1)
    seen, title, opening = Counter(texts), clues.title, clues.description[:30] or "\0"
    columns = [
        size,
        (size - linked) * (size - linked >= _SENTENCE),
        np.fromiter(map(title.__contains__, texts), bool) & (len(title) < 3 * lengths),
        np.array([block.tag == "h1" for block in outline.blocks]),
        np.array([opening in text for text in texts]),
        linked,
        size * (np.fromiter(map(seen.get, texts), int) > 1),
    ]
    return floats(np.hstack([np.array(columns).T, characters[:, 1:_WIDE]]))
