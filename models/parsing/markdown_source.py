"""Parse a body that is written in Markdown."""

import re

import turbohtml
from markdown_it import MarkdownIt

from thresher.models import limits
from thresher.models.parsing.dates import parse_date
from thresher.models.parsing.document import Document, Link
from thresher.models.web.urls import resolve

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n(\w[\w-]* ?[:=].*?)\n\1(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"""^(title|author|date) ?[:=] *(?:"(.*)"|'(.*)'|([^\s\[{>|].*))""", re.MULTILINE)
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parse_markdown(source: str, url: str, encoding: str) -> Document:
    """The source is the page's Markdown. Its text and links are those of the page that it renders to."""
    source, fields = source[: limits.TEXT_CHARACTERS].replace("\r\n", "\n").strip("\n"), {}
    if matter := _FRONT_MATTER.match(source):
        fields = {name: "".join(spellings).strip()[:500] for name, *spellings in _FIELD.findall(matter[2])}
        source = source[matter.end() :].lstrip("\n")
    tree = turbohtml.parse(_RENDERER.render(source)).remove("script, style")
    text = re.sub(r"\n{3,}", "\n\n", tree.text).strip()  # The renderer ends each block with a new line.
    headings = [" ".join(node.text.split())[:200] for node in tree.select("h1, h2, h3")]
    anchors = [(resolve(node.attr("href") or "", url), node) for node in tree.select("a[href]")]
    links = {target: Link(target, node.text.strip()[:120]) for target, node in anchors if target and target != url}
    title = fields.get("title") or next(filter(None, headings), text.partition("\n")[0][:200])
    return Document(
        title=title,
        has_headline=bool(fields.get("title") or headings),
        headings="\n".join(headings[:60]),
        text=text,
        markdown=source,
        author=fields.get("author", ""),
        published=parse_date(fields["date"]) if "date" in fields else None,
        encoding=encoding,
        links=tuple(links.values())[: limits.LINKS_PER_PAGE],
        dropped_links=max(len(links) - limits.LINKS_PER_PAGE, 0),
    )
