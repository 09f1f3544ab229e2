"""Undo what syntax highlighters do to a block of code, and find its language."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

_EDITORS = ".CodeMirror, .cm-editor, .ace_editor"
_EDITOR_LINES = ".CodeMirror-line, .CodeMirror-code pre, .cm-line, .ace_line"
_BLOCK_LINES = "div, p, li, tr"
_LINES = f"{_BLOCK_LINES}, .line, .code-line, .token-line, span[data-line]"
_GUTTER = re.compile(r"line[-_]?n(?:o|um|r)|gutter|\blnt?\b|(?:blob|ln|crayon)-num|\bgl\b", re.IGNORECASE)
_NUMBERS = re.compile(r"[\d\s.:|]*")
_COPY = 'button, [role=button], clipboard-copy, [class*="copy" i]'
_COPY_BUTTON = re.compile(r"copy.{0,6}(?:btn|button)|(?:btn|button).{0,6}copy", re.IGNORECASE)
# A wrapper's toolbar and a button's label are no longer than these, in characters that are not digits or spaces.
_TOOLBAR_CHARACTERS, _LABEL_CHARACTERS = 80, 30
_WRAPPER_NODES = 12  # An element with more children is a section of the page.
_NAME = r"([a-z][\w+#.-]{0,29})(?![^\s;])"
_LANGUAGE = re.compile(rf"(?:\blang(?:uage)?[-:]|\bhighlight-(?:source|text)-|\bbrush:\s*|\bsrc-){_NAME}")
# Classes that are a language's name only when they follow that of a highlighter.
_BARE_LANGUAGE = re.compile(
    rf"(?:^|\s)(?:sourcecode|hljs|highlight|syntaxhighlighter|code)\s+(?:(?:numbersource|nogutter)\s+)?{_NAME}"
)
_SPHINX_LANGUAGE = re.compile(rf"\bhighlight-{_NAME}")
_NO_LANGUAGE = frozenset(
    "auto chroma code default highlight hljs literal-block none notranslate plain plaintext text undefined".split()
)


def rewrite_code_blocks(tree: Node) -> None:
    """Make each block of code a <pre> with true line breaks, and without line numbers or buttons."""
    for editor in tree.select(f"div:is({_EDITORS})"):
        if lines := editor.select(_EDITOR_LINES):
            _fill(editor, lines)
    for table in reversed(tree.select("table")):
        _remove_numbered_table(table)
    for code in tree.select("code"):
        if code.select_one("br") and not code.closest("pre") and _is_alone(code):
            _wrap_code(code)
    seen: set[Element] = set()
    for pre in tree.select("pre"):
        _remove_controls(pre)
        _break_lines(pre)
        for wrapper in _wrappers(pre):
            if wrapper in seen:
                break
            seen.add(wrapper)
            if _letters(wrapper) - _letters(pre) > _TOOLBAR_CHARACTERS:
                break
            _remove_controls(wrapper)


def language_of(pre: Element) -> str:
    """The language that a block of code, its <code> or a wrapper names, if any."""
    for element in filter(None, (pre.select_one("code"), pre, *_wrappers(pre))):
        classes = (element.attr("class") or "").lower()
        found = _LANGUAGE.search(classes) or _BARE_LANGUAGE.search(classes)
        if not found and element.select_one(":scope > .highlight") and element != pre:
            found = _SPHINX_LANGUAGE.search(classes)
        for name in (element.attr("data-language"), element.attr("data-lang"), found and found[1]):
            if name and re.fullmatch(_NAME, name := name.lower()) and name not in _NO_LANGUAGE:
                return name
    return ""


def _wrappers(pre: Element) -> Iterator[Element]:
    for wrapper in islice(pre.ancestors, 3):
        if not isinstance(wrapper, Element) or wrapper.tag not in {"div", "figure"}:
            return
        if any(islice(wrapper[0].next_siblings, _WRAPPER_NODES, None)):
            return
        yield wrapper


def _letters(element: Element) -> int:
    return sum(len(word) for word in element.text.split() if not word.isdigit())


def _is_alone(code: Element) -> bool:
    beside = (*islice(code.previous_siblings, 2), *islice(code.next_siblings, 2))
    is_in_block = code.parent is not None and code.parent.matches("p, div, blockquote, figure")
    return is_in_block and all(isinstance(node, Text) and node.data.isspace() for node in beside)


def _wrap_code(code: Element) -> None:
    for node in code.descendants:
        if isinstance(node, Text):
            node.data = re.sub(r"[ \t\n]+", " ", node.data.strip("\n")).replace("\xa0", " ")
    code.wrap(Element("pre"))


def _fill(element: Element, lines: list[Element]) -> None:
    """Make an element the wrapper of a <pre> that holds some lines."""
    code = "\n".join(line.text.strip("\r\n\u200b").replace("\xa0", " ") for line in lines)
    language = next(filter(None, (line.closest("[data-language]") for line in lines[:1])), element)
    element.clear()
    element.tag = "div"
    element.append(Element("pre", {"data-language": language.attr("data-language") or ""}, [Text(code)]))


def _remove_numbered_table(table: Element) -> None:
    """Keep only the code of a table whose first column numbers the lines."""
    first = table.select_one("td")
    if not first or not _NUMBERS.fullmatch(first.text):
        return
    is_gutter = _GUTTER.search(first.attr("class") or "") or first.matches("[data-line-number], :has(pre)")
    if not is_gutter and not table.matches(".syntaxhighlighter > *"):
        return
    rows = [row.select(":scope > :is(td, th)") for row in table.select(":scope > * > tr")]
    if not rows or not all(len(cells) == 2 and _NUMBERS.fullmatch(cells[0].text) for cells in rows):
        return
    code = [cells[1] for cells in rows]
    if len(code) == 1 and len(blocks := code[0].select("pre")) == 1:
        table.replace_with(blocks[0])
    else:
        _fill(table, (code[0].select("div.line, div.crayon-line") if len(code) == 1 else None) or code)


def _remove_controls(element: Element) -> None:
    for gutter in element.select('[class*="line" i], [class*=gutter], [class*=-num], .ln, .lnt'):
        is_code = gutter.tag in {"pre", "code"} or gutter.select_one("pre")
        if not is_code and _GUTTER.search(gutter.attr("class") or "") and _NUMBERS.fullmatch(gutter.text):
            gutter.extract()
    for control in element.select(_COPY):
        label = control.text.strip().lower()
        is_button = control.matches("button, [role=button], clipboard-copy") or label in {
            "copy",
            "copy code",
            "copied!",
        }
        is_button = is_button or bool(_COPY_BUTTON.search(control.attr("class") or ""))
        is_code = control.tag in {"pre", "code"} or control.select_one("pre, code")
        if is_button and not is_code and len(label) <= _LABEL_CHARACTERS:
            control.extract()


def _break_lines(pre: Element) -> None:
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(pre.select(_LINES)):
        before, after = line.previous_sibling, line.next_sibling
        if after and not line.text.endswith("\n") and not after.text.startswith("\n"):
            line.append(Text("\n"))
        elif after and not line.text.endswith("\n") and isinstance(after, Element) and after.matches(_LINES):
            line.append(Text("\n"))  # The next line is empty, and the break that it starts with is its own.
        is_in_line = before and not before.text.endswith("\n") and before.text.strip()
        if is_in_line and line.matches(_BLOCK_LINES) and not (isinstance(before, Element) and before.matches(_LINES)):
            line.insert(0, Text("\n"))
