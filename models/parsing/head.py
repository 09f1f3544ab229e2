"""Read what a page states about itself in its markup: title, meta tags and JSON-LD."""

import re
from dataclasses import dataclass

import turbohtml

from thresher.models.parsing.block_features import Clues
from thresher.models.web.robots import ROBOT_NAME
from thresher.models.web.urls import path_of

_LINKED_TYPE = re.compile(r'"@type"\s*:\s*"(\w+)"')


@dataclass(frozen=True, slots=True, kw_only=True)
class Head:
    """A page's own statements."""

    url: str
    title: str  # Of the title element.
    language: str
    meta: dict[str, str]  # The first content under each name, property or http-equiv, in lower case.
    directives: tuple[str, ...]  # Its robots meta tags.
    linked_data: list[str]  # The source of each JSON-LD script.

    @property
    def description(self) -> str:
        """The page's summary of itself."""
        return self.meta.get("description") or self.meta.get("og:description", "")

    @property
    def clues(self) -> Clues:
        """What of this bears on the main text."""
        path = path_of(self.url)
        types = " ".join(name for script in self.linked_data for name in _LINKED_TYPE.findall(script))
        dated = "published" * ("article:published_time" in self.meta)
        names = f"{'homepage' if path == '/' else path[:200]} {self.meta.get('og:type', '')} {dated} {types}"
        return Clues(self.title, " ".join(self.description.split()), names)


def read_head(tree: turbohtml.Document, url: str) -> Head:
    """The statements of a page, wherever in it they stand."""
    meta: dict[str, str] = {}
    directives, scripts, title = [], [], ""
    for element in tree.iter_elements(("meta", "title", "script")):
        if element.tag == "meta":
            names = map(element.attr, ("name", "property", "itemprop", "http-equiv"))
            name, content = next(filter(None, names), "").lower(), element.attr("content") or ""
            meta.setdefault(name, content)
            if name in {"robots", ROBOT_NAME}:
                directives.append(content)
        elif element.tag == "title":
            title = title or (element.text if element.namespace is turbohtml.Namespace.HTML else "")
        elif element.attr("type") == "application/ld+json":
            scripts.append(element.text)
    return Head(
        url=url,
        title=" ".join(title[:2_000].split()),
        language=(tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang")))
        or meta.get("content-language", ""),
        meta=meta,
        directives=tuple(directives),
        linked_data=scripts,
    )
