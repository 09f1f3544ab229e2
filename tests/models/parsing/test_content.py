import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import SHARED, needs_shared
from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.parsing.content import parse_response
from thresher.models.parsing.document import Kind
from thresher.models.reading import ReadingRules, read_response
from thresher.models.relevance.topic import Topic
from thresher.models.web.scope import Scope

RULES = ReadingRules(scope=Scope(), topic=Topic("birds"), classic=False, most_bytes=10**6)
FRAGMENTS = st.sampled_from(
    [
        "<a href=",
        "'",
        "<p>",
        "</a>",
        "<base href=",
        "<time>",
        "<title>",
        "//",
        "?",
        "\0",
        "鸟类",
        " ",
        "-",
        "İ",
        "'s",
        "<meta http-equiv=refresh content='0;",
        ">",
    ]
)


def parse(body, expected=Kind.PAGE, kind=""):
    return parse_response(
        Response(url="http://a.test/x", status=200, body=body, headers=(("Content-Type", kind),)), expected, 10**7
    )


@given(st.lists(FRAGMENTS | st.text(max_size=4), max_size=30))
def test_any_markup_is_read(fragments):
    response = Response(
        url="http://a.test/",
        status=200,
        headers=(("Content-Type", "text/html"),),
        body=f"<html>{''.join(fragments)}".encode(),
    )
    reading = read_response(1, response, RULES, expected=Kind.PAGE, is_seed=False)
    stubs = {(Outcome.WALL, "an empty reply"), (Outcome.REDIRECT, reading.target)}
    assert reading.outcome is Outcome.PAGE or (reading.outcome, reading.detail) in stubs


def test_a_sitemap_is_read_up_to_its_limit():
    entries = "".join(f"<url><loc>http://a.test/{n}</loc></url>" for n in range(limits.SITEMAP_ENTRIES + 9))
    document = parse(f"<urlset>{entries}</urlset>".encode(), Kind.SITEMAP)
    assert (len(document.links), document.dropped_links) == (limits.SITEMAP_ENTRIES, 9)


def test_a_sitemaps_images_use_up_none_of_its_limit():
    images = "<img:image><img:loc>http://a.test/picture</img:loc></img:image>" * 9
    entries = "".join(f"<url>{images}<loc>http://a.test/{n}</loc></url>" for n in range(12_000))
    document = parse(f"<urlset>{entries}</urlset>".encode(), Kind.SITEMAP)
    assert [link.url for link in document.links] == [f"http://a.test/{n}" for n in range(12_000)]


@pytest.mark.parametrize(
    ("entry", "queries"),
    [
        (b"<url><loc>http://a.test/?a=1&b=2&copy=3</loc></url>", ["a=1&b=2&copy=3"]),
        (b"<url><loc>\n<![CDATA[http://a.test/?a&amp;b]]> </loc></url>", ["a&amp;b"]),
        (b"<url><loc>http://a.test/?a&#38;b&#x26;c&amp;amp;</loc></url>", ["a&b&c&amp;"]),
        (b"<s:url><s:loc id='1'>http://a.test/?a</s:loc></s:url>", ["a"]),
        (b"<url><loc>http://a.test/?a</loc><title>1 < 2 <br> &nbsp; \x01 \xff</title></url>", ["a"]),
        (b"<!-- <url><loc>http://a.test/?a</loc></url> -->", []),
        (b"<url><caption><![CDATA[<loc>http://a.test/?a</loc>]]></caption><loc/></url>", []),
    ],
)
def test_a_fault_in_a_sitemap_corrupts_no_url(entry, queries):
    document = parse(b"<urlset>" + entry + b"<url><loc>http://a.test/?y&amp;z</loc></url></urlset>")
    assert [link.url for link in document.links] == [f"http://a.test/?{query}" for query in [*queries, "y&z"]]


def test_only_a_sitemap_inflates_past_the_limit_on_a_body():
    padding = b" " * 10**7
    assert parse(gzip.compress(b"<urlset>" + padding + b"<url><loc>http://a.test/</loc></url></urlset>")).links
    for body in b"<html>" + padding, b"<urlset>" + padding * 6:
        with pytest.raises(PageError) as refusal:
            parse(gzip.compress(body, compresslevel=1))
        assert refusal.value.outcome is Outcome.TOO_LARGE


@needs_shared
def test_public_sitemaps_all_give_links():
    paths = [
        path for path in (SHARED / "formats/crawler-commons/sitemaps").rglob("*.*") if path.name != "do-not-visit.txt"
    ]
    print(f"{len(paths)} sitemaps")
    assert [path.name for path in paths if not parse(path.read_bytes(), Kind.SITEMAP).links] == [
        "sitemap.index.xml"
    ]  # It has no <loc>.


@needs_shared
def test_public_feeds_are_read_and_give_their_links():
    paths = list((SHARED / "formats/feeds").rglob("*.xml"))
    documents = {path: parse(path.read_bytes(), Kind.FEED, "application/xml") for path in paths}
    assert [path.name for path, document in documents.items() if document.kind is not Kind.FEED] == []
    stated = {
        path: match[1]
        for path in paths
        if (match := re.search(r"entries\[0\]\['link'\] == '(http[^']*)'", path.read_text("latin-1")))
    }
    print(f"{len(paths)} feeds, {len(stated)} with a stated link")
    assert {path: documents[path].links[0].url.rstrip("/") for path in stated} == {
        path: url.rstrip("/").lower() for path, url in stated.items()
    }
