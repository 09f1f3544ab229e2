"""A page's text without its boilerplate."""

import html
import re

from resiliparse.extract.html2text import extract_plain_text

_FURNITURE = ["nav", "header", "footer", "aside", "[role=navigation]", "[class*=sidebar]", ".footer", "#footer"]
# A sentence or two.
_SHORT_TEXT = 200
_LONE_CHARACTER = re.compile(r">\s*+([\u0800-\uffff]|&#?\w++;)\s*+<")
_WORD_JOINER = "\u2060"


def main_text(markup: str) -> str:
    """The text of the article, with a line break after each block."""
    padded = _LONE_CHARACTER.sub(_pad, markup)
    text = extract_plain_text(
        padded, main_content=True, list_bullets=False, alt_texts=False, comments=False, post_meta=False
    ).replace(_WORD_JOINER, "")
    if len(text) >= _SHORT_TEXT:
        return text
    # Main-text extraction drops lists of links, but a table of contents has nothing else to be judged by.
    whole = extract_plain_text(markup, list_bullets=False, alt_texts=False, skip_elements=_FURNITURE)
    return whole if len(whole) > 2 * len(text) + _SHORT_TEXT or not text else text


def _pad(lone: re.Match[str]) -> str:
    """Give company to a character that is alone between tags, such as a dash or a Chinese word.

    Resiliparse means to drop only an icon font's private characters there, but drops nearly all of three bytes.
    """
    character = html.unescape(lone[1])
    is_at_risk = "\u0800" <= character < "\ue000" or character >= "\uf900"
    return lone[0].replace(lone[1], lone[1] + _WORD_JOINER) if is_at_risk else lone[0]
