"""Read a page's links, each with its anchor, the text around it and its DOM block."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from thresher.models import limits
from thresher.models.parsing.document import Kind, Link
from thresher.models.web.urls import is_file, origin_of, resolve

_NAVIGATION = ":is(nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]) a"
_BLOCKS = frozenset({"p", "ul", "ol", "dl", "table", "div", "section", "article", "nav", "pre", "body", "html"})
_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml"})
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"\s*(?:mailto|javascript|tel|ftp|data|news|file):", re.IGNORECASE)
# About a dozen words: on either side of a link, or in its anchor.
_CONTEXT_CHARACTERS = 80
_ANCHOR_CHARACTERS = 120

# The pages of one folder repeat each other's links.
_resolve = lru_cache(maxsize=20_000)(resolve)


def read_links(tree: LexborHTMLParser, url: str, encoding: str, refresh: str) -> tuple[list[Link], int, str | None]:
    """The page's links, one for each target, the number that had to be dropped, and its canonical URL."""
    others = tree.css(
        "base[href], link[href]:is([rel~=alternate i], [rel~=canonical i]), frame[src], iframe[src], area[href]"
    )
    base = next((resolve(node.attrs["href"] or "", url) for node in others if node.tag == "base"), None) or url
    links, dropped = _read_anchors(tree, base, encoding)
    has_feed, canonical = False, None
    for node in others:
        attributes = node.attributes
        is_feed = (attributes.get("type") or "").lower() in _FEED_TYPES
        target = resolve(attributes.get("src") or attributes.get("href") or "", base, encoding)
        if target and is_feed and not has_feed:  # Later ones are for comments, or other formats of the first.
            has_feed = True
            links[target] = Link(target, attributes.get("title") or "", navigation=True, kind=Kind.FEED)
        elif node.tag == "link" and "canonical" in (attributes.get("rel") or "").lower():
            canonical = canonical or target
        elif target and node.tag not in {"base", "link"} and "nofollow" not in (attributes.get("rel") or ""):
            anchor = attributes.get("alt") or attributes.get("title") or ""
            links.setdefault(target, Link(target, anchor[:_ANCHOR_CHARACTERS], navigation=node.tag == "iframe"))
    if (match := _REFRESH.match(refresh)) and (target := resolve(match[1], base, encoding)):
        links.setdefault(target, Link(target))
    links.pop(url, None)
    kept = list(links.values())[: limits.LINKS_PER_PAGE]
    return kept, dropped + len(links) - len(kept), canonical


def _read_anchors(tree: LexborHTMLParser, base: str, encoding: str) -> tuple[dict[str, Link], int]:
    navigation = {node.mem_id for node in tree.css(_NAVIGATION)}
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    root = origin_of(base) + "/"
    blocks: dict[int, int] = {}
    links: dict[str, Link] = {}
    dropped = 0
    for node in tree.css('a[href]:not([href^="#"], [rel~=nofollow i])'):
        href = (node.attrs["href"] or "").partition("#")[0].strip()
        if not href:
            continue
        shared_base = base if href[0] == "?" else root if href[0] == "/" or href.startswith("http://") else folder
        target = _resolve(href, shared_base, encoding)
        if target is None:
            dropped += not (_OTHER_SCHEME.match(href) or is_file(base))
            continue
        in_navigation = node.mem_id in navigation
        earlier = links.get(target)
        if earlier and earlier.anchor and (in_navigation or not earlier.navigation):
            continue
        anchor = " ".join(node.text()[: 4 * _ANCHOR_CHARACTERS].split()) or _image_text(node)
        context, block = ("", 0) if in_navigation else _surroundings(node)
        block = blocks.setdefault(block, len(blocks))
        links[target] = Link(target, anchor[:_ANCHOR_CHARACTERS], context, block, in_navigation)
    return links, dropped


def _image_text(node: LexborNode) -> str:
    image = node.css_first("img[alt]")
    return (image.attrs["alt"] if image else node.attrs.get("title")) or ""


def _surroundings(node: LexborNode) -> tuple[str, int]:
    """The text on both sides of a link, and the identity of the block that holds it."""
    before, after = node.prev, node.next
    context = (before.text_content or "")[-_CONTEXT_CHARACTERS:] if before else ""
    if after:
        context += " " + (after.text_content or "")[:_CONTEXT_CHARACTERS]
    block = node
    for _ in range(8):  # Blocks are close; the bound keeps deep markup cheap.
        block = block.parent or block
        if block.tag in _BLOCKS:
            break
    return context.strip(), block.mem_id
