"""Cut a page into blocks of text, and keep the nesting of the elements around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from turbohtml import Element, Node, Text

# Elements whose content is code, a drawing, a control's options or a reading aid.
NO_TEXT = tuple(
    "head title link meta input source script style svg canvas iframe noembed video audio select datalist textarea "
    "rt rp".split()
)
# The elements that a browser lays out within a line.
INLINE = frozenset(
    "a abbr acronym b bdi bdo big blink cite code data dfn em font i ins kbd label mark nobr picture q rb ruby samp "
    "slot small span strong sub sup time tt u var wbr".split()
)
_BLOCKS = frozenset("div p li ul td tr br img".split())  # The commonest, which need no closer look.
STRUCK = frozenset({"del", "s", "strike"})
CELLS = frozenset({"td", "th"})
ITEMS = CELLS | {"li", "dt", "dd"}
_ORNAMENTS = frozenset({"img", "hr"})
_PREFORMATTED = frozenset({"pre", "xmp", "listing", "plaintext"})
_LISTS = frozenset({"ul", "ol", "nav"})
# Each list that is tried as a list of links is read once more, so the tries stop at this depth of elements.
_DEEPEST_LIST = 40
# Style sheets often set these apart, so two in a row may be two words with no space between them.
_SPACED = frozenset({"a", "span", "time", "label", "small"})
_CODE = "code, tt, kbd, samp, var"
_DESCRIBING = frozenset({"class", "id", "role", "itemprop", "itemtype", "aria-label", "rel", "data-testid"})
_HIDING = frozenset({"hidden", "style", "aria-hidden", "aria-modal"})
# Past this, a class list is utility classes, or the tags of a post.
_NAME_CHARACTERS = 120
# Soft hyphens, zero-width spaces, and the private characters of icon fonts.
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\ue000-\uf8ff]")
_BREAK = "\0"  # Stands for <br>. The parser leaves none in the text.


@dataclass(slots=True, eq=False)
class Box:
    """The blocks from `start` up to `end`, and the elements that hold just those, innermost first."""

    start: int
    end: int
    elements: list[Element] = field(default_factory=list)
    parent: int = -1  # A place in `Outline.boxes`.


@dataclass(slots=True, eq=False)
class Block(Box):
    """A paragraph, heading, item, cell or other run of text that no element's edge interrupts."""

    text: str = ""
    tag: str = ""  # Of the nearest element around it that is not inline.
    linked: int = 0  # How many of its characters are in links.
    inline: tuple[Element, ...] = ()  # The inline elements in which it starts.
    nodes: list[Text] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Outline:
    """A page's blocks in reading order, and the boxes of several blocks, each after those inside it."""

    blocks: list[Block]
    boxes: list[Box]  # The last is the whole page.
    ornaments: list[tuple[Element, int]]  # Each image and rule, with the number of blocks before it.


def describe(element: Element) -> str:
    """An element's tag, and the names that its authors gave it."""
    words = element.tag
    for name in element.attrs:
        if name in _DESCRIBING:
            words += f" {(element.attr(name) or '')[:_NAME_CHARACTERS]}"
        elif name not in _HIDING:
            continue
        elif name == "hidden" or (name == "style" and "none" in (element.attr(name) or "")):
            words += f" attr{name}"
        elif name != "style" and element.attr(name) == "true":
            words += f" aria{name[5:]}"
    return words


def is_within_text(element: Element) -> bool:
    """Whether a button or a custom element stands in the middle of a text. Otherwise it is taken for a block."""
    tag = element.tag
    return ("-" in tag or ":" in tag or tag in {"button", "math"}) and any(
        type(node) is Text and node.data.strip() for node in (element.previous_sibling, element.next_sibling)
    )


def preformatted_text(element: Element) -> str:
    """The text of a <pre>, whose <br> elements become line breaks in the tree too."""
    for line_break in element.select("br"):
        line_break.replace_with(Text("\n"))
    return element.text.rstrip().lstrip("\n")


def read_outline(root: Node) -> Outline:
    """Walk the tree once."""
    builder = _Builder()
    pieces, nodes, inline = builder.pieces, builder.nodes, builder.inline
    stack: list[tuple[Iterator[Node], Element, str, int]] = []
    children: Iterator[Node] = iter(root)
    links = 0
    closed: Element | None = None  # An inline element that has ended since the last text.
    while True:
        for node in children:
            if type(node) is Text:
                text = node.data
                if not nodes:
                    if text.isspace():
                        continue
                    builder.opening = tuple(inline[-3:])
                elif closed and _is_new_word(node, closed, pieces[-1], text):
                    text = node.data = f" {text}"
                pieces.append(text)
                nodes.append(node)
                closed = None
                if links:
                    builder.linked += len(text.strip())
            elif type(node) is Element:
                tag = node.tag
                if tag in INLINE or (tag not in _BLOCKS and is_within_text(node)):
                    stack.append((children, node, tag, -1))
                    inline.append(node)
                    links += tag == "a" and node.attr("href") is not None
                elif tag == "br":
                    builder.break_line()
                    continue
                elif tag in _ORNAMENTS:
                    if tag == "hr":
                        builder.end_block()
                    elif nodes:
                        pieces.append(" ")
                    builder.outline.ornaments.append((node, len(builder.outline.blocks)))
                    continue
                elif tag in STRUCK:
                    continue
                else:
                    if nodes:
                        builder.end_block()
                    if tag in _PREFORMATTED:
                        builder.add_preformatted(node)
                        continue
                    if tag in _LISTS and len(stack) < _DEEPEST_LIST and builder.add_link_list(node):
                        continue
                    stack.append((children, node, builder.tag, len(builder.outline.blocks)))
                    builder.tag = tag
                children = iter(node)
                break
        else:
            if not stack:
                return builder.finish()
            children, element, tag, start = stack.pop()
            if start < 0:
                inline.pop()
                links -= tag == "a" and element.attr("href") is not None
                closed = element if tag in _SPACED else None
            else:
                if nodes:
                    builder.end_block()
                builder.tag = tag
                builder.enclose(element, start)


def _inked(text: str) -> bytes:
    return text.encode("utf-8", "replace").translate(None, b" \t\r\n\xc2\xa0")


def _tidy(text: str) -> str:
    if (text := " ".join(text.split())).isprintable():
        return text
    lines = " ".join(_INVISIBLE.sub("", text).split()).split(_BREAK)
    return "\n".join(filter(None, map(str.strip, lines)))


def _is_new_word(node: Text, closed: Element, before: str, text: str) -> bool:
    """Whether a text that opens an element right after another, as in <a>Owls</a><a>Wrens</a>, lacks only a space."""
    last, first = before[-1:], text[:1]
    if not (first.isalnum() and (last.isalnum() or last in ":!?")) or node.previous_sibling is not None:
        return False
    if not isinstance(opened := node.parent, Element) or opened.tag not in _SPACED or opened.closest(_CODE):
        return False
    # Spans of one class are the pieces of a text. Others are its fields, if the case or a whole word shows a border.
    differ = "a" in {closed.tag, opened.tag} or (closed.tag, closed.attr("class")) != (opened.tag, opened.attr("class"))
    is_border = (first.isupper() and not last.isupper()) or first.isdigit() != last.isdigit()
    return differ and (is_border or (before.isalpha() and before.isascii() and len(before) > 2))


class _Builder:
    """The outline so far, and the block that is being read."""

    def __init__(self) -> None:
        self.outline = Outline([], [], [])
        self.pieces: list[str] = []
        self.nodes: list[Text] = []
        self.inline: list[Element] = []
        self.opening: tuple[Element, ...] = ()
        self.tag, self.linked = "", 0
        self._open: list[Box] = []  # Those that have no parent yet.

    def break_line(self) -> None:
        """One <br> starts a line, and two start a block."""
        pieces = self.pieces
        if pieces and (pieces[-1] == _BREAK or (pieces[-1].isspace() and pieces[-2] == _BREAK)):
            self.end_block()
        elif pieces:
            pieces.append(_BREAK)

    def end_block(self) -> None:
        if text := _tidy("".join(self.pieces)):
            self._add(text, self.tag, self.linked, self.opening, self.nodes.copy())
        self.pieces.clear()
        self.nodes.clear()
        self.linked = 0

    def add_preformatted(self, element: Element) -> None:
        if text := preformatted_text(element):
            self._add(text, "pre", sum(len(link.text) for link in element.select("a[href]")), (), [])
            self.outline.blocks[-1].elements.append(element)

    def add_link_list(self, element: Element) -> bool:
        """Take a list with nothing but plain links as one block. Menus would be most of a page's blocks otherwise."""
        anchors = [link.text for link in element.select("a[href]")]
        if len(anchors) < 2 or _inked("".join(anchors)) != _inked(element.text):
            return False
        if element.select_one("a :is(div, p, br, h1, h2, h3, h4, h5, h6)"):
            return False
        if text := _tidy(_BREAK.join(anchors)):
            self._add(text, element.tag, len(text), (), [])
            self.outline.blocks[-1].elements.append(element)
        return True

    def enclose(self, element: Element, start: int) -> None:
        """Close an element that began at a block."""
        end, unplaced, boxes = len(self.outline.blocks), self._open, self.outline.boxes
        if end > start and unplaced[-1].start == start:
            unplaced[-1].elements.append(element)
        elif end > start:
            while unplaced and unplaced[-1].start >= start:
                unplaced.pop().parent = len(boxes)
            boxes.append(Box(start, end, [element]))
            unplaced.append(boxes[-1])

    def finish(self) -> Outline:
        blocks, boxes = self.outline.blocks, self.outline.boxes
        for box in self._open:
            box.parent = len(boxes)
        boxes.append(Box(0, len(blocks), [], len(boxes)))
        return self.outline

    def _add(self, text: str, tag: str, linked: int, inline: tuple[Element, ...], nodes: list[Text]) -> None:
        blocks = self.outline.blocks
        blocks.append(Block(len(blocks), len(blocks) + 1, [], -1, text, tag, linked, inline, nodes))
        self._open.append(blocks[-1])
