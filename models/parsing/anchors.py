"""Read a page's links, each with its anchor, the text around it and its DOM block."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from thresher.models import limits
from thresher.models.parsing.document import Kind, Link
from thresher.models.web.urls import is_file, origin_of, path_of, resolve

# The header and footer of an article are the article's own, and no landmarks (HTML-AAM 3.4).
_MENUS = "nav, aside, :is(header, footer):not(article *), [role=navigation], [role=banner], [role=contentinfo]"
_HEADINGS = ("h1", "h2", "h3", "h4")
_TEASER_LINKS = (
    ':is(h1, h2, h3, h4) a[href]:not([href^="#"]), a[href]:has(h1, h2, h3, h4), :is(article, li) > a[href]:empty'
)
_BLOCKS = frozenset({"p", "ul", "ol", "dl", "table", "div", "section", "article", "nav", "pre", "body", "html"})
_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"})
_OF_COMMENTS = re.compile(r"comment|komment|comentari|коммент|评论|コメント", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"\s*(?:mailto|javascript|tel|ftp|data|news|file):", re.IGNORECASE)
# About a dozen words: on either side of a link, or in its anchor.
_CONTEXT_CHARACTERS = 80
_ANCHOR_CHARACTERS = 120
# The opening of a teaser, which says what its page is about.
_TEASER_CHARACTERS = 300
# A teaser is the largest element around a heading, up to this far above it, that holds no other heading.
_TEASER_DEPTH = 4
_PAGE = frozenset({"body", "html", "main"})

# The pages of one folder repeat each other's links.
_resolve = lru_cache(maxsize=20_000)(resolve)


class PageLinks(NamedTuple):
    """Where a page points."""

    base: str  # What its relative addresses are resolved against.
    links: tuple[Link, ...]  # One for each target.
    dropped: int
    canonical: str | None
    feed: str | None
    nodes: dict[Element, str]  # The target of each anchor.


def read_links(tree: turbohtml.Document, url: str, encoding: str) -> PageLinks:
    """Read anchors, frames, image maps, the next page, and the feed."""
    others = list(tree.iter_elements(("base", "link", "frame", "iframe", "area")))
    stated = next((href for node in others if node.tag == "base" and (href := node.attr("href"))), "")
    base = resolve(stated, url) or url
    links, nodes, dropped = _read_anchors(tree, base, encoding)
    feeds, canonical = [], None
    for node in others:
        relations = (node.attr("rel") or "").lower().split()
        is_feed = "alternate" in relations and (node.attr("type") or "").lower() in _FEED_TYPES
        if node.tag in {"base", "link"} and not (is_feed or "canonical" in relations or "next" in relations):
            continue
        address, anchor = node.attr("src") or node.attr("href"), node.attr("alt") or node.attr("title") or ""
        if not address or not (target := resolve(address, base, encoding)):
            continue
        if is_feed:
            feeds.append(Link(target, anchor[:_ANCHOR_CHARACTERS], navigation=True, kind=Kind.FEED))
        elif "canonical" in relations:
            canonical = canonical or target
        elif "nofollow" not in relations:
            links.setdefault(
                target, Link(target, anchor[:_ANCHOR_CHARACTERS], navigation=node.tag in {"iframe", "link"})
            )
    # The others are for comments, or other formats of the same.
    if feed := min(feeds, key=lambda feed: bool(_OF_COMMENTS.search(path_of(feed.url) + feed.anchor)), default=None):
        links[feed.url] = feed
    links.pop(url, None)
    kept = tuple(links.values())[: limits.LINKS_PER_PAGE]
    return PageLinks(base, kept, dropped + len(links) - len(kept), canonical, feed and feed.url, nodes)


def _read_anchors(
    tree: turbohtml.Document, base: str, encoding: str
) -> tuple[dict[str, Link], dict[Element, str], int]:
    navigation, teasers = set(tree.select(f":is({_MENUS}) a")), _teasers(tree)
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    root = origin_of(base) + "/"
    blocks: dict[Element | None, int] = {}
    links: dict[str, Link] = {}
    nodes: dict[Element, str] = {}
    dropped = 0
    for node in tree.select('a[href]:not([href^="#"], [rel~=nofollow i])'):
        href = (node.attr("href") or "").partition("#")[0].strip()
        if not href:
            continue
        shared_base = (
            base if href[0] == "?" else root if href[0] == "/" or href.startswith(("http://", "https://")) else folder
        )
        target = _resolve(href, shared_base, encoding)
        if target is None:
            dropped += not (_OTHER_SCHEME.match(href) or is_file(base))
            continue
        nodes[node], earlier, in_navigation = target, links.get(target), node in navigation
        if node in teasers and not in_navigation and not (earlier and earlier.is_entry):
            anchor, context = teasers[node]
            # The teasers of a page are one list, however each is wrapped.
            links[target] = Link(target, anchor, context, blocks.setdefault(tree.root, len(blocks)), is_entry=True)
            continue
        if earlier and (earlier.is_entry or (earlier.anchor and in_navigation)):
            continue
        anchor = _words(node, _ANCHOR_CHARACTERS) or _label(node)[:_ANCHOR_CHARACTERS]
        # Of an author's links to one page, a date or "more" gives way to a much longer anchor.
        if not earlier or earlier.navigation or len(anchor) > 2 * len(earlier.anchor):
            context, block = ("", None) if in_navigation else _surroundings(node)
            links[target] = Link(target, anchor, context, blocks.setdefault(block, len(blocks)), in_navigation)
    return links, nodes, dropped


def _teasers(tree: turbohtml.Document) -> dict[Element, tuple[str, str]]:
    """The link of each teaser, with the text of its heading and the opening of the whole.

    The link is most of the heading, is around it, or is laid over the whole article with no text of its own.
    """
    if not (links := tree.select(_TEASER_LINKS)):
        return {}
    headings_in: dict[Node, list[Element]] = defaultdict(list)
    for heading in tree.iter_elements(_HEADINGS):
        for node in heading, *islice(heading.ancestors, _TEASER_DEPTH):
            headings_in[node].append(heading)
    found, words = {}, cache(_words)  # One heading may hold thousands of links.
    for link in links:
        around = (node for node in (link, *islice(link.ancestors, _TEASER_DEPTH)) if isinstance(node, Element))
        if own := [node for node in around if len(headings_in.get(node, ())) == 1 and node.tag not in _PAGE]:
            headline, anchor = words(headings_in[own[0]][0], _ANCHOR_CHARACTERS), link.text.strip()
            if 2 * len(anchor) >= len(headline) or (
                not anchor and own[0] == link.parent and own[0].tag not in _HEADINGS
            ):
                found[link] = headline, words(own[-1], _TEASER_CHARACTERS)
    return found


def _words(node: Element, most_characters: int) -> str:
    return " ".join(node.text[: 4 * most_characters].split())[:most_characters]


def _label(node: Element) -> str:
    image = node.select_one("img[alt]")
    return (image and image.attr("alt")) or node.attr("aria-label") or node.attr("title") or ""


def _surroundings(node: Element) -> tuple[str, Element]:
    """The text on both sides of a link, and the block that holds it."""
    before, after = node.previous_sibling, node.next_sibling
    context = before.data[-_CONTEXT_CHARACTERS:] if type(before) is Text else ""
    if type(after) is Text:
        context += " " + after.data[:_CONTEXT_CHARACTERS]
    block = node
    for _ in range(8):  # Blocks are close; the bound keeps deep markup cheap.
        if type(parent := block.parent) is not Element or (block := parent).tag in _BLOCKS:
            break
    return context.strip(), block
