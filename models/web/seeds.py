"""Read seeds from text, CSV, OPML or a browser's bookmarks."""

import csv
import html
import io
import re
import warnings

from bs4 import BeautifulSoup
from w3lib.encoding import html_to_unicode

from thresher.models.errors import ThresherError
from thresher.models.web.urls import typed_url

_URL_HEADING = re.compile(
    r"\b(?:urls?|links?|address(?:es)?|seeds?|web ?sites?|sites?|feeds?|domains?|homepage)\b", re.I
)
_SCHEME = re.compile(r"\W*(?:https?|feed)://", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_OUTLINE = re.compile(r"<outline\b(.*?)(?=<outline\b|\Z)", re.IGNORECASE | re.DOTALL)
_PROBLEMS_SHOWN = 20


def read_seeds(content: bytes, name: str) -> list[str]:
    """The seeds in a file, in order. Every bad line is reported at once, by its number."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF", b"{\\rtf")):
        raise ThresherError(f"{name} is not a text file. Save it as plain text or CSV.")
    text = html_to_unicode(None, content)[1].translate(_INVISIBLE)
    if re.search(r"<opml\b|<outline\b", text, re.IGNORECASE):
        seeds = _from_opml(text)
    elif re.search(r"<a\s[^>]*href", text, re.IGNORECASE):
        seeds = _from_bookmarks(text)
    else:
        seeds = _from_rows(text, name)
    if not seeds:
        raise ThresherError(f"{name} holds no web address.")
    return list(dict.fromkeys(seeds))


def _from_opml(text: str) -> list[str]:
    # Real feed lists leave quotes and tags unescaped in their descriptions, and parsers then lose feeds.
    found = (
        re.search(r"""\bxmlUrl\s*=\s*(["'])(.+?)\1""", outline, re.IGNORECASE)
        or re.search(r"""\b(?:html)?url\s*=\s*(["'])(.+?)\1""", outline, re.IGNORECASE)
        for outline in _OUTLINE.findall(re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL))
    )
    # Only whole entities: the &copy in a raw "?a=1&copy=2" is part of the address.
    addresses = (re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), match[2]) for match in found if match)
    return [url for address in addresses if (url := typed_url(address))]


def _from_bookmarks(text: str) -> list[str]:
    with warnings.catch_warnings(action="ignore"):
        anchors = BeautifulSoup(text, "html.parser").find_all("a", href=True)
    return [url for anchor in anchors if _SCHEME.match(href := str(anchor["href"])) and (url := typed_url(href))]


def _from_rows(text: str, name: str) -> list[str]:
    rows = _split_rows(text)
    found = [{column: url for column, cell in enumerate(cells) if (url := _cell_url(cell))} for _, cells in rows]
    first = next((index for index, urls in enumerate(found) if urls), len(rows))
    # Above the first address, the last row that names a column of addresses is the header; the rest is a title.
    header = next((index for index in reversed(range(first)) if any(map(_is_heading, rows[index][1]))), None)
    if header is None:
        start = first if any(len(cells) > 1 for _, cells in rows[first:]) else 0
        columns = None
    else:
        start = header + 1
        columns = [column for column, cell in enumerate(rows[header][1]) if _is_heading(cell)]
    seeds, problems = [], []
    for (number, cells), urls in zip(rows[start:], found[start:], strict=True):
        named = [url for column, url in urls.items() if columns is None or column in columns]
        spelt_out = [url for column, url in urls.items() if _SCHEME.match(cells[column]) and url in named]
        if named:
            seeds += spelt_out or named
        elif header is None or cells != rows[header][1]:
            problems.append(f"  line {number}: {' '.join(cells).strip()[:80]!r}")
    if problems:
        more = [f"  and {len(problems) - _PROBLEMS_SHOWN:,} more"] * (len(problems) > _PROBLEMS_SHOWN)
        advice = f"{name} has lines with no web address. Correct them, or start them with #:"
        raise ThresherError("\n".join([advice, *problems[:_PROBLEMS_SHOWN], *more]))
    return seeds


def _split_rows(text: str) -> list[tuple[int, list[str]]]:
    """The cells of each row that is not empty or a comment, with its line number."""
    lines = [
        "" if re.match(r"\s*(?:#(?![,;\t])|sep=.\s*$)", line) else line for line in io.StringIO(text, newline=None)
    ]
    filled = [line.strip() for line in lines if line.strip()]
    # Commas and semicolons are legal in a URL, so they split cells only where the file shows itself a table.
    delimiter = max("\t,;|", key=lambda mark: sum(_splits_cells(line, mark) for line in filled))
    if not any(_splits_cells(line, delimiter) for line in filled):
        delimiter = "\t"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ThresherError(f"Line {reader.line_num} of the seed file cannot be read: {error}") from None
    return [(number, cells) for number, cells in rows if any(cells)]


def _splits_cells(line: str, mark: str) -> bool:
    before, found, after = line.partition(mark)
    inside_url = "/" in before.partition("://")[2] + before.partition("://")[0] and not before.endswith(('"', " "))
    return (
        bool(found)
        and " #" not in before
        and (mark == "\t" or not inside_url or not after or bool(_SCHEME.match(after)) or after[0] in ' "')
    )


def _is_heading(cell: str) -> bool:
    return len(cell) < 40 and bool(_URL_HEADING.search(cell.replace("_", " ")))


def _cell_url(cell: str) -> str | None:
    words = _LIST_MARK.sub("", cell).split()
    spelt_out = [word for word in words if _SCHEME.match(word)]
    if len(words) > 1 and not words[1].startswith("#"):
        return typed_url(spelt_out[0]) if len(spelt_out) == 1 else None
    return typed_url(words[0]) if words else None
