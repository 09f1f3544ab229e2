"""Find the lines that may say who wrote a page and when: the short ones by its headline and at the ends of its text."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import compress, islice, takewhile

from turbohtml import Element

from thresher.models.parsing.main_text import MainText
from thresher.models.parsing.outline import Block, Outline, describe
from thresher.models.parsing.titles import POSTS, is_in, is_teaser

_LINE_CHARACTERS = 200  # A longer block is no byline.
_PROSE_CHARACTERS = 80  # The first block of the main text that is longer starts the prose.
# How many blocks may part a byline from the headline or the text: buttons, captions, a poster's profile.
_NEXT_TO = 5
_REACH = 14
_LEVELS = 12  # Of boxes around a line. The bound keeps deep markup cheap.
_OF_OTHERS = re.compile(
    r"(?<![a-z])(?:comments?(?![a-z]|[-_](?:count|link|open|closed))|comment(?:list|meta)|replies|today|current.?date"
    r"|clock|events?(?![a-z])|startdate|enddate|copyright|masthead|top.?bar|(?:wp|image|photo).?caption)"
    r"|^(?:nav|blockquote|figcaption)\b|schema.org/\w*event"
)
_COMMENTS = re.compile(
    r"(?i)(?:\w+\s)?(?:[ck]omm?ent(?:s?\b|a[ri])|responses? to|thoughts? on|replies"
    r"|reacties|комментар)|评论|コメント|댓글"
)
_BESIDE = re.compile(
    r"(?<![a-z])(?:related|recent|popular|teaser|sidebar|breadcrumb|prev(?:ious)?\b|next|caption)|^aside"
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


class Place(Enum):
    """Where a line stands."""

    HEADLINE = auto()  # Next to the headline.
    OPENING = auto()  # Elsewhere before the prose.
    TEXT = auto()  # Among its first or last paragraphs.
    FOOT = auto()  # After it.


class Bylines:
    """The lines of a page in which to look, and what their surroundings say of them."""

    def __init__(self, outline: Outline, main: MainText, headline: Block | None, url: str) -> None:
        self._outline, self._headline, self._url = outline, headline, url
        self._is_kept = main.is_kept
        kept = list(compress(outline.blocks, main.is_kept))
        self._top = headline.start if headline else kept[0].start if kept else 0
        paragraphs = (block.start for block in kept if block is not headline and len(block.text) > _PROSE_CHARACTERS)
        self._end = kept[-1].start if kept else 0
        self._prose = next((place for place in paragraphs if place >= self._top), min(self._top + _NEXT_TO, self._end))

    def __iter__(self) -> Iterator[tuple[Block, Place]]:
        """The likeliest first."""
        blocks, seen = self._outline.blocks, set()
        for numbers, place in self._stretches():
            for number in numbers:
                if 0 <= number < len(blocks) and number not in seen:
                    seen.add(number)
                    if len(blocks[number].text) <= _LINE_CHARACTERS and blocks[number] is not self._headline:
                        is_in_text = number > self._prose and self._is_kept[number] and place is not Place.HEADLINE
                        yield blocks[number], Place.TEXT if is_in_text else place

    def label_of(self, line: Block) -> str:
        """The block before, if it may be this one's label, as a term is its definition's."""
        before = self._outline.blocks[line.start - 1]
        is_label = line.start and before is not self._headline and len(before.text) < 30
        return before.text if is_label and not any(map(str.isdigit, before.text)) else ""

    def pieces_from(self, line: Block) -> list[str]:
        """The texts of a line's elements, or of its box's if it starts a box of three, as on a calendar's leaf."""
        box = self._outline.boxes[line.parent]
        blocks = self._outline.blocks[box.start : box.end] if (box.start, box.end - 3) == (line.start,) * 2 else [line]
        return [piece for block in blocks for node in block.nodes if (piece := node.data.strip())]

    def elements_under_headline(self) -> Iterator[Element]:
        """The headline's next siblings that have little text, or none and so no line."""
        heading = self._headline.elements[0] if self._headline and self._headline.elements else None
        siblings = (node for node in (heading.next_siblings if heading else ()) if isinstance(node, Element))
        return takewhile(lambda element: len(element.text) <= _PROSE_CHARACTERS, islice(siblings, 2))

    def is_foreign(self, line: Block) -> bool:
        """Whether a line belongs to a comment, an event, a quotation, a picture, a teaser, or the site's margins."""
        above = reversed(self._outline.blocks[max(line.start - _NEXT_TO, 0) : line.start + 1])
        heading = next((block for block in above if block.tag in _HEADINGS or block is self._headline), None)
        if heading and heading is not self._headline and is_teaser(heading, self._url):
            return True
        since_prose = self._outline.blocks[self._prose + 1 : line.start]
        if any(block.tag in _HEADINGS and _COMMENTS.match(block.text) for block in since_prose):
            return True
        for element in self._elements_around(line):
            if _OF_OTHERS.search(describe(element).lower()):
                return True
            is_margin = not self._top <= line.start <= self._prose and (
                element.tag in {"header", "footer"} or element.attr("id") in {"header", "footer"}
            )
            if is_margin and not element.closest(POSTS):
                return True
        top = self._outline.blocks[self._top]
        return line.start < self._top and is_in(top, "main") and not is_in(line, "main")

    def is_under_headline(self, line: Block) -> bool:
        """Whether the page has a headline, and a line comes after it."""
        return self._headline is not None and line.start > self._top

    def is_aside(self, line: Block) -> bool:
        """Whether a line is in a sidebar, a teaser or a caption. Some themes put the byline there."""
        return any(_BESIDE.search(describe(element).lower()) for element in self._elements_around(line))

    def _elements_around(self, line: Block) -> Iterator[Element]:
        """The elements around a line, innermost first, that hold neither the headline nor the start of the prose."""
        yield from reversed(line.inline)
        yield from line.elements
        box = self._outline.boxes[line.parent]
        for _ in range(_LEVELS):
            if box.start <= self._top < box.end or box.start <= self._prose < box.end:
                return
            yield from box.elements
            box = self._outline.boxes[box.parent]

    def _stretches(self) -> Iterator[tuple[range | list[int], Place]]:
        top, prose, end = self._top, self._prose, self._end
        yield [top, top + 1, top + 2, top - 1, top + 3, top - 2, top + 4, top + _NEXT_TO], Place.HEADLINE
        yield range(top, top + _REACH), Place.OPENING
        yield range(top, top - _NEXT_TO - 1, -1), Place.OPENING
        yield range(prose, max(prose - _REACH, top), -1), Place.OPENING
        yield range(prose, prose + _REACH), Place.OPENING
        yield range(max(end - 2, top), end + 1), Place.FOOT
        # A heading starts something else, such as the comments or other posts.
        foot = takewhile(lambda block: block.tag not in _HEADINGS, self._outline.blocks[end + 1 : end + _REACH])
        yield [block.start for block in foot], Place.FOOT
        yield range(end, end + _REACH), Place.TEXT
        yield range(top, top - _REACH, -1), Place.TEXT
