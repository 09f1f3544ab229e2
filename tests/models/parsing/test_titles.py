import pytest

from tests.support.articles import read_article
from thresher.models.parsing.html import parse_html

SITE = '<meta property="og:site_name" content="Bird Club">'
LOGO = '<header><h1><a href="../index.html">Bird Club</a></h1></header>'


@pytest.mark.parametrize(
    ("title", "parts", "wanted"),
    [
        ("Field notes | Bird Club", {}, "Field notes"),
        ("Bird Club » Blog » Field notes", {"top": LOGO}, "Field notes"),
        ("Bird Club", {"head": SITE}, "Field notes"),
        ("Bird Club", {"top": LOGO, "headline": '<h2 class="entry-title">Field notes</h2>'}, "Field notes"),
        (
            "Bird Club",
            {"head": SITE + '<meta property="og:title" content="Owls &amp;amp; us">', "headline": ""},
            "Owls & us",
        ),
        ("Bird Club: Owls at dusk", {"head": SITE, "headline": ""}, "Owls at dusk"),
        ("Owls - birdclub.test", {"headline": "", "url": "http://www.birdclub.test/1"}, "Owls"),
        ("Owls — Bird Club", {"top": LOGO, "headline": ""}, "Owls"),
        ("Field notes - Bird Club", {"head": '<meta property="og:site_name" content="Field notes">'}, "Field notes"),
        (
            "owl — Night calls — Guide 3.1",
            {"headline": "<h1><code>owl</code> — Night calls<a href='#o'>¶</a></h1>"},
            "owl — Night calls",
        ),
        ("25.6. Limits", {"headline": "<h2>25.6.&nbsp;Limits <a href='#l'>#</a></h2>"}, "25.6. Limits"),
        ("Leeds - York on foot in two days", {"headline": ""}, "Leeds - York on foot in two days"),
        (
            "Bird Club",
            {"top": "<header><h1>Bird Club</h1></header>", "headline": '<h2 class="post-title">Field notes</h2>'},
            "Field notes",
        ),
        ("Owls in C#", {"headline": "<h1>Owls in C#</h1>"}, "Owls in C#"),
        ("猫头鹰的叫声_观鸟网", {"headline": "<h1>猫头鹰的叫声</h1>"}, "猫头鹰的叫声"),
    ],
)
def test_the_title_lacks_the_name_of_the_site(title, parts, wanted):
    assert read_article(**parts | {"head": f"<title>{title}</title>{parts.get('head', '')}"}).title == wanted


def test_the_subject_is_neither_the_logo_nor_an_icon():
    body = "<nav><h1>The Bird Site</h1></nav><main><svg><title>Menu</title></svg><h1>Sparrows</h1><p>They nest.</main>"
    for head in "<title>Sparrows | The Bird Site</title>", "":
        assert parse_html(f"{head}{body}".encode(), "http://a.test/dir/page", "text/html").title == "Sparrows"


@pytest.mark.parametrize("top", ["", LOGO, '<header><a href="/">Bird Club</a></header>'])
def test_a_post_with_no_headline_says_so(top):
    document = read_article(head="<title>Bird Club</title>", top=top, headline="", after="<div><h2>About us</h2></div>")
    assert (document.title, document.has_headline) == ("Bird Club", False)
    assert read_article(top=top).has_headline
