"""Read what `hreflang` says of a page's links."""

import turbohtml

from thresher.models import limits
from thresher.models.parsing.anchors import PageLinks
from thresher.models.parsing.document import Translation
from thresher.models.web.urls import resolve


def read_translations(tree: turbohtml.Document, links: PageLinks, encoding: str) -> tuple[Translation, ...]:
    """The targets that have a stated language: those of anchors, and the page's alternates other than feeds."""
    found = []
    for node in tree.select("a[hreflang], link[hreflang][rel~=alternate i]")[: limits.LINKS_PER_PAGE]:
        is_alternate = node.tag == "link"
        if is_alternate and "html" not in (node.attr("type") or "html").lower():
            continue
        target = resolve(node.attr("href") or "", links.base, encoding) if is_alternate else links.nodes.get(node)
        if target:
            found.append(Translation(target, (node.attr("hreflang") or "")[:20], is_alternate))
    return tuple(found)
