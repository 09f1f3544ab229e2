from datetime import UTC, datetime

import pytest

from tests.support.articles import linked_data, read_article
from tests.support.prose import prose
from thresher.models.parsing.html import parse_html

STATED = '<meta property="article:published_time" content="2004-07-12T09:00:00Z">'


@pytest.mark.parametrize(
    "parts",
    [
        {"head": '<meta property="article:published_time" content="2004-07-11T23:00:00-01:00">'},
        {"head": '<meta name="citation_publication_date" content="2004/07/12">'},
        {"head": linked_data('{"@graph":[{"datePublished": "2004-07-12"}]}')},
        {"head": linked_data('{"@type": "Article", "name": "a "b"", "datePublished": "2004-07-12"}')},
        {
            "head": linked_data(
                '[{"@type": "Review", "datePublished": "2020-01-01"},'
                '{"@type": ["BlogPosting"], "dateModified": "2020-01-01", "datePublished": "2004-07-12"}]'
            )
        },
        {"head": '<meta name="pubdate" content="2020-01-01">', "byline": "<p>12 July 2004</p>"},
        {"head": '<meta name="date" content="2020-01-01">', "byline": "<p>12 July 2004</p>"},
        {"url": "http://a.test/2004/07/12/a-post"},
        {"head": STATED, "byline": "<h2>The flood of 1 May 2001</h2>"},
        {"head": STATED, "byline": "<p>Lecture: 1 May 2001</p>"},
        {"head": STATED, "byline": "<p>Felled by a gale on 1 May 2001</p>"},
        {"head": STATED, "byline": "<p>07/12/2004</p>", "lang": "fr"},
        {"byline": "<p>12/07/2004</p>", "url": "http://a.test/2004/07/12/a-post"},
        {"byline": '<time datetime="2004-07-13T03:00Z">July 12, 2004</time>'},
        {"byline": "<p>Received 1 May 2003; accepted 2 June 2003; published 12 July 2004</p>"},
        {"byline": "<p>1 May 2020</p>", "foot": "<p>Originally published on 12 July 2004.</p>"},
        {"byline": '<p>By Ann Lee <time datetime="2004-07-12"></time></p>'},
        {"byline": "<p>Pressemitteilung vom 12.07.2004</p>", "lang": "de"},
        {"byline": "<p>12 lipca 2004 r.</p>", "lang": "pl"},
        {"byline": "<p>July 12, 2004 at 9 a.m.</p>"},
        {"byline": "<p>平成16年7月12日</p>", "lang": "ja"},
        {"byline": "<p>Datum: 12.07.2004</p>", "lang": "de"},
        {"byline": "<p>Montag 12. Juli 2004</p>", "lang": "de"},
        {"byline": "<p>Ann Lee 12 July 2004 | Updates</p>"},
        {"byline": "<p><b>Ann</b> 12 July 2004</p>"},
        {"byline": "<div><div>12</div><div>Jul</div><div>2004</div></div>"},
        {"byline": "<div><span>Jul</span><span>12</span><span>2004</span></div>"},
        {
            "byline": '<time datetime="2004-07-12">x</time>',
            "after": '<aside><time datetime="2020-01-01">y</time></aside>',
        },
        {"byline": "<time>July 12, 2004</time>"},
        {"byline": "<p>By Ann Lee on July 12, 2004 | 3 comments</p>"},
        {"byline": "<p>Updated 1 May 2020 · Published 12 July 2004</p>"},
        {"byline": "<dl><dt>Last modified<dd>1 May 2020<dt>Created<dd>12 July 2004</dl>"},
        {"byline": '<time class="updated" datetime="2020-05-01">May</time> <time datetime="2004-07-12">July</time>'},
        {"byline": "<p>Publié le 12/07/2004, mis à jour le 01/05/2020</p>", "lang": "fr"},
        {"byline": "<p>Опубликовано 12 июля 2004 г.</p>", "lang": "ru"},
        {"byline": "<p>2020年5月1日 更新</p><p>2004年7月12日</p>", "lang": "ja"},
        {"above": "<h2>Monday, July 12, 2004</h2>", "headline": "<h3>Field notes</h3>"},
        {"above": "<h2>Monday, July 12, 2004</h2>", "headline": ""},
        {"foot": "<footer>This entry was posted on July 12, 2004 and is filed under Birds.</footer>"},
        {"foot": '<p>Updated <time datetime="2020-05-01">May</time>, first published <time datetime="2004-07-12">July'},
    ],
)
def test_a_post_has_the_day_of_its_publication(parts):
    assert datetime.fromtimestamp(read_article(**parts).published, UTC).date().isoformat() == "2004-07-12"


@pytest.mark.parametrize(
    "parts",
    [
        {"url": "http://a.test/2004/07/12/"},
        {"byline": "<time>July 2004</time>", "url": "http://a.test/2004/07/post"},
        {"head": '<meta name="date" content="9999-01-01">'},
        {"head": '<meta property="article:modified_time" content="2004-07-12">'},
        {"head": linked_data('{"@type": "Product", "review": {"datePublished": "2004-07-12"}}')},
        {"head": linked_data("[" * 5_000 + '{"a":' * 5_000)},
        {"byline": "<p>Last updated: 12 July 2004</p>"},
        {"byline": '<p><time datetime="2004-07-12">Updated 12 July</time></p>'},
        {"byline": '<p><time itemprop="dateModified" datetime="2004-07-12">12 July</time></p>'},
        {"byline": "<p>Zuletzt aktualisiert am 12.07.2004</p>", "lang": "de"},
        {"byline": "<p>The hide opened on 12 July 2004.</p>"},
        {"byline": '<p>We met on <time datetime="2004-07-12">a Monday</time> by the weir.</p>'},
        {"byline": "<p>The hide was opened by the mayor on 12 July 2004.</p>"},
        {"byline": "<p>The first atlas of the county was published on 12 July 2004, and sold out.</p>"},
        {"byline": "<p>Join us on Monday 12 July 2004</p>"},
        {"byline": '<p>Updated <time datetime="2004-07-12"></time></p>'},
        {"byline": "<p>Stand: 12.07.2004</p>", "lang": "de"},
        {"byline": "<p>آخر تحديث 12 يوليو 2004</p>", "lang": "ar"},
        {"byline": "<p>12 Temmuz 2004 tarihinde güncellendi</p>", "lang": "tr"},
        {"byline": "<p>12 July 2004 (Updated)</p>"},
        {"byline": "<p>Síðast breytt 12. júlí 2004</p>", "lang": "is"},
        {"byline": "<p>Ilisasishwa: 12 Julai 2004</p>", "lang": "sw"},
        {"byline": '<figure><img src="a.jpg"><figcaption>The hide, 12 July 2004</figcaption></figure>'},
        {"byline": "<p>When: 12 July 2004</p>"},
        {"byline": "<p>10–12 July 2004</p>"},
        {"byline": "<p>12 July 2004, 10:00–12:00</p>"},
        {"byline": "<p>12 July 2004</p>", "head": linked_data('{"@type": "SocialEvent"}')},
        {"top": "<header><b>The Bird Post</b><p>Monday, 12 July 2004</p></header>"},
        {"top": "<div>Monday, 12 July 2004</div>"},
        {"foot": '<div class="comment"><p>Posted by Bo on 12 July 2004</p><p>Lovely.</p></div>'},
        {"foot": "<h2>Comments</h2><div><p>Posted by Bo on 12 July 2004</p><p>Lovely.</p></div>"},
        {"after": '<div><h3><a href="/other">Other notes</a></h3><p>Posted on 12 July 2004</p></div>'},
        {"after": "<footer><p>12 July 2004</p><p>© 2004</p></footer>"},
    ],
)
def test_other_dates_are_not_the_pages(parts):
    assert read_article(**parts).published is None


@pytest.mark.parametrize("paragraphs", [0, 3])
def test_a_listing_has_neither_date_nor_author(paragraphs):
    posts = "".join(
        f'<article><h2><a href="/post-{day}">Notes {day}</a></h2><p>By Ann Lee, <time>{day} July 2004</time></p>'
        f"{f'<p>{prose(topic, day)}</p>' * paragraphs}</article>"
        for topic in ["birds"]
        for day in range(12, 8, -1)
    )
    document = parse_html(f"<title>Bird Club</title><main>{posts}</main>".encode(), "http://a.test/", "text/html")
    assert (document.title, document.published, document.author) == ("Bird Club", None, "")
