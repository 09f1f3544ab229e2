"""Write blocks as plain text."""

from collections.abc import Sequence

from turbohtml import Element

from thresher.models.parsing.outline import CELLS, ITEMS, Block


def plain_text(blocks: Sequence[Block]) -> str:
    """Paragraphs with an empty line between them, items and rows on lines of their own, and tabs between cells."""
    parts = []
    before = cell_before = None
    for block in blocks:
        cell = next((element for element in block.elements if element.tag in CELLS), None)
        if cell and cell_before:
            parts.append(_gap(cell_before, cell))
        elif before:
            parts.append("\n" if block.tag in ITEMS and before.tag in ITEMS else "\n\n")
        parts.append(block.text)
        before, cell_before = block, cell
    return "".join(parts)


def _gap(before: Element, cell: Element) -> str:
    """What parts two cells, with a tab for each empty one before the second in its row."""
    tabs = ""
    for sibling in cell.previous_siblings:
        tabs += "\t" * (isinstance(sibling, Element) and sibling.tag in CELLS)
        if sibling == before:
            return tabs
    return f"\n{tabs}"
