"""Put each formula in the tree once, as TeX where the page has it, and write powers with a caret."""

import re
from itertools import takewhile

from turbohtml import Element, Node, Text

# A formula becomes a <var> with this attribute, whose value is the delimiter that TeX would put around it.
DELIMITER = "data-tex-delimiter"

# What KaTeX, MathJax 3 and MediaWiki put around a formula's MathML and its picture, outermost first.
_RENDERINGS = (".katex-display, .mwe-math-element, mjx-container", ".katex, .MathJax, .MathJax_CHTML, .MathJax_SVG")
_DISPLAYED = '[display=block], [display=true], [mode=display], [type*="display"], [class*=display], div'
_DELIMITED = re.compile(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$([^$]+)\$|(\\begin\{.+\})", re.DOTALL)
_STYLED = re.compile(r"\{\\(?:display|text)style\b(.*)\}")
_TEX_COMMENT = re.compile(r"(?<!\\)%.*\n")
_TEX_COMMAND = re.compile(r"\\[a-zA-Z]+[{_^]|[_^]\{")
_TEX_SERVICE = re.compile(r"\b(?:latex|mathtex|mimetex|tex)\.\w+[./?]")
_MATHML = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msub": "{}_{{{}}}",
    "msup": "{}^{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munder": "{}_{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_MATHML_CHARACTERS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}%#&$_"} | {"\\": r"\backslash "} | dict.fromkeys("\u2061\u2062\u2063\u2064", " ")
)

# A number that is no year, a short symbol or unit, or a bracket that does not close on a word or a year.
_BASE = re.compile(
    r"(?:(?<!\d)(?!(?:19|20)\d\d$)\d+|(?<![^\W\d])(?:[A-Za-zµ\u0370-\u03ff]{1,2}|sin|cos|tan|log|mol|sec)"
    r"|(?<![^\W\d]{4})(?<!\d{4})[)\]|])$"
)
_EXPONENT = re.compile(r"[-−–+]?[\w(][\w\s.,+\-−–*/×·^()=]*")
_SIMPLE_EXPONENT = re.compile(r"[-−–]?(?:\d+(?:\.\d+)?|\w)")
# The endings of ordinals and abbreviations, as in 1st, 2e, 3º, Mme and TM.
_ENDING = re.compile(r"[eoaºª]|[^\W\d]{2,}\.?")
_FOOTNOTES = re.compile(r"\d{1,3}(?:\s*[,–-]\s*\d{1,3})*")
_PRICE = re.compile(r"[$€£¥₹]\s?[\d,.]*\d$")


def rewrite_formulas(tree: Node) -> None:
    """Replace the renderings of each formula by its source."""
    scripts, mathml = tree.select('script[type^="math/tex"]'), tree.select("math")
    marked, images, powers = tree.select(".math, .arithmatex"), tree.select("img[alt]"), tree.select("sup")
    for script in scripts:
        # MathJax 2 puts a preview and a rendering before the source.
        before = (node for node in script.previous_siblings if not (isinstance(node, Text) and node.data.isspace()))
        for rendering in list(takewhile(_is_mathjax, before)):
            rendering.extract()
        _replace(script, script.text, is_displayed=script.matches(_DISPLAYED))
    for math in mathml:
        whole = next(filter(None, map(math.closest, _RENDERINGS)), math)
        _replace(whole, _tex_of(math), is_displayed=math.matches(_DISPLAYED) or whole.matches(_DISPLAYED))
    for element in marked:
        for number in element.select(".eqno"):
            element.insert_after(number)
        if found := _DELIMITED.fullmatch(element.text.strip()):
            _replace(element, "".join(found.groups("")), is_displayed=any(found.group(2, 3, 5)))
    for image in images:
        if tex := _tex_in_alt(image):
            _replace(image, tex, is_displayed=image.closest("div.math") is not None)
    for raised in reversed(powers):  # Inner ones first.
        _rewrite_superscript(raised)


def _is_mathjax(node: Node) -> bool:
    return isinstance(node, Element) and node.matches("[class^=MathJax], [class^=mjx-], [class^=MJX]")


def _replace(element: Element, tex: str, *, is_displayed: bool) -> None:
    tex = " ".join(_TEX_COMMENT.sub(" ", tex).split()) if "\n" in tex else " ".join(tex.split())
    if styled := _STYLED.fullmatch(tex):
        tex = styled[1].strip()
    if tex and element.parent is not None:
        formula = Element("var", {DELIMITER: "$$" if is_displayed else "$"}, [Text(tex)])
        if element.tag in {"div", "p", "td", "li", "dd"}:
            element.clear()
            element.append(formula)
        else:
            element.replace_with(*([Text(" "), formula, Text(" ")] if is_displayed else [formula]))


def _tex_in_alt(image: Element) -> str:
    alt = (image.attr("alt") or "").strip()
    if found := _DELIMITED.fullmatch(alt):
        return "".join(found.groups(""))
    is_formula = (
        _TEX_COMMAND.search(alt)
        or image.matches(".tex, .latex, .math, [class*=mwe-math], div.math > p > *, span.math > *")
        or ("tex" in (source := image.attr("src") or "") and _TEX_SERVICE.search(source))
    )
    return alt if is_formula else ""


def _tex_of(math: Element) -> str:
    """The TeX that some MathML was made from, or else a translation of it."""
    annotation = math.select_one('annotation[encoding*="tex" i]:not([encoding^=text])')
    if source := (annotation.text if annotation else math.attr("alttext") or "").strip():
        return source
    written: dict[Node, str] = {}
    for element in reversed(list(math.iter_elements(include_self=True))):
        parts = [written.pop(child) for child in element if isinstance(child, Element)]
        written[element] = _translate(element, parts)
    return written[math]


def _translate(element: Element, parts: list[str]) -> str:
    tag = element.tag
    if tag in {"annotation", "annotation-xml", "mphantom"}:
        return ""
    if not parts:
        text = element.text.translate(_MATHML_CHARACTERS)
        return rf"\text{{{text}}}" if tag == "mtext" and text.strip() else text.strip() or " "
    if tag in _MATHML and len(parts) == (3 if tag in {"msubsup", "munderover"} else 2):
        return _MATHML[tag].format(*parts)
    match tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            opening, closing = element.attr("open", "(") or "", element.attr("close", ")") or ""
            return f"{opening.translate(_MATHML_CHARACTERS)}{','.join(parts)}{closing.translate(_MATHML_CHARACTERS)}"
        case "mtable":
            return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
        case _:
            return (" & " if tag in {"mtr", "mlabeledtr"} else "").join(parts)


def _rewrite_superscript(raised: Element) -> None:
    """Keep a power, the cents of a price or a footnote's number from running into what it follows."""
    text = " ".join(raised.text.split())
    before = _text_before(raised)[-20:]
    if not text or not before or before[-1].isspace():
        return
    is_linked = raised.select_one("a[href]") or raised.closest('a[href^="#"]')
    is_mark = is_linked or raised.matches("[class*=note i], [class*=ref i], [class*=cit i], [class*=fn], [id*=fn]")
    after = raised.next_sibling.text[:2] if raised.next_sibling else ""
    if not is_mark and len(text) == 2 and text.isdigit() and _is_price(before, after):
        raised.insert(0, Text("."))
    elif not is_mark and _is_power(before, text):
        is_simple = _SIMPLE_EXPONENT.fullmatch(text) and not after[:1].isalnum()
        is_bracketed = text[0] == "(" and text.find(")") == len(text) - 1
        raised.text = f"^{text}" if is_simple or is_bracketed else f"^({text})"
    elif before[-1].isalnum() and _FOOTNOTES.fullmatch(text):
        raised.insert(0, Text("["))
        raised.append(Text("]"))


def _text_before(node: Node) -> str:
    while node.previous_sibling is None and node.parent and node.parent.matches("a, b, em, font, i, small, span, var"):
        node = node.parent
    return node.previous_sibling.text if node.previous_sibling else ""


def _is_price(before: str, after: str) -> bool:
    return bool(_PRICE.search(before) or (before[-1].isdigit() and after.strip()[:1] in {"€", "£", "$"}))


def _is_power(before: str, text: str) -> bool:
    base = _BASE.search(before)
    if not _EXPONENT.fullmatch(text) or (_FOOTNOTES.fullmatch(text) and not text.isdigit()):
        return False
    if _ENDING.fullmatch(text):
        return base is not None and base[0] == "e"
    if base and len(base[0]) == 2 and base[0].isalpha() and text.isdigit():
        return text in {"2", "3", "4"}  # As in km² and mc². Other numbers after a short word are footnotes.
    return base is not None or (before[-1].isalnum() and text[0] in "-−–")
