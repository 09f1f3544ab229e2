import gzip
import json
import random
import re
import statistics
from collections import Counter

import pytest
import turbohtml
from markdown_it import MarkdownIt

from tests.support.prose import prose
from tests.support.running import SHARED, needs_shared
from thresher.models.parsing.html import parse_html
from thresher.models.parsing.markdown import to_markdown
from thresher.models.parsing.outline import read_outline
from thresher.models.parsing.plain_text import plain_text
from thresher.models.parsing.pruning import prune

MENU = '<header><a href="/">Marsh Trust</a><ul><li><a href="/visit">Visit</a><li><a href="/join">Join</a></ul></header>'
FOOT = '<div class="site-end"><p>© 2026 Marsh Trust, a registered charity.</p></div>'
STORY = "".join(f"<p>{prose('birds', number)}</p>" for number in range(3))
FACT = "Bitterns boom from March onwards"
RENDER = MarkdownIt("commonmark").enable("table").render


def parse(markup, url="http://a.test/dir/page"):
    return parse_html(markup.encode(), url, "text/html; charset=utf-8")


def framed(body):
    return f"<title>Reeds | Marsh Trust</title>{MENU}{body}{FOOT}"


def words(text):
    return re.findall(r"\w+", text)


@pytest.mark.parametrize(
    "wrapper",
    [
        "<article>{}</article>",
        '<div class="has-sidebar"><div class="col-8">{}</div></div>',
        '<form id="aspnetForm"><table><tr><td>{}</table></form>',
        "<noscript><div>{}</div></noscript>",
        "{}",
    ],
)
@pytest.mark.parametrize(
    "part",
    [
        f"<ul><li>{FACT}<li>So do some owls</ul>",
        f"<figure><table><tr><th>Bird<th>Habit<tr><td>Bittern<td>{FACT}</table></figure>",
        f'<figure class="highlight"><pre>print("{FACT}")</pre></figure>',
        f'<div class="accordion"><button>When?</button><div class="collapse" hidden><p>{FACT}.</p></div></div>',
        f'<section id="social-behaviour"><h2>Social behaviour</h2><p>{FACT}.</p></section>',
        f'<section id="related-species"><h2>Related species</h2><p>{FACT}.</p></section>',
        f'<table><tr><th>Bird<th>Habit<tr><td><a href="/b">Bittern</a><td><a href="/h">{FACT}</a></table>',
        f"<dl><dt>Spring<dd>{FACT}</dl>",
    ],
)
def test_all_of_an_article_is_text_and_none_of_its_frame(wrapper, part):
    document = parse(framed(wrapper.format(f"<h1>Reeds</h1>{STORY}{part}")))
    for written in document.text, document.markdown:
        assert FACT in written
        assert "Marsh Trust" not in written
        assert "Visit" not in written
    assert not document.is_listing


@pytest.mark.parametrize(
    "intruder",
    [
        '<div class="cc-window" role="dialog"><p>This site uses cookies to count its lemons.</p></div>',
        '<div id="comments"><h3>2 comments</h3><p>Great post, I sell lemons.</p><p>Thanks for this.</p></div>',
        '<aside><h3>More to read</h3><ul><li><a href="/1">Growing lemons</a><li><a href="/2">Limes</a></ul></aside>',
        '<div class="newsletter-signup"><p>Get our lemons in your inbox every week.</p><input type=email></div>',
    ],
)
def test_what_stands_beside_an_article_is_no_text(intruder):
    document = parse(framed(f"<main><article><h1>Reeds</h1>{STORY}</article>{intruder}</main>"))
    assert words(prose("birds", 2))[-9:] == words(document.text)[-9:]
    assert "lemons" not in document.markdown


def test_the_replies_of_a_thread_are_its_text():
    posts = [prose("birds", number)[:200].strip() for number in range(8)]
    thread = "".join(
        f'<div class="comment"><a href="/u">Kim</a><div class="body"><p>{post}</div></div>' for post in posts
    )
    text = parse(framed(f"<main><h1>Reeds</h1>{thread}</main>")).text
    assert [post for post in posts if post not in text] == []


def test_a_page_of_teasers_is_a_listing_and_keeps_them():
    teasers = "".join(
        f'<article><h2><a href="/{n}">Bittern {n}</a></h2><p>{FACT}, and…</p></article>' for n in range(9)
    )
    document = parse(framed(f"<main><h1>Bitterns</h1>{teasers}</main>"), "http://a.test/topics/bitterns/")
    assert document.is_listing
    assert document.text.count(FACT) == 9


def test_a_line_above_some_links_is_text_and_on_a_home_page_they_are_a_listing():
    links = "".join(f'<li><a href="/{name}">All about {name}</a>' for name in ("owls", "wrens", "terns"))
    document = parse(f"<main><p>see these</p><ul>{links}</ul></main>", "http://a.test/")
    assert document.text.startswith("see these")
    assert document.is_listing


def test_a_page_that_is_one_form_keeps_its_list():
    assert parse('<form><ul><li><a href="/owls">Owls</a></ul></form>').text.strip() == "Owls"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("我<b>爱</b>你", "我爱你"),
        ("<b>Paris</b> &mdash; <b>Rome</b>", "Paris — Rome"),
        ("<b>12</b>&#8364;<i>\ue001</i><a>¶</a>", "12€"),
        ('<span class="k">if</span> a<span>&lt;</span><span class="n">b</span><span hidden>x</span>', "if a<b"),
        ("<span class=a>Weight</span><span class=b>9</span><span class=c>grams</span>", "Weight 9 grams"),
        ("<span class=cap>T</span><span>iny</span> <span>Mac</span><span>Leod</span>", "Tiny MacLeod"),
        ("A <x-term>wren</x-term>, <button>here</button>.", "A wren, here."),
        ('<i class="material-icons">done</i>Ten<img src=a>eggs <span style="visibility: hidden">x</span>', "Ten eggs"),
        ('<span style="white-space: pre-line">one\ntwo</span>', "one\ntwo"),
        ('<span style="text-decoration:line-through">Six</span> Ten', "Ten"),
        ("<code><span>get</span><span>Wren</span></code> is<br> <s>old</s>new", "getWren is\nnew"),
        ("Zaun&shy;könig <ruby>鷦<rt>みそ</rt></ruby>", "Zaunkönig 鷦"),
    ],
)
def test_inline_markup_loses_no_text(markup, text):
    assert parse(f"<main><p>{markup}</p></main>").text == text


def test_plain_text_keeps_rows_items_and_code_apart():
    tree = turbohtml.parse("<h2>A</h2>b<br><br>c<table><tr><td>d<td>e<tr><td>f<td>g</table><p>h<pre>\n i<br>  j</pre>")
    assert plain_text(read_outline(tree).blocks) == "A\n\nb\n\nc\n\nd\te\nf\tg\n\nh\n\n i\n  j"


def test_empty_cells_keep_the_others_in_their_rows_and_columns():
    tree = turbohtml.parse("<table><tr><th>a<th>b<th>c<tr><td>d<td><td><p>e<tr><td>f<td><td><tr><td><td>g</table>")
    assert plain_text(read_outline(tree).blocks) == "a\tb\tc\nd\t\te\nf\n\tg"


def test_a_picture_outlives_its_caption_and_a_logo_goes_with_its_menu():
    tree = turbohtml.parse(
        "<img src=/logo alt=Logo><p>Menu<p>One<figure><img src=/wren alt=Wren><figcaption>Credit</figure><p>Two"
    )
    prune(read_outline(tree), [False, True, False, True])
    assert to_markdown(tree.root, "http://a.test/") == "One\n\n![Wren](http://a.test/wren)\n\nTwo"


def random_markup(chance, depth=0):
    if depth > 4 or chance.random() < 0.25:
        return f" w{chance.randrange(10**6)} "
    parts = [random_markup(chance, depth + 1) for _ in range(chance.randint(1, 3))]
    outer, inner = chance.choice(
        [
            ("<div>{}</div>", "{}"),
            ("<section>{}</section>", "<p>{}</p>"),
            ("<ul>{}</ul>", "<li>{}</li>"),
            ("<nav>{}</nav>", "<a href=/a>{}</a>"),
            ("<table>{}</table>", "<tr><td>{}<td>x"),
            ("<b>{}</b>", "{}<br><br>"),
            ("<pre>{}</pre>", "{}<img src=/a>"),
            ("<x-y>{}</x-y>", "{}<hr>"),
        ]
    )
    return outer.format("".join(map(inner.format, parts)))


def test_whichever_blocks_are_kept_text_and_markdown_have_just_their_words():
    for seed in range(300):
        chance = random.Random(seed)
        tree = turbohtml.parse(markup := random_markup(chance))
        outline = read_outline(tree)
        assert re.findall(r"w\d+", plain_text(outline.blocks)) == re.findall(r"w\d+", tree.root.text), markup
        is_kept = [chance.random() < 0.6 or not block.start for block in outline.blocks]
        wanted = re.findall(r"w\d+", plain_text([block for block in outline.blocks if is_kept[block.start]]))
        prune(outline, is_kept)
        rendered = turbohtml.parse(RENDER(to_markdown(tree.root, "http://a.test/"))).root.text
        assert re.findall(r"w\d+", rendered) == wanted, markup


@needs_shared
def test_main_text_of_real_articles():
    def shingles(text):
        every = words(text)
        return Counter(tuple(every[start : start + 4]) for start in range(max(len(every) - 3, 1)))

    scores = []
    for name, truth in json.loads((SHARED / "formats/articles/ground-truth.json").read_text()).items():
        markup = gzip.decompress((SHARED / f"formats/articles/html/{name}.html.gz").read_bytes()).decode()
        found, wanted = shingles(parse(markup, truth["url"]).text), shingles(truth["articleBody"])
        scores.append(((found & wanted).total() / found.total(), (found & wanted).total() / wanted.total()))
    f1 = statistics.harmonic_mean([statistics.mean(column) for column in zip(*scores, strict=True)])
    print(f"F1 of main text: {f1:.3f}")
    assert f1 >= 0.94
