"""Write Markdown that a CommonMark parser with tables reads back as the same text and structure."""

import re

from turbohtml import Element, Markdown, Node, Text

# Odd spaces, which the writer would spell as entities at the edge of a line, and control characters.
_ODD = re.compile("[\0-\x08\x0b-\x1f\x7f-\xa0\xad\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u2060\u3000\ufeff]")
# Code and escapes are matched so that they are passed over.
_AMENDMENTS = re.compile(
    r"""`(`*+).*?(?<!`)`\1(?!`)
    | \\(?P<underscore>(?<=[^\W_]\\)_(?=[^\W_])) | \\.
    | \n(?<=[ ][ ]\n)(?P<indent>[ >]*+)(?=[|:][-|: ]*+$)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OPTIONS = Markdown()


def text_as_markdown(text: str) -> str:
    """Plain text as paragraphs that keep their line breaks, with all that looks like markup escaped."""
    root = Element("div")
    for paragraph in re.split(r"\n\s*\n", _ODD.sub(_plain_character, "\n".join(text.splitlines()))):
        lines: list[Node] = [node for line in paragraph.strip().split("\n") for node in (Element("br"), Text(line))]
        root.append(Element("p", None, lines[1:]))
    return _AMENDMENTS.sub(_amend, root.to_markdown(_OPTIONS))


def _plain_character(odd: re.Match[str]) -> str:
    return " " if odd[0].isspace() else ""


def _amend(match: re.Match[str]) -> str:
    """Unescape the _ in snake_case, where it is no markup, and escape a line that would underline a table's head."""
    return match["underscore"] or (match[0] if match["indent"] is None else f"{match[0]}\\")
