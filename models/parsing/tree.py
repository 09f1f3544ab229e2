"""Parse HTML into the tree that a reader would see."""

import html
import re
from itertools import islice

import turbohtml
from turbohtml import Comment, Element, Node, Text
from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome
from thresher.models.parsing.notation import rewrite_notation
from thresher.models.parsing.outline import NO_TEXT, Outline, read_outline

_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCK_STYLE = re.compile(r"display\s*:\s*(?:block|flex|table)", re.IGNORECASE)
_LINES_STYLE = re.compile(r"white-space\s*:\s*pre", re.IGNORECASE)
# Hints for screen readers, the names of icons, a wiki's [edit], and what stands in for a plug-in.
_UNSEEN = (
    "span:is([hidden], .sr-only, .visually-hidden, .screen-reader-text, .mw-editsection), object,"
    " :is(i, span):is(.material-icons, .material-icons-outlined, .material-symbols-outlined, .material-symbols-rounded)"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.DOTALL)
# A hidden span this short is a hint for screen readers or scripts. A longer one is the rest of a "read more".
_HINT_CHARACTERS = 60
_DEPTH_LIMIT = 512
_HOLDERS_OF_TEXT = ":is(script, style, option, textarea, a[href], p, li, pre, h1, h2, h3):empty"
_SELF_CLOSED = re.compile(r"<((?!br\b)[A-Za-z][\w:-]*+)([^<>]*+)(?<=/)>")


def parse_tree(body: bytes, url: str, content_type: str) -> tuple[turbohtml.Document, str]:
    """Decode and parse a page as a browser does, and put its late parts in place. Gives its encoding too."""
    encoding, markup = html_to_unicode(content_type, body, url=url)
    if "xhtml" in content_type.lower() or markup.startswith("<?xml"):
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)  # An XML parser would refuse the many that are ill formed.
        markup = _CDATA.sub(lambda data: html.escape(data[1], quote=False), markup)
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    if len(markup) > limits.ELEMENTS and any(islice(tree.iter_elements(), limits.ELEMENTS, None)):
        raise PageError(Outcome.TOO_LARGE, f"more than {limits.ELEMENTS:,} elements")
    _refill_deepest(tree)
    if templates := tree.select("template"):
        _fill_templates(tree, templates)
    return tree, encoding


def visible_outline(tree: turbohtml.Document) -> Outline:
    """The blocks that a reader sees. The tree is changed to match, so read its head and links first."""
    rewrite_notation(tree)
    remove_unseen(tree)
    return read_outline(tree)


def remove_unseen(tree: turbohtml.Document) -> None:
    """Remove all that is no text to a reader. Hidden blocks stay, since most are closed tabs and accordions."""
    tree.remove(", ".join(NO_TEXT))
    for element in (*tree.select(_UNSEEN), *_apply_styles(tree)):
        if len(element.text) <= _HINT_CHARACTERS:
            element.extract()
    for cell in tree.select("span:is([role=cell], [role=columnheader], [role=listitem], [role=paragraph])"):
        cell.tag = "div"
    _remove_slugs(tree)


def _apply_styles(tree: turbohtml.Document) -> list[Element]:
    """Give elements the tags that their own styles amount to, and return the spans that those hide."""
    hidden = []
    for element in tree.select(":is(span, div, p)[style]"):
        style, is_span = element.attr("style") or "", element.tag == "span"
        if is_span and _HIDING_STYLE.search(style):
            hidden.append(element)
        elif is_span and "line-through" in style:
            element.tag = "del"
        elif is_span and _BLOCK_STYLE.search(style) and not element.closest("pre"):
            element.tag = "div"
        if _LINES_STYLE.search(style) and not element.closest("pre"):
            for text in [node for node in element if type(node) is Text and "\n" in node.data.strip()]:
                lines = [node for line in text.data.split("\n") for node in (Element("br"), Text(line))]
                text.replace_with(*lines[1:])
    return hidden


def _remove_slugs(tree: turbohtml.Document) -> None:
    """Remove the ids that repeat a heading. A section on "Related work" would pass for a box of related links."""
    for heading in tree.select(f":is({_HEADINGS})[id], :is(section, .section)[id] > :is({_HEADINGS})"):
        slug = re.sub(r"[\W_]", "", heading.text[:200].lower())
        for element in heading, heading.parent:
            if (
                isinstance(element, Element)
                and slug
                and re.sub(r"[\W_]", "", (element.attr("id") or "").lower()) == slug
            ):
                del element.attrs["id"]


def _refill_deepest(tree: turbohtml.Document) -> None:
    """At its limit of depth, the parser puts an element's text after it. Put that back, or scripts would be text."""
    is_deepest: dict[Node | None, bool] = {}
    for element in tree.select(_HOLDERS_OF_TEXT):
        if type(text := element.next_sibling) is Text and not text.data.isspace():
            if element.parent not in is_deepest:
                is_deepest[element.parent] = len(list(element.ancestors)) >= _DEPTH_LIMIT
            if is_deepest[element.parent]:
                element.append(text.extract())


def _fill_templates(tree: turbohtml.Document, templates: list[Element]) -> None:
    # React streams the content of <template id="B:7"> or "P:7" later, in <div hidden id="S:7">.
    streamed = {part.attr("id"): part for part in tree.select('[id^="S:"]')}
    for template in templates:
        name = template.attr("id") or ""
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            template.replace_with(*(node for content in template for node in content.children))
        elif name[:2] in {"B:", "P:"} and (part := streamed.pop(f"S:{name[2:]}", None)):
            if name[0] == "B":
                _remove_placeholder(template)
            if part not in template.ancestors:
                template.replace_with(*part.children)
        else:
            template.extract()


def _remove_placeholder(template: Element) -> None:
    """Remove what React shows while it waits: the nodes up to the comment that ends the boundary."""
    placeholder: list[Node] = []
    for node in template.next_siblings:
        if isinstance(node, Comment) and node.data.startswith(("$", "/$")):
            for waiting in placeholder:
                waiting.extract()
            return
        placeholder.append(node)
