"""Cut out of a page's tree all that is not its main text."""

from collections.abc import Sequence
from itertools import accumulate, compress

from turbohtml import Element

from thresher.models.parsing.outline import CELLS, Block, Box, Outline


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
    outermost.replace_with(Element(outermost.tag if outermost.tag in CELLS else "div", None, pictures))
