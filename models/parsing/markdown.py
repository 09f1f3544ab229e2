"""Write Markdown that a CommonMark parser with tables reads back as the same text and structure."""

import re
import string
from collections import defaultdict
from urllib.parse import quote

from turbohtml import Element, Markdown, Node, Text

from thresher.models.parsing.code_blocks import language_of
from thresher.models.parsing.formulas import DELIMITER
from thresher.models.parsing.outline import INLINE, NO_TEXT, STRUCK, is_within_text, preformatted_text
from thresher.models.parsing.tables import is_empty, rewrite_table
from thresher.models.web.urls import resolve

_UNWRITTEN = frozenset((*NO_TEXT, *STRUCK, "colgroup"))
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_STRUCTURES = (*_HEADINGS, "ul", "ol", "li", "pre", "blockquote", "table")
_BLOCKS = (*_STRUCTURES, "p", "div", "hr")
_EMPHASES = ("b", "strong", "i", "em")
_WRITTEN = frozenset((*_STRUCTURES, *_EMPHASES, *"a br caption code div hr img p q tbody td tfoot th thead tr".split()))
_SYNONYMS = {"dir": "ul", "menu": "ul", "listing": "pre", "plaintext": "pre", "xmp": "pre"}
_SYNONYMS |= dict.fromkeys(("kbd", "samp", "tt"), "code")
_PLAIN = INLINE - _WRITTEN - _SYNONYMS.keys()
# Of lists and quotes. A list opens two levels, and parsers drop what lies below 20.
_DEEPEST = 8
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-url", "src")
_URL_CHARACTERS = "".join(set(string.punctuation) - set('`\\<>|"'))
# What a parser could take for an escape, code, emphasis, a tag, an entity or a link.
_MARKUP_IN_TEX = re.compile(r"\\[^a-zA-Z ]|[`*~\[\]]|(?<![^\W_])_|<(?! )|&[#\w]+;")
_BRACKETS = re.compile(r"\[([^\[\]]*)\](?![(:])")
_BARE_FORMULA = "tex"
# In a list, the writer leaves no blank line above a quote or a table, which then joins what is before it. A paragraph
# of this character, which no text still has, makes room, and is then removed.
_GAP = "\x01"
_GAP_LINES = re.compile(rf"^[ >]*+{_GAP}\n[ >]*+\n|{_GAP}", re.MULTILINE)

# Odd spaces, which the writer would spell as entities at the edge of a line, and control characters.
_ODD = re.compile("[\0-\x08\x0b-\x1f\x7f-\xa0\xad\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u2060\u3000\ufeff]")
# What `_amend` corrects in the writer's output. Code and escapes are matched so that they are passed over.
_AMENDMENTS = re.compile(
    r"""`(`*+).*?(?<!`)`\1(?!`)
    | \\(?P<underscore>(?<=[^\W_]\\)_(?=[^\W_])) | \\.
    | \n(?:(?<=[ ][ ]\n)|(?<=\\\n))(?P<indent>[ >]*+)(?=[|:][-|: ]*+$)
    | \n[ >]*+(?P<blank>\\)$
    | \n(?<=[-*+.)][ ]\n)(?:[ >]*+\n)*+(?P<item>[ >]*+)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The writer falls back on these where delimiters would not be read as such.
_TAG = re.compile("<(strong|em|code|br)>")
_TAG_OUTSIDE_CODE = re.compile(rf"`(`*+).*?(?<!`)`\1(?!`)|\\.|{_TAG.pattern}", re.DOTALL)
_DISPENSABLE = (":is(b, strong, i, em) :is(b, strong, i, em)", "b, strong, i, em", "b, strong, i, em, code")
_TEXT_BLOCKS = ", ".join((*_BLOCKS, "td", "th"))
_LONG_BLOCK = 5000  # Characters. Trying longer ones alone, at each level of nesting, would take quadratic time.
_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"), converters={_BARE_FORMULA: lambda formula, _: formula.text}
)

_Elements = defaultdict[str, list[Element]]  # By tag, in the page's order.


def text_as_markdown(text: str) -> str:
    """Plain text as paragraphs that keep their line breaks, with all that looks like markup escaped."""
    root = Element("div")
    for paragraph in re.split(r"\n\s*\n", _ODD.sub(_plain_character, "\n".join(text.splitlines()))):
        lines: list[Node] = [node for line in paragraph.strip().split("\n") for node in (Element("br"), Text(line))]
        root.append(Element("p", None, lines[1:]))
    return _AMENDMENTS.sub(_amend, root.to_markdown(_OPTIONS))


def to_markdown(root: Element, base_url: str) -> str:
    """An element as Markdown with no HTML in it, and with absolute links. The element is used up."""
    page = root.extract().wrap(Element("div"))
    _replace_odd_characters(page)
    fallbacks = set(page.select("noscript img"))  # Often copies of the lazy images before them.
    for pre in page.select("pre, listing, plaintext, xmp"):
        _flatten_code(pre)
    elements = _simplify(page)
    for formula in elements["var"]:
        _delimit(formula)
    _rewrite_images(elements["img"], fallbacks, base_url)
    _rewrite_links(elements["a"], base_url)
    for table in elements["table"]:
        rewrite_table(table)
    for tag in ("li", "ul", "ol", "blockquote", "pre", *_HEADINGS):
        for element in filter(is_empty, elements[tag]):
            element.tag = "div"
    if sum(len(elements[tag]) for tag in ("ul", "ol", "blockquote")) > _DEEPEST:
        _limit_depth(page)
    for line_break in elements["br"]:
        _end_paragraph(line_break)
    for styled in page.select("[style]"):  # The writer would take prose with "white-space: pre-wrap" for code.
        del styled.attrs["style"]
    crowded = [part for part in (*elements["blockquote"], *elements["table"]) if part.closest("ul, ol")]
    for part in crowded:
        part.insert_before(Element("p", None, [Text(_GAP)]))
    markdown = _write(page)
    return _AMENDMENTS.sub(_amend, _GAP_LINES.sub("", markdown) if crowded else markdown)


def _replace_odd_characters(page: Element) -> None:
    if _ODD.search(page.text):
        for node in page.descendants:
            if type(node) is Text and not node.data.isprintable():
                node.data = _ODD.sub(_plain_character, node.data)


def _simplify(page: Element) -> _Elements:
    """Leave only elements that the writer knows. Any other is a block, unless it is in the middle of a text."""
    for template in page.select("template"):
        template.replace_with(Element("div", None, [node for content in template for node in content]))
    elements: _Elements = defaultdict(list)
    for element in list(page.iter_elements()):
        tag = element.tag
        if tag in _UNWRITTEN:
            element.extract()
            continue
        if tag not in _WRITTEN and tag not in _PLAIN:
            tag = element.tag = _SYNONYMS.get(tag, "span" if is_within_text(element) else "div")
        elements[tag].append(element)
    _unmark_wrappers(elements)
    for holder in {item.parent for item in elements["li"] if not item.closest("ul, ol")}:
        if isinstance(holder, Element) and holder != page and not holder.select_one(":scope > :not(li)"):
            holder.wrap_children(Element("ul"))
    return elements


def _unmark_wrappers(elements: _Elements) -> None:
    """Take emphasis and code off what holds blocks, and keep inline elements from joining two lists into one."""
    for tag in (*_EMPHASES, "code"):
        for element in elements[tag]:
            if next(element.iter_elements(_BLOCKS), None) and not element.closest("pre"):
                element.tag = "span"
    for inner in (*elements["ul"], *elements["ol"]):
        while isinstance(outer := inner.parent, Element) and outer.tag in _PLAIN:
            outer.tag, inner = "div", outer


def _flatten_code(pre: Element) -> None:
    language = language_of(pre)
    pre.text = preformatted_text(pre)
    pre.attrs["class"] = f"language-{language}" if language else ""


def _delimit(formula: Element) -> None:
    """Put a formula between dollars, and in a code span too if a parser that knows no TeX would alter it."""
    if (delimiter := formula.attr(DELIMITER)) in {"$", "$$"} and (tex := " ".join(formula.text.split())):
        formula.text = tex = f"{delimiter}{tex}{delimiter}"
        has_markup = _MARKUP_IN_TEX.search(_BRACKETS.sub(r"(\1)", tex)) or formula.closest(", ".join(_EMPHASES))
        formula.tag = "code" if has_markup else _BARE_FORMULA
        if delimiter == "$$":
            formula.wrap(Element("div"))


def _absolute(href: str, base_url: str) -> str | None:
    href = href.strip()
    if href[:7].lower() == "mailto:":
        return f"mailto:{quote(href[7:], safe=_URL_CHARACTERS)}"
    address, _, fragment = href.partition("#")
    url = resolve(address, base_url)
    return url and quote(f"{url}#{fragment}" if fragment else url, safe=_URL_CHARACTERS)


def _rewrite_images(images: list[Element], fallbacks: set[Element], base_url: str) -> None:
    previous = None
    for image in images:
        alt = " ".join(_ODD.sub(_plain_character, image.attr("alt") or "").split())
        sources = [image.attr(name) for name in _LAZY_SOURCES]
        sources += (image.attr("data-srcset") or image.attr("srcset") or "").split()[:1]
        urls = (_absolute(source.rstrip(","), base_url) for source in sources if source and source.strip())
        url = next((url for url in urls if url and url.startswith("http")), None)
        is_spacer = not alt and not {image.attr("width"), image.attr("height")}.isdisjoint({"0", "1"})
        if is_spacer or (url and (url, alt) == previous and image in fallbacks):
            image.extract()
        elif url:
            image.attrs.clear()
            image.attrs.update(src=url, alt=alt)
        else:
            image.replace_with(Text(f" {alt} " if alt else ""))
        previous = (url, alt)


def _rewrite_links(links: list[Element], base_url: str) -> None:
    for link in links:
        href = link.attr("href")
        # A heading's link to itself is a permalink.
        is_useless = href is None or is_empty(link) or (href.startswith("#") and link.closest(", ".join(_HEADINGS)))
        url = None if is_useless or link.select_one("a[href]") else _absolute(href or "", base_url)
        link.attrs.clear()
        if not url:
            link.tag = "span"
        elif next(link.iter_elements(_BLOCKS), None):
            link.tag = "div"  # Markdown has no link around blocks, so it goes on their heading or first text.
            title = link.select_one(", ".join(_HEADINGS)) or link
            first = next((node for node in title.descendants if type(node) is Text and node.data.strip()), None)
            if anchor := first or title.select_one("img"):
                anchor.wrap(Element("a", {"href": url}))
        else:
            link.attrs["href"] = url
            _move_breaks(link)


def _move_breaks(link: Element) -> None:
    """Put a link on one line. A break at its end would keep emphasis around it from closing."""
    if breaks := link.select("br"):
        for line_break in breaks:
            line_break.replace_with(Text(" "))
        if link.text[-1].isspace():
            link.insert_after(Element("br"))


def _limit_depth(page: Element) -> None:
    depths: dict[Node | None, int] = {}
    nesting = [(element, element.parent) for element in page.select("ul, ol, blockquote, li")]
    for element, parent in nesting:
        outer = parent.closest("ul, ol, blockquote") if parent else None
        depths[element] = depths.get(outer, 0) + (element.tag != "li")
    for element, _ in nesting:
        if depths[element] > _DEEPEST:
            element.tag = "div"


def _end_paragraph(line_break: Element) -> None:
    """Make the second of two line breaks the end of a paragraph."""
    before = line_break.previous_sibling
    if type(before) is Text and before.data.isspace():
        before = before.previous_sibling
    if type(before) is Element and before.tag in {"br", "div"} and not line_break.closest("code"):
        line_break.tag = "div"


def _write(page: Element) -> str:
    """Write a tree, giving up the emphasis and code spans that only HTML could mark, in as few blocks as it can."""
    markdown = page.to_markdown(_OPTIONS)
    if not _has_tags(markdown):
        return markdown
    blocks = defaultdict(list)
    for element in page.select("b, strong, i, em, code"):
        blocks[element.closest(_TEXT_BLOCKS) or page].append(element)
    untested = []
    for block, inline in reversed(blocks.items()):
        if len(block.text) > _LONG_BLOCK:
            untested += inline
            continue
        for selector in _DISPENSABLE:
            if not _has_tags(block.to_markdown(_OPTIONS)):
                break
            _give_up(inline, selector)
    for selector in _DISPENSABLE:
        if not _has_tags(markdown := page.to_markdown(_OPTIONS)):
            return markdown
        _give_up(untested, selector)
    if _has_tags(markdown := page.to_markdown(_OPTIONS)):
        for line_break in page.select("br"):
            line_break.replace_with(Text(" "))
        markdown = page.strip_tags(_DISPENSABLE[-1]).to_markdown(_OPTIONS)
    return markdown


def _has_tags(markdown: str) -> bool:
    return bool(_TAG.search(markdown)) and any(match[2] for match in _TAG_OUTSIDE_CODE.finditer(markdown))


def _give_up(elements: list[Element], selector: str) -> None:
    for element in elements:
        if element.matches(selector):
            element.tag = "span"


def _plain_character(odd: re.Match[str]) -> str:
    return " " if odd[0].isspace() else ""


def _amend(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "underscore":  # In snake_case it is no markup.
            return "_"
        case "indent":  # The line would make a table of the one above.
            return f"{found[0]}\\"
        case "blank":  # A second line break, which would show as a backslash at the end of a block.
            return ""
        case "item":  # A blank line after a bare list marker would end the item, so its content moves up.
            if found.string.startswith("---", found.end()):  # With the marker, this would be one rule.
                return f"\n{found['item']}"
            return found["item"][found.start() - found.string.rfind("\n", 0, found.start()) - 1 :]
    return found[0]
