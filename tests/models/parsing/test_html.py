import gc

import psutil
import pytest

from tests.support.prose import prose
from thresher.models import limits
from thresher.models.errors import PageError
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


@pytest.mark.parametrize(
    "teaser",
    [
        '<article><a href="/N">3 May</a><header><h2><a href="/N">Owls N</a></h2></header><p>At dusk</article>',
        '<article><header><h2>Owls N</h2></header><p>At dusk</p><a href="/N" aria-label="link"></a></article>',
        '<div><a href="/N"><h3>Owls N</h3><p>At dusk</p></a> <a href="/N">Read more</a></div>',
    ],
)
def test_a_teasers_link_has_its_headline_and_its_summary(teaser):
    teasers = "".join(teaser.replace("N", number) for number in "12")
    links = parse(f'<header><h1><a href="/">Blog</a></h1></header><h2>More on <a href="/x">x</a></h2>{teasers}').links
    assert [link.is_entry for link in links] == [False, False, True, True]
    assert [(link.anchor, link.navigation, link.context[-7:]) for link in links[2:]] == [
        (f"Owls {number}", False, "At dusk" if "Read" not in teaser else "ad more") for number in "12"
    ]
    assert links[2].block == links[3].block != links[1].block


def test_an_icon_in_a_post_is_no_teaser():
    (link,) = parse('<article><h1>Owls</h1><ul><li><a href="/share" aria-label="Share"></a></ul></article>').links
    assert (link.anchor, link.is_entry) == ("Share", False)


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


def test_the_next_page_and_the_feed_of_posts_are_links():
    feeds = "".join(
        f'<link rel="alternate" type="application/rss+xml" title="{title}" href="/{path}">'
        for title, path in [("Kommentare", "c"), ("All", "comments/feed"), ("Posts", "feed"), ("Atom", "atom")]
    )
    document = parse(f'<link rel="stylesheet" href="/s"><link rel="next" href="?page=2">{feeds}<p>Owls')
    assert [link.url for link in document.links] == ["http://a.test/dir/page?page=2", "http://a.test/feed"]
    assert document.feed == "http://a.test/feed"


@pytest.mark.parametrize(
    ("head", "content_type"),
    [("", "application/xhtml+xml"), ('<?xml version="1.0"?>', "text/html")],
)
def test_an_empty_element_of_xhtml_swallows_nothing(head, content_type):
    body = '<p><a id="top"/>Owls<br/><![CDATA[<hunt>]]><textarea/>'
    markup = f'{head}<html><head><title/><script src="a.js"/></head><body>{body}'
    assert parse_html(markup.encode(), "http://a.test/", content_type).text == "Owls\n<hunt>"


def test_streamed_parts_and_shadow_roots_take_their_places():
    document = parse(
        '<main><p>First.</p><!--$?--><template id="B:4"></template><p>Wait</p><!--/$--><x-card>'
        '<template shadowrootmode="closed"><p>Third, <a href="/3">linked</a>.</p></template></x-card></main>'
        '<template><a href="/{{url}}">Unused</a></template><div hidden id="S:4"><p>Second.</p></div>'
    )
    assert document.text == "First.\n\nSecond.\n\nThird, linked."
    assert [link.url for link in document.links] == ["http://a.test/3"]


def test_markup_past_the_depth_limit_keeps_its_text_and_not_its_scripts():
    posts = [f"The wren sang {number} times before dawn." for number in range(700)]
    thread = "".join(f"<div><p>{post}</p>" for post in posts)
    document = parse(f"<h1>Wrens</h1>{thread}<script>track()</script><a href=/a>More</a>")
    assert "\n\n".join(posts) in document.text
    assert "track" not in document.text
    assert document.links[0].anchor == "More"


def test_a_page_past_the_limit_of_elements_is_refused():
    with pytest.raises(PageError, match="400,000 elements"):
        parse("<p>x" * limits.ELEMENTS)


def test_markdown_ends_where_the_text_reaches_its_limit():
    document = parse("".join(f"<p>{prose('birds', number % 9, 1_200)} No{number}" for number in range(300)))
    assert limits.TEXT_CHARACTERS < len(document.markdown) < 1.02 * limits.TEXT_CHARACTERS
    assert document.markdown.split()[-1] == document.text.split()[-1]


def test_a_refresh_for_browsers_without_scripts_replaces_no_text():
    refresh = '<noscript><meta http-equiv="refresh" content="0; url=/plain"></noscript>'
    assert (parse(f"{refresh}<p>Owls hunt.").refresh, parse(refresh).refresh) == ("", "0; url=/plain")
