"""Read an HTML page: one parse gives its links, its metadata and its main text."""

from itertools import compress, islice

from thresher.models.parsing.anchors import read_links
from thresher.models.parsing.authors import read_author
from thresher.models.parsing.bylines import Bylines
from thresher.models.parsing.document import Document
from thresher.models.parsing.head import read_head
from thresher.models.parsing.main_text import choose_main_text
from thresher.models.parsing.markdown import to_markdown
from thresher.models.parsing.plain_text import plain_text
from thresher.models.parsing.pruning import prune
from thresher.models.parsing.publication import read_published
from thresher.models.parsing.signs import signs_of
from thresher.models.parsing.tags import linked_tags, own_tags
from thresher.models.parsing.titles import read_title
from thresher.models.parsing.translations import read_translations
from thresher.models.parsing.tree import parse_tree, visible_outline

_HEADINGS = frozenset({"h1", "h2", "h3"})
# Enough to say what a page stresses; reference pages set thousands of words in bold.
_MARKED_NODES = 60


def parse_html(body: bytes, url: str, content_type: str) -> Document:
    """Decode a page as a browser would, and read it."""
    tree, encoding = parse_tree(body, url, content_type)
    head = read_head(tree, url)
    links = read_links(tree, url, encoding)
    translations = read_translations(tree, links, encoding)
    signs = signs_of(tree)
    tags = linked_tags(tree)
    outline = visible_outline(tree)
    main = choose_main_text(outline, head.clues)
    blocks = list(compress(outline.blocks, main.is_kept))
    text = plain_text(blocks)
    title = read_title(head, outline, main)
    bylines = Bylines(outline, main, title.headline, url)
    published = read_published(head, bylines, text, is_listing=main.is_listing)
    author = read_author(head, bylines, is_listing=main.is_listing)
    prune(outline, main.is_kept)
    marked = [
        (node.tag, node.text.strip()[:200])
        for node in islice(tree.iter_elements((*_HEADINGS, "strong", "b", "em")), _MARKED_NODES)
    ]
    return Document(
        title=title.text,
        has_headline=title.has_headline,
        author=author,
        is_listing=main.is_listing,
        headings="\n".join(words for tag, words in marked if tag in _HEADINGS),
        emphasis="\n".join(words for tag, words in marked if tag not in _HEADINGS),
        summary=f"{head.description}\n{head.meta.get('keywords', '')}"[:1_000],
        tags=() if main.is_listing else own_tags(head, tags, is_dated=published is not None),
        text=text,
        markdown=to_markdown(tree.root, links.base) if tree.root and text else "",
        language=head.language,
        encoding=encoding,
        published=published,
        directives=head.directives,
        canonical=links.canonical,
        refresh=head.meta.get("refresh") or ("" if text else head.meta.get("noscript refresh", "")),
        signs=signs,
        feed=links.feed,
        links=links.links,
        translations=translations,
        dropped_links=links.dropped,
    )
