"""Read what its author says that a page is about: its own tags and categories."""

import re
from collections import defaultdict
from itertools import islice

import turbohtml
from turbohtml import Element

from thresher.models.parsing.head import Head, values_of

_TAG_LINKS = "a[href]:is([rel~=tag], [href*=tag], [href*=ategor], [href*='/label/'])"
_TAG_PATH = re.compile(r"\b(?:tags?|[ck]ategor(?:y|ies?|ien|ias?)|label)[/:=][^/?#]+/?(?:index\.html)?$", re.I)
_SITE_WIDE = "nav, aside, [role=navigation], [class*=cloud i], [class*=related], .sidebar, #sidebar, .widget, .menu"
_WRAPPERS = frozenset({"li", "span", "dd", "small"})
_SEPARATOR = re.compile("[,;，、]")
# A list that is longer is the site's tag cloud, or search-engine bait.
_MOST_TAGS = 12
_TAG_CHARACTERS = 40
_LINKS_READ = 300


def own_tags(head: Head, linked: list[str], *, is_dated: bool) -> tuple[str, ...]:
    """A page's tags. Keywords are often the whole site's, so they count only on a dated page that has no tags."""
    tags = [*head.tags, *linked]
    if not tags and is_dated:
        stated = [value for work in head.works for value in values_of(work, "keywords") if isinstance(value, str)]
        tags = _SEPARATOR.split((",".join(stated) or head.meta.get("keywords", ""))[:1_000])
        tags = tags if len(tags) <= _MOST_TAGS else []
    names = (" ".join(tag[:200].encode(errors="ignore").decode().lower().split()).lstrip("#") for tag in tags)
    return tuple(islice(dict.fromkeys(name for name in names if 0 < len(name) <= _TAG_CHARACTERS), _MOST_TAGS))


def linked_tags(tree: turbohtml.Document) -> list[str]:
    """The anchors of a page's links to its own tags, and not of those that every page of its site has."""
    lists: defaultdict[Element, list[str]] = defaultdict(list)
    for link in tree.select(_TAG_LINKS)[:_LINKS_READ]:
        if "tag" in (link.attr("rel") or "").split() or _TAG_PATH.search((link.attr("href") or "")[-200:]):
            holders = (node for node in islice(link.ancestors, 4) if type(node) is Element)
            lists[next((node for node in holders if node.tag not in _WRAPPERS), link)].append(link.text)
    own = (tags for holder, tags in lists.items() if len(tags) <= _MOST_TAGS and not holder.closest(_SITE_WIDE))
    # Its categories and its tags may be two lists. Any later ones belong to the teasers of other pages.
    return [tag for tags in islice(own, 2) for tag in tags]
