"""Choose a page's main text, and cut the rest out of its tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, compress

from turbohtml import Element

from thresher.models import limits
from thresher.models.arrays import Floats
from thresher.models.parsing.block_features import Clues, layout_of, names_of
from thresher.models.parsing.block_model import load_block_model
from thresher.models.parsing.outline import Block, Box, Outline

# Lost text is worse than a stray line, so the bar is below one half.
_IS_TEXT = 0.4
# The bar for a paragraph between two that are kept.
_MAY_BE_TEXT = 0.05
_LINES = frozenset({"li", "dt", "dd", "td", "th"})
_GROUPS = frozenset({"table", "ul", "ol", "dl"})
# A table with fewer of its blocks straight in cells lays out a page, and a list of that sort holds posts or cards.
_MOSTLY_ITEMS = 0.8
_PROSE = frozenset({"p", "pre", "h2", "h3", "h4", "li"})
_CELLS = frozenset({"td", "th"})


@dataclass(frozen=True, slots=True)
class MainText:
    """The verdict on each block of an outline, and on the page."""

    is_kept: list[bool]
    is_listing: bool


def choose_main_text(outline: Outline, clues: Clues) -> MainText:
    """Ask the model. Where it is sure of no block, the likeliest are the text."""
    if not outline.blocks:
        return MainText([], is_listing=False)
    names, texts = names_of(outline, clues), [block.text for block in outline.blocks]
    chances, listing = load_block_model().predict(layout_of(outline, clues, names), names, texts)
    is_kept = (chances >= min(_IS_TEXT, chances.max() / 2)).tolist()
    _close_gaps(outline, is_kept, chances)
    if sum(map(len, texts)) > limits.TEXT_CHARACTERS:
        before = accumulate((len(text) * kept for text, kept in zip(texts, is_kept, strict=True)), initial=0)
        is_kept = [kept and length < limits.TEXT_CHARACTERS for kept, length in zip(is_kept, before, strict=False)]
    return MainText(is_kept, is_listing=listing > 0.5)


def _close_gaps(outline: Outline, is_kept: list[bool], chances: Floats) -> None:
    """Keep the whole of a list or table that is mostly kept, and a paragraph between two kept siblings."""
    blocks = outline.blocks
    for box in outline.boxes:
        size = box.end - box.start
        if size / 2 <= sum(is_kept[box.start : box.end]) < size and any(part.tag in _GROUPS for part in box.elements):
            items = [block.start for block in blocks[box.start : box.end] if block.tag in _LINES]
            for place in items if len(items) > _MOSTLY_ITEMS * size else ():
                is_kept[place] = True
    for before, block, after in zip(blocks, blocks[1:], blocks[2:], strict=False):
        if is_kept[before.start] and is_kept[after.start] and before.parent == block.parent == after.parent:
            is_kept[block.start] |= block.tag in _PROSE and bool(chances[block.start] > _MAY_BE_TEXT)


def plain_text(blocks: Sequence[Block]) -> str:
    """Paragraphs with an empty line between them, items and rows on lines of their own, and tabs between cells."""
    parts = []
    before = cell_before = None
    for block in blocks:
        cell = next((element for element in block.elements if element.tag in _CELLS), None)
        if cell and cell_before:
            parts.append(_gap(cell_before, cell))
        elif before:
            parts.append("\n" if block.tag in _LINES and before.tag in _LINES else "\n\n")
        parts.append(block.text)
        before, cell_before = block, cell
    return "".join(parts)


def _gap(before: Element, cell: Element) -> str:
    """What parts two cells, with a tab for each empty one before the second in its row."""
    tabs = ""
    for sibling in cell.previous_siblings:
        tabs += "\t" * (isinstance(sibling, Element) and sibling.tag in _CELLS)
        if sibling == before:
            return tabs
    return f"\n{tabs}"


def prune(outline: Outline, is_kept: Sequence[bool]) -> None:
    """Remove from the tree the blocks that are not kept, and the images and rules that stand by none that is."""
    kept_before = list(accumulate(is_kept, initial=0))
    for ornament, place in outline.ornaments:
        if not any(is_kept[max(place - 1, 0) : place + 1]):
            ornament.extract()
    is_empty = [kept_before[box.end] == kept_before[box.start] for box in outline.boxes]
    for box in (*compress(outline.boxes, is_empty), *(block for block in outline.blocks if not is_kept[block.start])):
        if not is_empty[box.parent]:
            _remove(box, is_within_text=0 < kept_before[box.start] < kept_before[-1])


def _remove(box: Box, *, is_within_text: bool) -> None:
    if isinstance(box, Block) and not box.elements:
        for node in box.nodes:
            node.extract()
        return
    # A cell stays, empty, so that the others keep their columns. A picture outlives its caption.
    outermost = box.elements[-1]
    pictures = outermost.select("figure img") if is_within_text and box.end - box.start <= 2 else []
    outermost.replace_with(Element(outermost.tag if outermost.tag in _CELLS else "div", None, pictures))
