"""Read what a page states about itself in its markup: title, meta tags and JSON-LD."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import turbohtml

from thresher.models.parsing.block_features import Clues
from thresher.models.web.robots import ROBOT_NAME
from thresher.models.web.urls import path_of

_LINKED_TYPE = re.compile(r'"@type"\s*:\s*"(\w+)"')
# The schema.org types that stand for a page's own text, as the reviews, events and videos on it do not.
_WORK = re.compile(r"Article|Posting|Report|Recipe|Question|Episode|HowTo|^Blog$")
_JSON_START = re.compile(r"(?:\[\s*)?\{")
_DECODER = json.JSONDecoder(strict=False)  # Line breaks within strings are common.

Thing = dict[str, Any]  # A JSON-LD object.


@dataclass(frozen=True, slots=True, kw_only=True)
class Head:
    """A page's own statements."""

    url: str
    title: str  # Of the title element.
    language: str
    meta: dict[str, str]  # The first content under each name, property or http-equiv, in lower case.
    directives: tuple[str, ...]  # Its robots meta tags.
    cited_authors: list[str]  # Scholarly pages have a meta tag for each.
    tags: list[str]  # So has Open Graph for each of an article's tags.
    linked_data: list[str]  # The source of each JSON-LD script.
    things: list[Thing]  # The outermost objects of those scripts.
    works: list[Thing]  # Those that describe this page: its article, and then the web page itself.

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
        return Clues(self.title, " ".join(self.description.split()), names, is_home_page=path == "/")


def read_head(tree: turbohtml.Document, url: str) -> Head:
    """The statements of a page, wherever in it they stand."""
    meta: dict[str, str] = {}
    directives, scripts, tags, title = [], [], [], ""
    authors: dict[str, list[str]] = {"citation_author": [], "dc.creator": [], "dcterms.creator": []}
    for element in tree.iter_elements(("meta", "title", "script")):
        if element.tag == "meta":
            names = map(element.attr, ("name", "property", "itemprop", "http-equiv"))
            name, content = next(filter(None, names), "").lower(), element.attr("content") or ""
            meta.setdefault(f"noscript {name}" if name == "refresh" and element.closest("noscript") else name, content)
            if name in {"robots", ROBOT_NAME}:
                directives.append(content)
            elif name in authors:
                authors[name].append(content)
            elif name == "article:tag":
                tags.append(content)
        elif element.tag == "title":
            title = title or (element.text if element.namespace is turbohtml.Namespace.HTML else "")
        elif element.attr("type") == "application/ld+json":
            scripts.append(element.text)
    things = [thing for script in scripts for thing in _things_in(script)]
    return Head(
        url=url,
        title=" ".join(title[:2_000].split()),
        language=(tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang")))
        or meta.get("content-language", ""),
        meta=meta,
        directives=tuple(directives),
        cited_authors=next(filter(None, authors.values()), []),
        tags=tags,
        linked_data=scripts,
        things=things,
        works=[thing for thing in things if _WORK.search(type_of(thing))]
        + [thing for thing in things if type_of(thing).endswith("Page")],
    )


def type_of(thing: Thing) -> str:
    """The types of a JSON-LD object, in one string."""
    return " ".join(name for name in values_of(thing, "@type") if isinstance(name, str))


def values_of(thing: Thing, key: str) -> list[Any]:
    """The values of a property, which JSON-LD lets be one or several."""
    value = thing.get(key)
    return value if isinstance(value, list) else [value] if value else []


def text_of(thing: Thing, key: str) -> str:
    """A property's first string. Many sites escape it as if it were HTML."""
    text = next((value for value in values_of(thing, key) if isinstance(value, str)), "")
    return html.unescape(text[:1_000]).encode(errors="ignore").decode()  # JSON can spell lone surrogates.


def _things_in(script: str) -> Iterator[Thing]:
    try:
        # Some scripts are wrapped in a CDATA section, or end in a semicolon.
        start = _JSON_START.search(script)
        found = [_DECODER.raw_decode(script, start.start())[0]] if start else []
    except (ValueError, RecursionError):
        return
    for value in found:  # It grows as it is read.
        if isinstance(value, list):
            found += value
        elif isinstance(value, dict):
            yield value
            found += value.get("@graph"), value.get("mainEntity")
