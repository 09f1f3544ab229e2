import pytest

from tests.support.prose import prose
from thresher.models.parsing.html import parse_html

DATED = '<meta property="article:published_time" content="2020-01-02">'
CLOUD = "".join(f'<a href="/tags/t{n}/">t{n}</a> ' for n in range(30))


def tags_of(head="", article="", rest=""):
    body = f"<head>{head}</head><article><h1>Owls</h1><p>{prose('birds', 1)}</p>{article}</article>{rest}"
    return parse_html(body.encode(), "http://a.test/2020/owls/", "text/html").tags


@pytest.mark.parametrize(
    "page",
    [
        {"head": '<meta property="article:tag" content="Owls"><meta property="article:tag" content="Barn  Owl">'},
        {"article": '<p><a rel="category tag" href="/?cat=1">Owls</a> <a rel=tag href="/b">#barn owl</a></p>'},
        {"article": '<p><a href="/category/owls.html">Owls</a></p><ul><li><a href="/tags/barn-owl/">Barn owl</a></ul>'},
        {"head": f'{DATED}<meta name="keywords" content="owls, barn owl,">'},
    ],
)
def test_a_post_has_its_own_tags_and_not_the_site_s(page):
    rest = f'<div>{CLOUD}</div><aside><a href="/tags/news/">news</a></aside><p><a href="/tags/">All tags</a>'
    assert tags_of(**page, rest=rest) == ("owls", "barn owl")


def test_keywords_are_no_tags_on_an_undated_page_or_beside_real_ones():
    keywords = '<meta name="keywords" content="blog, personal">'
    assert tags_of(keywords) == ()
    assert tags_of(keywords + DATED, '<a href="/tag/owls">owls</a>') == ("owls",)
