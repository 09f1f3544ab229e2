"""Choose a page's main text."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, compress

from thresher.models import limits
from thresher.models.arrays import Floats
from thresher.models.parsing.block_features import Clues, layout_of, names_of
from thresher.models.parsing.block_model import load_block_model
from thresher.models.parsing.outline import ITEMS, Box, Outline

# Lost text is worse than a stray line, so the bar is below one half.
_IS_TEXT = 0.4
# The bar for a paragraph between two that are kept.
_MAY_BE_TEXT = 0.05
_GROUPS = frozenset({"table", "ul", "ol", "dl"})
# A table with fewer of its blocks straight in cells lays out a page, and a list of that sort holds posts or cards.
_MOSTLY_ITEMS = 0.8
_PROSE = frozenset({"p", "pre", "h2", "h3", "h4", "li"})
_NAMED = "[class], [id], [role], [hidden], [style*=none], aside, nav, header, footer, button, form, figure"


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
    _keep_unnamed(outline, is_kept)
    if sum(map(len, texts)) > limits.TEXT_CHARACTERS:
        before = accumulate((len(text) * kept for text, kept in zip(texts, is_kept, strict=True)), initial=0)
        is_kept = [kept and length < limits.TEXT_CHARACTERS for kept, length in zip(is_kept, before, strict=False)]
    # A small home page gives the model little to go on, and is a listing if most of its text is links.
    is_portal = (
        clues.is_home_page and sum(2 * one.linked - len(one.text) for one in compress(outline.blocks, is_kept)) > 0
    )
    return MainText(is_kept, is_listing=listing > 0.5 or is_portal)


def _close_gaps(outline: Outline, is_kept: list[bool], chances: Floats) -> None:
    """Keep the whole of a list or table that is mostly kept, and a paragraph between two kept siblings."""
    blocks = outline.blocks
    for box in outline.boxes:
        size = box.end - box.start
        if size / 2 <= sum(is_kept[box.start : box.end]) < size and any(part.tag in _GROUPS for part in box.elements):
            items = [block.start for block in blocks[box.start : box.end] if block.tag in ITEMS]
            for place in items if len(items) > _MOSTLY_ITEMS * size else ():
                is_kept[place] = True
    for before, block, after in zip(blocks, blocks[1:], blocks[2:], strict=False):
        if is_kept[before.start] and is_kept[after.start] and before.parent == block.parent == after.parent:
            is_kept[block.start] |= block.tag in _PROSE and bool(chances[block.start] > _MAY_BE_TEXT)


def _keep_unnamed(outline: Outline, is_kept: list[bool]) -> None:
    """Keep all that has no class or id within the element that holds the article. Templates name their parts."""
    kept = list(compress(outline.blocks, is_kept))
    sizes: Counter[int] = Counter()
    for block in kept:
        sizes[block.parent] += len(block.text)
    number, size = sizes.most_common(1)[0]
    article = outline.boxes[number]
    tags = [element.tag for element in article.elements]
    if 2 * size <= sizes.total() or tags[:1] in ([], ["body"]):
        return
    start = article.start if "main" in tags or "article" in tags else max(article.start, kept[0].start)
    unnamed = {number}
    for place in range(number - 1, -1, -1):
        if outline.boxes[place].parent in unnamed and _is_unnamed(outline.boxes[place]):
            unnamed.add(place)
    for block in outline.blocks[start : article.end]:
        if not is_kept[block.start] and block.parent in unnamed and 2 * block.linked < len(block.text):
            is_kept[block.start] = _is_unnamed(block)


def _is_unnamed(box: Box) -> bool:
    return not any(element.matches(_NAMED) for element in box.elements)
