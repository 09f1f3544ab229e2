"""Parse a body that is written in Markdown."""

import re

from markdown_it import MarkdownIt

from thresher.models import limits
from thresher.models.parsing.dates import parse_date
from thresher.models.parsing.document import Document, Link
from thresher.models.parsing.markdown import to_markdown
from thresher.models.parsing.notation import rewrite_notation
from thresher.models.parsing.outline import read_outline
from thresher.models.parsing.plain_text import plain_text
from thresher.models.parsing.tree import parse_tree, remove_unseen
from thresher.models.web.urls import resolve

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n(\w[\w-]* ?[:=].*?)\n\1(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"""^(title|author|date) ?[:=] *(?:"(.*)"|'(.*)'|([^\s\[{>|].*))""", re.MULTILINE)
_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parse_markdown(source: str, url: str, encoding: str) -> Document:
    """Read the page that a source renders to. All its blocks are main text."""
    source, fields = source[: limits.TEXT_CHARACTERS].replace("\r\n", "\n").strip("\n"), {}
    if matter := _FRONT_MATTER.match(source):
        fields = {name: "".join(spellings).strip()[:500] for name, *spellings in _FIELD.findall(matter[2])}
        source = source[matter.end() :].lstrip("\n")
    tree, _ = parse_tree(_RENDERER.render(source).encode(errors="replace"), url, "text/html; charset=utf-8")
    rewrite_notation(tree)
    remove_unseen(tree)
    text = plain_text(read_outline(tree).blocks)
    headings = [" ".join(node.text.split())[:200] for node in tree.select("h1, h2, h3")]
    anchors = [(resolve(node.attr("href") or "", url), node) for node in tree.select("a[href]")]
    links = {target: Link(target, node.text.strip()[:120]) for target, node in anchors if target and target != url}
    title = fields.get("title") or next(filter(None, headings), text.partition("\n")[0][:200])
    return Document(
        title=title,
        has_headline=bool(fields.get("title") or headings),
        headings="\n".join(headings[:60]),
        text=text,
        markdown=to_markdown(tree.root, url) if tree.root and text else "",
        author=fields.get("author", ""),
        published=parse_date(fields["date"]) if "date" in fields else None,
        encoding=encoding,
        links=tuple(links.values())[: limits.LINKS_PER_PAGE],
        dropped_links=max(len(links) - limits.LINKS_PER_PAGE, 0),
    )
