"""Read an HTML page: one parse gives its links, its metadata and its main text."""

import re
from itertools import compress, islice

from thresher.models.parsing.anchors import read_links
from thresher.models.parsing.dates import publication_date
from thresher.models.parsing.document import Document
from thresher.models.parsing.head import read_head
from thresher.models.parsing.main_text import choose_main_text, plain_text, prune
from thresher.models.parsing.markdown import to_markdown
from thresher.models.parsing.notation import rewrite_notation
from thresher.models.parsing.outline import read_outline
from thresher.models.parsing.signs import signs_of
from thresher.models.parsing.tree import parse_tree, remove_unseen

_TITLE_SEPARATOR = re.compile(r" [|—–·»-] ")
_HEADINGS = frozenset({"h1", "h2", "h3"})
# Enough to say what a page stresses; reference pages set thousands of words in bold.
_MARKED_NODES = 60


def parse_html(body: bytes, url: str, content_type: str) -> Document:
    """Decode a page as a browser would, and read it."""
    tree, encoding = parse_tree(body, url, content_type)
    head = read_head(tree, url)
    links = read_links(tree, url, encoding)
    published = publication_date(tree, head.meta, url)
    signs = signs_of(tree)
    rewrite_notation(tree)
    remove_unseen(tree)
    outline = read_outline(tree)
    main = choose_main_text(outline, head.clues)
    blocks = list(compress(outline.blocks, main.is_kept))
    text = plain_text(blocks)
    heading = next((block.text for block in (*blocks, *outline.blocks) if block.tag == "h1"), "")
    prune(outline, main.is_kept)
    marked = [
        (node.tag, node.text.strip()[:200])
        for node in islice(tree.iter_elements((*_HEADINGS, "strong", "b", "em")), _MARKED_NODES)
    ]
    return Document(
        title=_without_site_name(head.title or head.meta.get("og:title") or heading, heading)[:500],
        is_listing=main.is_listing,
        headings="\n".join(words for tag, words in marked if tag in _HEADINGS),
        emphasis="\n".join(words for tag, words in marked if tag not in _HEADINGS),
        summary=f"{head.description}\n{head.meta.get('keywords', '')}"[:1_000],
        text=text,
        markdown=to_markdown(tree.root, links.base) if tree.root and text else "",
        language=head.language,
        encoding=encoding,
        published=published,
        directives=head.directives,
        canonical=links.canonical,
        refresh=head.meta.get("refresh", ""),
        signs=signs,
        feed=links.feed,
        links=links.links,
        dropped_links=links.dropped,
    )


def _without_site_name(title: str, heading: str) -> str:
    """The part of a title such as "Sparrows | The Bird Site" that belongs to this page."""
    parts = _TITLE_SEPARATOR.split(title)
    if len(parts) == 1:
        return title
    return next((part for part in parts if part[:20] in heading), " ".join(parts[:-1]))
