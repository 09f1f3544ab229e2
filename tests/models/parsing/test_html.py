import gc
import gzip
import json
import re
import statistics
from collections import Counter

import psutil
import pytest

from tests.support.prose import prose
from tests.support.running import SHARED, needs_shared
from thresher.models import limits
from thresher.models.parsing.html import parse_html
from thresher.models.reading import analyse


def parse(markup, url="http://a.test/dir/page"):
    return parse_html(markup.encode(), url, "text/html; charset=utf-8")


def test_links_carry_their_anchor_context_and_block():
    links = parse(
        '<base href="/b/"><nav><a href="n">Menu</a></nav><p>Before <a href="1"><b>one</b>'
        '</a> after <a href="2"><img alt="two"></a><ul><li><a href="3">x</a>'
    ).links
    assert [(link.url, link.anchor, link.navigation) for link in links[:3]] == [
        ("http://a.test/b/n", "Menu", True),
        ("http://a.test/b/1", "one", False),
        ("http://a.test/b/2", "two", False),
    ]
    assert links[1].context.split() == ["Before", "after"]
    assert links[1].block == links[2].block != links[3].block


def test_links_past_the_limit_are_counted():
    document = parse("".join(f'<a href="/{n}">x</a>' for n in range(limits.LINKS_PER_PAGE + 5)))
    assert (len(document.links), document.dropped_links) == (limits.LINKS_PER_PAGE, 5)


def test_parsing_keeps_no_memory():
    markup = "".join(f'<p>{prose("birds", n)} <a href="/{n}">x</a></p>' for n in range(100))
    sizes = []
    for _ in range(3):
        for _ in range(50):
            analyse(parse(markup), "http://a.test/", b"")
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    assert sizes[-1] - sizes[0] < 10 * 2**20


@needs_shared
def test_main_text_of_real_articles():
    def shingles(text):
        words = re.findall(r"\w+", text)
        return Counter(tuple(words[start : start + 4]) for start in range(max(len(words) - 3, 1)))

    scores = []
    for name, truth in json.loads((SHARED / "formats/articles/ground-truth.json").read_text()).items():
        markup = gzip.decompress((SHARED / f"formats/articles/html/{name}.html.gz").read_bytes()).decode()
        found, wanted = shingles(parse(markup, truth["url"]).text), shingles(truth["articleBody"])
        scores.append(((found & wanted).total() / found.total(), (found & wanted).total() / wanted.total()))
    f1 = statistics.harmonic_mean([statistics.mean(column) for column in zip(*scores, strict=True)])
    print(f"F1 of main text: {f1:.3f}")
    assert f1 >= 0.93


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("我<b>爱</b>你", "我爱你"),
        ("<b>Paris</b> &mdash; <b>Rome</b>", "Paris — Rome"),
        ("<b>12</b>&#8364;<i>\ue001</i><a>¶</a>", "12€"),
        ('<span class="k">if</span> a<span>&lt;</span><span class="n">b</span><span hidden>x</span>', "if a<b"),
    ],
)
def test_inline_markup_loses_no_text(markup, text):
    assert parse(f"<main><p>{markup}</p></main>").text == text


def test_a_page_that_is_one_form_keeps_its_list():
    assert parse('<form><ul><li><a href="/owls">Owls</a></ul></form>').text.strip() == "Owls"
