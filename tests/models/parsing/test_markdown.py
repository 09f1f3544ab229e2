import random
from html import escape
from textwrap import indent

import pytest
import turbohtml
from markdown_it import MarkdownIt

from thresher.models.parsing.markdown import text_as_markdown, to_markdown
from thresher.models.parsing.notation import rewrite_notation

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = [
    *"owl wren 猫 é 7 1. 2) - + * ** _ __ a_b # ## > ` `` ``` ~~~ ~~ | |-|-| :-: --- === \\ ! [ ] ( ) : .".split(),
    *'[a](b) ![a](b) [a]: <b> </p> <!-- <script> <http://a.example> &amp; &#42; <strong> $ " &'.split(),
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


def markdown_of(html):
    tree = turbohtml.parse(f"<body>{html}", allow_declarative_shadow_roots=False)
    rewrite_notation(tree)
    return to_markdown(tree.root, "https://owls.example/notes/")


def random_inline(rng, depth=0, tags=("b", "i", "em", "code", "span", "a", "br", "img", "script")):
    html = ""
    for _ in range(rng.randint(1, 3)):
        tag = rng.choice(tags) if depth < 3 and rng.random() < 0.5 else None
        if tag is None:
            html += escape(hostile(rng))
        elif tag == "br":
            html += "<br>"
        elif tag == "img":
            html += f'<img src="/x{escape(hostile(rng))}" alt="{escape(hostile(rng))}" onerror="x()">'
        elif tag == "script":
            html += f'<script type="math/tex">x{hostile(rng).replace("<script>", "").replace("$", "")}</script>'
        else:
            inner = random_inline(rng, depth + 1, ["span", "b"] if tag == "code" else [t for t in tags if t != tag])
            html += f'<{tag} href="/x{escape(hostile(rng))}" onclick="x()">{inner}</{tag}>'
    return html


def random_blocks(rng, depth=0):
    html = ""
    for _ in range(rng.randint(1, 3)):
        tag = rng.choice(
            ["p", "p", "h2", "pre", "table", *(["ul", "ol", "blockquote", "div", "x-y", "span", "b"] * (depth < 3))]
        )
        if tag in {"ul", "ol"}:
            items = (random_blocks(rng, depth + 1) if rng.random() < 0.4 else random_text(rng) for _ in range(2))
            inner = "".join(f"<li>{item}</li>" for item in items)
        elif tag == "table":
            inner = "".join(f"<tr><td>{random_text(rng)}<td>{random_text(rng)}" for _ in range(2))
        elif tag == "pre":
            inner = f"{escape(hostile(rng, 9))}x"
        else:
            inner = random_text(rng) if tag in {"p", "h2"} else random_blocks(rng, depth + 1)
        html += f"<{tag}>{rng.choice(['', ' ', '<i></i>']) * (tag != 'table')}{inner}</{tag}>"
    return html


def random_text(rng):
    return rng.choice(["{}x", "x{}"]).format(random_inline(rng))


def structure(element):
    """Each heading, list, item, quote, code block and cell with its depth and its characters."""
    kept = "h2, ul, ol, li, blockquote, pre, table, tr, td, th"
    return [
        (part.tag.replace("th", "td"), sum(above.matches(kept) for above in part.ancestors), characters(part))
        for part in element.select(kept)
    ]


def characters(element):
    return "".join(element.text.replace("$", "").split())


def test_any_tree_renders_back_with_its_structure_and_text():
    rng = random.Random(0)
    for _ in range(400):
        html = random_blocks(rng)
        source = turbohtml.parse(f"<body>{html}").select_one("body")
        rewrite_notation(source)
        expected, text, links = structure(source), characters(source), len(source.select("a"))
        images, has_emphasis = len(source.select("img")), bool(source.select("b, i, em"))
        markdown = to_markdown(source, "https://owls.example/")
        page = rendered(markdown)
        assert (structure(page), characters(page)) == (expected, text), html
        assert len(page.select("a")) <= links, html
        assert len(page.select("img")) == images, html
        assert has_emphasis or not page.select("strong, em"), html
        assert not page.select("hr, s, h1"), html
        tokens = [token for block in PARSER.parse(markdown) for token in (block, *(block.children or ()))]
        assert not any(token.type.startswith("html") for token in tokens), html


GRID = "| a | b |\n| --- | --- |\n| c | d |"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<title>T</title><h2><a href=#x>Owls</a></h2><p>a <del>b</del> c<p>&nbsp;<h3></h3>", "## Owls\n\na c"),
        ("<ol start=4><li>a<ul><li>b<li></ul><li><pre>c</pre></ol>", "4. a\n   - b\n5. ```\n   c\n   ```"),
        ("<ul><li><span> <div>a</div></span></ul>", "- a"),
        ("<ul><li><ul><li>x</ul><table><tr><td>a<td>b<tr><td>c<td>d", "- - x\n\n" + indent(GRID, "  ")),
        ("<ul><li><blockquote>a</blockquote><blockquote>b</blockquote>", "- > a\n\n  > b"),
        ("<x-list><li>a<li>b</x-list>", "- a\n- b"),
        ("<dl><dt>a<dd>b</dl><details><summary>c</summary>d</details>", "a\n\nb\n\nc\n\nd"),
        ("<template>a</template><noscript>b</noscript><center>c</center><x-y>d</x-y>", "a\n\nb\n\nc\n\nd"),
        ("<p>Seen <x-time>today</x-time>.<br>a<br> <br>b", "Seen today.  \na\n\nb"),
        ('<p style="white-space: pre-wrap">Prose', "Prose"),
        ("<p><b>Note:</b>a<p><b>Note</b> <tt>b_c</tt>", "Note:a\n\n**Note** `b_c`"),
        ("<a href='../a b#c' title=t onclick=x>a</a>", "[a](https://owls.example/a%20b#c)"),
        ("<a href='java&#9;script:x'>a</a> <a href=mailto:b@c.example>b</a>", "a [b](mailto:b@c.example)"),
        ("<a href=/a><p>New<h2>Owls</h2><p>Text</p></a>", "New\n\n## [Owls](https://owls.example/a)\n\nText"),
        ("<img src='data:image/png,x' alt='An owl'><img src=t.gif width=1>", "An owl"),
        (
            "<img src='data:,' data-src=/a.png alt=Owl><noscript><img src=/a.png alt=Owl></noscript>",
            "![Owl](https://owls.example/a.png)",
        ),
        ("<table><caption>T</caption><tfoot><tr><td>c<td>d<thead><tr><th>a<th>b</table>", f"T\n\n{GRID}"),
        ("<table><tr><th colspan=2>T<tr><th>a<th>b<tr><td>c<td>d</table>", f"T\n\n{GRID}"),
        ("<table><tr><td colspan=100000>a<td>b<tr><td colspan=100000>c<td rowspan=99999>d</table>", GRID),
        (
            "<table><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d<tr><td>e<td rowspan=0>f<td>g<tr><td>h<td>i",
            "| a | b |  |\n| --- | --- | --- |\n|  | c | d |\n| e | f | g |\n| h |  | i |",
        ),
        ("<table><tr><td><table><tr><td>a<td> <td>b<tr><td><tr><td>c<td><td>d</table></table>", GRID),
        ("<table><tr><td>a<td><h1>Owls</h1>Text<tr><td>b<td>c</table>", "a\n\n# Owls\n\nText\n\nb\n\nc"),
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>", "a\n\nb\n\nc\n\nd"),
        (r"<p>If <span class=math>\(x_i \in [0, 1]\)</span>.", r"If $x_i \in [0, 1]$."),
        (r"<p>If <span class=math>\(\{a*b*c\}\)</span>.", r"If `$\{a*b*c\}$`."),
        (r"<p>So <span class=math>\[\frac{a}{b}\]</span> holds", "So\n\n$$\\frac{a}{b}$$\n\nholds"),
        ("<tex>&lt;b&gt;</tex>", r"\<b>"),
    ],
)
def test_markup_is_written_as_markdown(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ("<pre><code class='hljs language-c++'>x", "c++"),
        ("<pre class='prettyprint lang-sh'>x", "sh"),
        ("<pre class='brush: java; gutter: false'>x", "java"),
        ("<pre class='sourceCode r'>x", "r"),
        ("<pre><code data-lang=Go>x", "go"),
        ("<div class='highlight highlight-source-rust'><pre>x", "rust"),
        ("<div class='language-ruby highlighter-rouge'><div class=highlight><pre class=highlight>x", "ruby"),
        ("<div class='highlight-python notranslate'><div class=highlight><pre>x", "python"),
        ("<div class='highlight-default notranslate'><div class=highlight><pre>x", ""),
        ("<figure class='highlight js'><table><tr><td class=gutter><pre>1</pre><td class=code><pre>x", "js"),
        ("<div class=highlight-box><pre data-lang='a`<b>'>x", ""),
    ],
)
def test_a_fence_names_the_language(html, language):
    assert markdown_of(html) == f"```{language}\nx\n```"


def test_deep_nesting_loses_no_text():
    page = rendered(markdown_of("".join(f"<blockquote><ul><li>w{level} " for level in range(160))))
    assert page.text.split() == [f"w{level}" for level in range(160)]


def test_a_table_that_would_be_nearly_all_padding_becomes_blocks():
    assert markdown_of("<table>" + "<tr><td rowspan=0>a" * 500) == "\n\n".join("a" * 500)
