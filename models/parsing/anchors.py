"""Read a page's links, each with its anchor, the text around it and its DOM block."""

import re
from functools import lru_cache
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Text

from thresher.models import limits
from thresher.models.parsing.document import Kind, Link
from thresher.models.web.urls import is_file, origin_of, path_of, resolve

_MENUS = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]"
_BLOCKS = frozenset({"p", "ul", "ol", "dl", "table", "div", "section", "article", "nav", "pre", "body", "html"})
_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"})
_OF_COMMENTS = re.compile(r"comment|komment|comentari|коммент|评论|コメント", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"\s*(?:mailto|javascript|tel|ftp|data|news|file):", re.IGNORECASE)
# About a dozen words: on either side of a link, or in its anchor.
_CONTEXT_CHARACTERS = 80
_ANCHOR_CHARACTERS = 120

# The pages of one folder repeat each other's links.
_resolve = lru_cache(maxsize=20_000)(resolve)


class PageLinks(NamedTuple):
    """Where a page points."""

    base: str  # What its relative addresses are resolved against.
    links: tuple[Link, ...]  # One for each target.
    dropped: int
    canonical: str | None
    feed: str | None


def read_links(tree: turbohtml.Document, url: str, encoding: str) -> PageLinks:
    """Read anchors, frames, image maps, the next page, and the feed."""
    others = list(tree.iter_elements(("base", "link", "frame", "iframe", "area")))
    stated = next((href for node in others if node.tag == "base" and (href := node.attr("href"))), "")
    base = resolve(stated, url) or url
    links, dropped = _read_anchors(tree, base, encoding)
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
    return PageLinks(base, kept, dropped + len(links) - len(kept), canonical, feed and feed.url)


def _read_anchors(tree: turbohtml.Document, base: str, encoding: str) -> tuple[dict[str, Link], int]:
    navigation = set(tree.select(f":is({_MENUS}) a"))
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    root = origin_of(base) + "/"
    blocks: dict[Element | None, int] = {}
    links: dict[str, Link] = {}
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
        in_navigation = node in navigation
        earlier = links.get(target)
        if earlier and earlier.anchor and (in_navigation or not earlier.navigation):
            continue
        anchor = " ".join(node.text[: 4 * _ANCHOR_CHARACTERS].split()) or _image_text(node)
        context, block = ("", None) if in_navigation else _surroundings(node)
        number = blocks.setdefault(block, len(blocks))
        links[target] = Link(target, anchor[:_ANCHOR_CHARACTERS], context, number, in_navigation)
    return links, dropped


def _image_text(node: Element) -> str:
    image = node.select_one("img[alt]")
    return (image.attr("alt") if image else node.attr("title")) or ""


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
