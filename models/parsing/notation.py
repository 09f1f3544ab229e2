"""Rewrite formulas, code and headings, so that a page's text nodes say what a reader sees, once."""

from turbohtml import Node

from thresher.models.parsing.code_blocks import rewrite_code_blocks
from thresher.models.parsing.formulas import rewrite_formulas

_HEADINGS = "h1, h2, h3, h4, h5, h6, dt, caption, figcaption, summary"
_PERMALINK_SIGNS = " \t\n\xa0\u200b\ufe0e\ufe0f¶#§🔗⚓∞"
_PERMALINKS = "[aria-hidden=true], [class*=anchor i], [class*=permalink i], [class*=headerlink], [class*=hash-link]"


def rewrite_notation(tree: Node) -> None:
    """Change a tree in place. It must still have its scripts, since some hold formulas."""
    _remove_permalinks(tree)
    rewrite_formulas(tree)
    rewrite_code_blocks(tree)


def _remove_permalinks(tree: Node) -> None:
    for link in tree.select('a[href*="#"], a:not([href])'):
        text = link.text.strip()
        if heading := link.closest(_HEADINGS):
            is_sign = not text.strip(_PERMALINK_SIGNS) and not link.select_one("img")
            is_label = link.matches(_PERMALINKS) and any(word in text.lower() for word in ("link", "anchor", "section"))
            if is_sign or (is_label and text != heading.text.strip()):
                link.extract()
        elif text in {"¶", "🔗"} or (text in {"#", "§"} and link.matches(_PERMALINKS)):
            link.extract()
