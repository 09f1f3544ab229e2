"""A small web of real prose: the docstrings of Python's standard library and of some installed packages.

Each group of packages is a site, with a page for each documented class and function. A portal links to the
sites. So a topic's pages lie behind index pages that say nothing about it, which makes real tunnels.
"""

import ast
import html
import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Each site, and the installed packages that it documents.
_SITES = {
    "numerics": (
        "scipy.signal",
        "scipy.linalg",
        "scipy.optimize",
        "scipy.interpolate",
        "scipy.ndimage",
        "scipy.spatial",
        "scipy.fft",
    ),
    "arrays": ("numpy.lib", "numpy.fft", "numpy.polynomial"),
    "language": ("gensim.models", "gensim.corpora"),
    "terminal": ("rich",),
    "templates": ("jinja2",),
    "python": ("asyncio", "email", "logging", "http"),
}
_SHORTEST_DOCSTRING = 200
_NAME = re.compile(r"\b[A-Za-z]\w{3,}\b")


@dataclass(slots=True)
class DemoPage:
    """One page. `site` numbers the server that has it; the portal is number zero."""

    site: int
    path: str
    title: str
    text: str = ""
    package: str = ""
    children: list["DemoPage"] = field(default_factory=list)
    parent: "DemoPage | None" = None


def build_web() -> list[DemoPage]:
    """All the pages, the portal first."""
    portal = DemoPage(0, "/", "A reading room", "Manuals for programmers, shelf by shelf.")
    pages = [portal]

    def add(parent: DemoPage, page: DemoPage) -> DemoPage:
        page.parent = parent
        parent.children.append(page)
        pages.append(page)
        return page

    for site, (name, packages) in enumerate(_SITES.items(), 1):
        home = add(portal, DemoPage(site, "/", f"The {name} shelf", "These manuals are kept here."))
        for package in packages:
            folder = f"/{package.replace('.', '/')}/"
            index = add(home, DemoPage(site, folder, package, f"The reference manual of {package}."))
            for title, text in dict(_docstrings(package)).items():
                add(index, DemoPage(site, f"{folder}{title}.html", title, text, package))
    return pages


def render(page: DemoPage, origins: list[str], by_title: dict[tuple[int, str], DemoPage]) -> bytes:
    """A page as HTML. A name in its text that has a page on the same site becomes a link."""

    def link(target: DemoPage) -> str:
        return f'<a href="{origins[target.site]}{target.path}">{html.escape(target.title)}</a>'

    def link_name(name: re.Match[str]) -> str:
        is_code = "_" in name[0] or name.string[name.start() - 1 : name.start()] in {"`", "."} or not name.start()
        target = by_title.get((page.site, name[0]))
        return link(target) if target and is_code else name[0]

    paragraphs = "".join(
        f"<p>{_NAME.sub(link_name, html.escape(part, quote=False))}</p>" for part in re.split(r"\n\s*\n", page.text)
    )
    items = "".join(f"<li>{link(child)}</li>" for child in page.children)
    up = f"<nav>{link(page.parent)}</nav>" if page.parent else ""
    title = html.escape(page.title)
    return (
        f'<!doctype html><html lang="en"><title>{title}</title>{up}<main>'
        f"<h1>{title}</h1>{paragraphs}<ul>{items}</ul></main>"
    ).encode()


def _docstrings(package: str) -> Iterator[tuple[str, str]]:
    # The sources are read, not imported, which is quicker and runs nothing.
    top, *rest = package.split(".")
    spec = importlib.util.find_spec(top)
    root = Path(spec.origin).parent if spec and spec.origin else Path(sysconfig.get_path("stdlib"), top)
    for path in sorted(root.joinpath(*rest).glob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                prose = re.split(r"\n\s*(?:Examples|References)\n\s*-{4,}", ast.get_docstring(node) or "")[0]
                if len(prose) >= _SHORTEST_DOCSTRING:
                    yield node.name, re.sub(r"\n\s*-{4,}", "\n", prose)
