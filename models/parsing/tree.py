"""Parse HTML into the tree that a reader would see."""

import re
from itertools import islice

import turbohtml
from turbohtml import Comment, Element, Node, Text
from w3lib.encoding import html_to_unicode

from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.outcomes import Outcome

# Elements whose content is code, a drawing, a control's options or a reading aid.
_NO_TEXT = (
    "head, link, meta, input, source, script, style, template, svg, canvas, iframe, noembed, video, audio, select,"
    " datalist, textarea, rt, rp, title"
)
_UNSEEN = (
    'span:is([hidden], [style*="display:none"], [style*="display: none"], .sr-only, .visually-hidden,'
    " .screen-reader-text)"
)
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
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    if len(markup) > limits.ELEMENTS and any(islice(tree.iter_elements(), limits.ELEMENTS, None)):
        raise PageError(Outcome.TOO_LARGE, f"more than {limits.ELEMENTS:,} elements")
    _refill_deepest(tree)
    if templates := tree.select("template"):
        _fill_templates(tree, templates)
    return tree, encoding


def remove_unseen(tree: turbohtml.Document) -> None:
    """Remove all that is no text to a reader. Hidden blocks stay, since most are closed tabs and accordions."""
    tree.remove(_NO_TEXT)
    for span in tree.select(_UNSEEN):
        if len(span.text) <= _HINT_CHARACTERS:
            span.extract()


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
