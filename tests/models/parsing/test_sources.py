"""Feeds, PDFs, Markdown, and what headers say of a body."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.pdf import pdf_with
from tests.support.prose import prose
from tests.support.web import page
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.parsing.content import is_readable, parse_response
from thresher.models.parsing.document import Kind
from thresher.models.parsing.headers import content_type_of, read_refresh

SITE = "http://a.test"
VERSION = "https://jsonfeed.org/version/1.1"
MAY_3 = datetime(2021, 5, 3, tzinfo=UTC).timestamp()


def parse(body, kind, *headers, path="/x"):
    body = body.encode() if isinstance(body, str) else body
    response = Response(url=SITE + path, status=200, body=body, headers=(("Content-Type", kind), *headers))
    return parse_response(response, Kind.PAGE, 10**7)


def paths(document):
    return [link.url.removeprefix(SITE) for link in document.links]


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ("text/html, text/html", "text/html"),
        ("text/plain;charset=gbk, text/html", "text/html"),
        ('Text/HTML;charset="GBK";a=b, text/html;x=y', "text/html; charset=gbk"),
        ("text/html;charset=gbk, x/x, text/html;x=y", "text/html"),
        ("text/html, cannot-parse, */*, ", "text/html"),
        ('text/html;x=", text/plain"', "text/html"),
        ("html", ""),
    ],
)
def test_the_last_valid_content_type_counts(values, wanted):
    assert content_type_of(values) == wanted


def test_a_second_content_type_header_counts():
    document = parse(page("Чайка", "Птица").encode("koi8-r"), "image/png", ("content-type", "text/html;charset=koi8-r"))
    assert document.title == "Чайка"


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("0; url=/a", (0, "/a")),
        (" 1.9 , URL = '/a b' c", (1, "/a b")),
        ('.5;"/a', (0, "/a")),
        ("3 /it's", (3, "/it's")),
        ("0;urls/a", (0, "urls/a")),
        *((content, None) for content in ("30", "0; url=", "soon; url=/a", "-1;/a", "1x;/a")),
    ],
)
def test_a_refresh_is_read_as_a_browser_reads_it(content, wanted):
    assert read_refresh(content) == wanted


@pytest.mark.parametrize(
    ("text", "refresh", "redirect", "links"),
    [
        ("Moved.", "0; url=/new", f"{SITE}/new", ["/new"]),
        ("Moved.", "30; url=/new", None, ["/new"]),
        (prose("birds", 1), "0; url=/new", None, ["/new"]),
        ("Scores.", "0; url=/x#top", None, []),
        ("Moved.", "0; url=javascript:go()", None, []),
    ],
)
def test_only_an_immediate_refresh_from_a_slight_page_is_a_redirect(text, refresh, redirect, links):
    by_tag = parse(page("A", text, head=f'<meta http-equiv="Refresh" content="{refresh}">'), "text/html")
    for document in by_tag, parse(page("A", text), "text/html", ("Refresh", refresh)):
        assert (document.redirect, paths(document)) == (redirect, links)


def test_link_headers_give_the_next_page_and_the_canonical_url():
    first = '</s.css>; rel=preload; title="a, rel=next", </other>; rel=next; anchor="/y"'
    document = parse("Notes", "text/plain", ("Link", first), ("link", '</2,3>; REL="last Next", </c>;rel=canonical'))
    assert (paths(document), document.canonical) == (["/2,3"], f"{SITE}/c")


@pytest.mark.parametrize("kind", ["application/feed+json", "application/json; charset=utf-8", "text/plain"])
def test_a_json_feed_gives_its_items(kind):
    items = [
        {
            "id": 1,
            "url": "/a",
            "title": "a < b",
            "content_html": "<p>Owls</p>",
            "date_published": "2021-05-03T00:00:00Z",
        },
        {"id": f"{SITE}/b", "title": "\ud800"},
        {"id": "opaque"},
        None,
    ]
    feed = {"version": VERSION, "home_page_url": SITE, "next_url": "/older", "items": items}
    document = parse("\ufeff" + json.dumps(feed), kind)
    assert (document.kind, document.home, paths(document)) == (Kind.FEED, f"{SITE}/", ["/a", "/b", "/older"])
    first, second, older = document.links
    assert (first.anchor, first.context, first.published) == ("a < b", "Owls", MAY_3)
    assert (second.anchor, older.kind) == ("?", Kind.FEED)


_KEYS = st.sampled_from(["id", "url", "title", "summary", "content_html", "date_published"])


_VALUES = st.sampled_from([None, 7, [], {}, "", "\0", "\udc00", "http://[", "<a", "2021-13-45", "9" * 30])


@settings(max_examples=40)
@given(st.lists(st.dictionaries(_KEYS, _VALUES) | _VALUES, max_size=3))
def test_no_item_spoils_a_json_feed(items):
    feed = {"version": VERSION, "items": [*items, {"url": "/last"}]}
    assert paths(parse(json.dumps(feed), "application/json"))[-1] == "/last"


def test_other_json_is_unsupported_and_is_downloaded_only_as_a_feed():
    with pytest.raises(PageError) as refusal:
        parse('{"items": [{"url": "/a"}]}', "application/json")
    assert refusal.value.outcome is Outcome.UNSUPPORTED_TYPE
    asked = [("/data.json", Kind.PAGE), ("/feedback", Kind.PAGE), ("/data.json", Kind.FEED), ("/feed.json", Kind.PAGE)]
    assert [is_readable("application/json", SITE + path, kind) for path, kind in asked] == [False, False, True, True]


@pytest.mark.parametrize(
    ("field", "wanted"), [("published", MAY_3), ("updated", None), ("pubDate", MAY_3), ("dc:date", MAY_3)]
)
def test_an_entry_is_dated_by_its_publication_and_not_its_last_change(field, wanted):
    date = f"<{field}>2021-05-03T00:00:00Z</{field}>"
    atom = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a"/>{date}</entry></feed>'
    item = f"<item><link>/a</link>{date}</item>"
    rss = f'<rss xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>{item}</channel></rss>'
    assert parse(atom if field in {"published", "updated"} else rss, "application/xml").links[0].published == wanted


def test_a_guid_stands_for_a_missing_link_if_it_is_an_address():
    items = [
        f"<guid>{SITE}/a</guid><title>Owls &amp;amp; &lt;b&gt;bats&lt;/b&gt;</title>",
        f'<guid isPermaLink="false">{SITE}/?p=2</guid>',
        "<guid>4711</guid>",
        f"<guid>{SITE}/id</guid><link>c</link>",
    ]
    document = parse(f"<rss><channel><item>{'</item><item>'.join(items)}</item></channel></rss>", "application/rss+xml")
    assert (paths(document), document.links[0].anchor) == (["/a", "/?p=2", "/c"], "Owls & bats")


@pytest.mark.parametrize(
    ("junk", "kind"),
    [
        (b"", "application/x-pdf"),
        (b"\xef\xbb\xbf\r\n", "application/acrobat"),
        (b"<br /><b>Warning</b>: headers already sent" * 100, "application/pdf"),
        (b"<b>Notice</b>", "text/html"),
    ],
)
def test_a_pdf_is_read_under_any_of_its_types_and_after_junk(junk, kind):
    assert parse(junk + pdf_with("Herons of the marsh"), kind).text == "Herons of the marsh"


def test_a_page_that_quotes_a_pdf_is_no_pdf():
    assert parse(page("%PDF-1.4 files", f"<pre>{pdf_with('x').decode()}</pre>"), "text/html").title == "%PDF-1.4 files"


@pytest.mark.parametrize(
    "title", ["", "Untitled-1", "Microsoft Word - x.doc", "survey final.indd", "PowerPoint Presentation", "ms_0412"]
)
def test_a_placeholder_title_gives_way_to_the_largest_lines(title):
    lines = "Bird Journal 12", ("Finch survey", 20), ("of the valley", 20), "By the club"
    assert parse(pdf_with(*lines, Title=title), "application/pdf").title == "Finch survey of the valley"


def test_a_pdfs_own_fields_count_where_they_are_believable():
    fields = {"Title": "New herons", "Author": "Ada Wren", "CreationDate": "D:20210503101500Z"}
    document = parse(pdf_with("Spring 2021", **fields), "application/pdf")
    assert (document.title, document.author, document.published) == ("New herons", "Ada Wren", MAY_3)
    for author in "Microsoft Office User", "awren", "Dell":
        document = parse(pdf_with("Printed in 1998", **fields | {"Author": author}), "application/pdf")
        assert (document.author, document.published) == ("", None)


def test_a_pdfs_words_and_paragraphs_are_mended():
    lines = [
        "Results",
        "The well-known colony by the old mill was counted on a win-",
        "dy morning in spring by the members of the club and of the",
        "Wildlife Trust, who found it as large as ever, and as well-",
        "known.",
        "The count of the second colony had to wait for the summer:",
        "1. Herons",
        "2. Egrets",
    ]
    assert parse(pdf_with(*lines), "application/pdf").text.splitlines() == [
        "Results",
        "The well-known colony by the old mill was counted on a windy morning in spring by the members of the club "
        "and of the Wildlife Trust, who found it as large as ever, and as well-known.",
        *lines[-3:],
    ]


def test_a_pdf_without_text_is_unreadable():
    with pytest.raises(PageError, match="scan"):
        parse(pdf_with(), "application/pdf")


@pytest.mark.parametrize(("kind", "path"), [("text/markdown; charset=utf-8", "/x"), ("text/plain", "/README.md")])
def test_a_markdown_body_is_read_as_the_page_that_it_renders_to(kind, path):
    source = '<p align="center">Club</p>\n\n# Wrens\n\nA *small* [bird](birds.md).\n\n```\n[no](link)\n```'
    markdown = f"Club\n\n# Wrens\n\nA *small* [bird]({SITE}/birds.md).\n\n```\n[no](link)\n```"
    document = parse(source, kind, path=path)
    assert (document.title, document.markdown, paths(document)) == ("Wrens", markdown, ["/birds.md"])
    assert document.text.split() == ["Club", "Wrens", "A", "small", "bird.", "[no](link)"]
    document = parse(f'---\ntitle: "Wrens: a life"\ndate: 2021-05-03\n---\n{source}', kind, path=path)
    assert (document.title, document.published, document.markdown) == ("Wrens: a life", MAY_3, markdown)


def test_html_in_a_markdown_body_is_neither_kept_nor_glued():
    source = "<script>go()</script>\n\nOwl<br>Wren\n\n<table><tr><td>Swift<td>9<tr><td>Hobby<td>2</table>"
    document = parse(source, "text/markdown")
    assert document.text == "Owl\nWren\n\nSwift\t9\nHobby\t2"
    assert "<" not in document.markdown
    assert "go()" not in document.markdown


def test_a_pdfs_hyphen_stays_where_the_joined_form_is_no_word():
    lines = "The warden, who is self-", "taught, saw a king-", "fisher and a red-", "faced wader by the water-", "fall."
    text = " ".join(parse(pdf_with(*lines), "application/pdf").text.split())
    assert text == "The warden, who is self-taught, saw a kingfisher and a red-faced wader by the waterfall."


@pytest.mark.parametrize("kind", ["application/xml", "text/html"])
@pytest.mark.parametrize(
    ("xml", "wanted"),
    [
        ("<rss><channel><item><link>/a</link></item></channel></rss>", Kind.FEED),
        (f"<urlset><url><loc>{SITE}/a</loc></url></urlset>", Kind.SITEMAP),
    ],
)
def test_a_feed_or_sitemap_is_read_after_a_warning_and_in_utf16(kind, xml, wanted):
    declared = f'<?xml version="1.0" encoding="UTF-16"?>{xml}'
    for body in f"<br />\n<b>Notice</b>: no index\n{xml}\n", declared.encode("utf-16"), declared.encode("utf-16-be"):
        document = parse(body, kind)
        assert (document.kind, paths(document)) == (wanted, ["/a"])
    assert parse(f"A feed looks like this:\n{xml}", "text/plain").kind is Kind.PAGE
