import random

import turbohtml
from markdown_it import MarkdownIt

from thresher.models.parsing.markdown import text_as_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = [
    *'owl wren 猫 é 7 1. 2) - + * ** _ __ a_b # ## > ` `` ``` ~~~ ~~ | |-|-| :-: --- === \\ ! [ ] ( ) : . $ " &'.split(),
    *"[a](b) ![a](b) [a]: <b> </p> <!-- <script> <http://a.example> &amp; &#42; <strong>".split(),
    *[" "] * 20,
    *["    ", "\t", "\n", "\xa0", "\u3000"],
]


def hostile(rng, most=5):
    return "".join(rng.choices(HOSTILE, k=rng.randint(1, most)))


def rendered(markdown):
    return turbohtml.parse(f"<body>{PARSER.render(markdown)}").select_one("body")


def test_plain_text_keeps_its_paragraphs_and_lines():
    text = "# Owls\r\n    1. snake_case\n \n\n\na | b\n|-|-|\x1b\n"
    assert text_as_markdown(text) == "\\# Owls  \n1\\. snake_case\n\na | b  \n\\|-|-|"
    assert text_as_markdown(" \n") == ""


def test_any_plain_text_renders_back_as_itself():
    rng = random.Random(0)
    for _ in range(500):
        text = "\n".join(hostile(rng) for _ in range(6))
        page = rendered(text_as_markdown(text))
        assert {element.tag for element in page.iter_elements()} <= {"p", "br"}, text
        assert page.text.split() == text.split()
