"""Make each table either a plain grid, which Markdown can hold, or the blocks that it only lays out."""

import re

from turbohtml import Element

_PARTS = ("table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th")
# What a cell of data seldom holds. Under a row of column names, only code and other tables cast doubt on it.
_PAGE_CONTENT = "table, pre, h1, h2, h3, h4, h5, h6, blockquote, ul, ol, hr, p + p"
_LONG_CELL = 500  # Characters other than spaces: more than most paragraphs.
# A grid with more places than this for each cell is nearly all padding, and could be quadratic in the page's size.
_PLACES_PER_CELL = 20
_MOST_COLUMNS = 1000  # The limit on colspan in the HTML standard.
_SPAN = re.compile(r"\s*(\d{1,9})")

_Row = dict[int, Element]  # Cells by the column in which they start.


def rewrite_table(table: Element) -> None:
    """Rewrite a table, which must have a parent, before any that it holds."""
    if table.tag != "table":  # It was in a cell of data.
        return
    groups = sorted(
        table.select(":scope > :is(thead, tbody, tfoot)"), key=lambda g: (g.tag != "thead", g.tag == "tfoot")
    )
    rows = [[row.select(":scope > :is(td, th)") for row in group.select(":scope > tr")] for group in groups]
    cells = [cell for group in rows for row in group for cell in row]
    grid = [] if _is_layout(table, cells) else _lay_out(rows, _PLACES_PER_CELL * len(cells))
    columns = sorted({column for row in grid for column in row})
    if len(grid) < 2 or len(columns) < 2 or len(grid) * len(columns) > _PLACES_PER_CELL * len(cells):
        for part in (table, *table.select(":scope > *, :scope > * > tr"), *cells):
            part.tag = "div"
        return
    for caption in table.select(":scope > caption"):
        caption.tag = "div"
        table.insert_before(caption)
    if len(grid[0]) == 1 and 0 in grid[0] and grid[0][0].attr("colspan") and len(grid) > 2:  # A title over the columns.
        title = grid.pop(0)[0]
        title.tag = "div"
        table.insert_before(title)
    table.clear()
    for row in grid:
        table.append(line := Element("tr"))
        for column in columns:
            line.append(cell := row.get(column) or Element("td"))
            cell.attrs.clear()
    for inner in table.select("table"):
        for part in list(inner.iter_elements(_PARTS, include_self=True)):
            part.tag = "div"


def is_empty(element: Element) -> bool:
    """Whether an element shows neither text nor an image."""
    return not element.text.strip() and element.select_one("img") is None


def _is_layout(table: Element, cells: list[Element]) -> bool:
    """Whether a table says so, or most of its text is in cells that hold what pages hold."""
    if table.attr("role") in {"presentation", "none"}:
        return True
    if table.select_one(":scope > thead, :scope > * > tr > th"):
        heavy = [cell for cell in cells if cell.select_one("table") or "\n" in _code_in(cell)]
    else:
        heavy = [cell for cell in cells if cell.select_one(_PAGE_CONTENT) or _length(cell) > _LONG_CELL]
    return bool(heavy) and 2 * sum(map(_length, heavy)) > _length(table)


def _code_in(cell: Element) -> str:
    return "".join(pre.text.strip() for pre in cell.select("pre"))


def _length(element: Element) -> int:
    text = element.text
    return len(text) - sum(map(text.count, " \t\n"))


def _lay_out(groups: list[list[list[Element]]], most_places: int) -> list[_Row]:
    """The rows that show something, or none if the spans cover too many places. A span's text is in its first place."""
    grid = []
    for group in groups:
        above: list[tuple[int, int, int]] = []  # The first column, end column and end row of cells that reach down.
        for number, cells in enumerate(group):
            taken = sorted((span for span in above if span[2] > number), reverse=True)
            above, row, column = taken.copy(), {}, 0
            most_places -= len(taken)
            if most_places < 0:
                return []
            for cell in cells:
                while taken and taken[-1][0] <= column:
                    column = max(column, taken.pop()[1])
                if not is_empty(cell):
                    row[column] = cell
                end = column + min(_span(cell, "colspan") or 1, _MOST_COLUMNS)
                if (height := _span(cell, "rowspan")) != 1:
                    above.append((column, end, number + (height or len(group))))  # 0 reaches the group's end.
                column = end
            if row:
                grid.append(row)
    return grid


def _span(cell: Element, name: str) -> int:
    found = (value := cell.attr(name)) and _SPAN.match(value)
    return int(found[1]) if found else 1
