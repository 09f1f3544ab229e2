"""One crawl of a site that the user is logged in to, and of sites that only set cookies."""

import base64
import gzip
import json
import os
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import quote

import pytest
from backports import zstd
from warcio.archiveiterator import ArchiveIterator

from tests.support.running import QUICKLY, outcomes, sql, stored, thresher
from tests.support.web import Site, page, redirect, reply

FIRST, RENEWED, KEY, PASSWORD = "first/Hush+1234==", "renewed-hush-5678", "key-hush-9012", "a-password-hush"
BASIC = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
ECHO = f"Echo {FIRST} {quote(FIRST, safe='')} {RENEWED} {KEY} {BASIC} {PASSWORD} end"
HARMLESS = "The standard guide in de and en, with lang=en, to woodpeckers."
LOGOUTS = ["/logout", "/users/sign_out", "/wp-login.php?action=logout&_wpnonce=1", "/Account/LogOff"]


def echoing(title):
    return page(title, f"{title} {ECHO}").encode()


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, prefect):
    with ExitStack() as stack:
        mine, same_host, other, bare = (stack.enter_context(closing(Site(f"127.0.79.{n}"))) for n in (1, 1, 2, 3))
        listing = f"<urlset><url><loc>/mapped?key={KEY}</loc></url></urlset>"
        echoes = {
            "/plain": reply(echoing("Plain"), f"200 {KEY}", X_Debug=ECHO, ETag=RENEWED, X_Auth_Token="hush"),
            "/gzip": reply(gzip.compress(echoing("Gzip")), Content_Encoding="gzip"),
            "/zstd": reply(zstd.compress(echoing("Zstd")), Content_Encoding="zstd"),
            "/broken": reply(gzip.compress(echoing("Broken"))[:-8] + b"12345678", Content_Encoding="gzip"),
            "/error": reply(gzip.compress(ECHO.encode()), "403 No", Content_Encoding="gzip"),
            "/not-http": lambda _: iter([f"{'.' * 170}{ECHO}\r\n".encode()]),
            "/hop": redirect(f"/landing?session={RENEWED}"),
            "/harmless": reply(page("Harmless", HARMLESS), Set_Cookie="search=woodpeckers"),
            "/Report2024Q3final": reply(
                page("Report", "", ["/Report2024Q3final/annex"]),
                Set_Cookie="last=Report2024Q3final; Path=/Report2024Q3final",
            ),
            "/leave": redirect("/session/logout"),
            "/blog/how-to-log-out": page("Logging out", "An article."),
        }
        mine.routes = echoes | {
            "/robots.txt": f"# {KEY}\nSitemap: /map.xml.gz",
            "/map.xml.gz": reply(gzip.compress(listing.encode()), kind="application/gzip"),
            "/": reply(
                page("Mine", RENEWED, [*echoes, *LOGOUTS, same_host.origin]), Set_Cookie=f"id={RENEWED}; HttpOnly"
            ),
        }
        other.routes = {
            "/": reply(page("One", "", ["/two", bare.origin]), Set_Cookie="visit=hush-visitor"),
            "/two": reply("", "302 Found", Location="/three", Set_Cookie="hop=1"),
            "/three": reply(page("Three", "", ["/logout"]), Set_Cookie="visit=; Max-Age=0"),
        }
        headers = {
            mine.origin: {
                "cookie": f"id={FIRST}; lang=en; theme=standard",
                "Authorization": f"Basic {BASIC}",
                "X-Api-Key": KEY,
                "Accept-Language": "de",
            },
            other.origin: {"Accept-Language": "en"},
        }
        folder = tmp_path_factory.mktemp("logins") / "crawl"
        flags = "--seed", mine.origin, "--seed", other.origin, "--scope", "web", *QUICKLY
        done = thresher("crawl", folder, *flags, env=os.environ | {"THRESHER_HEADERS": json.dumps(headers)})
        yield folder, done, mine, same_host, other, bare


def test_no_credential_is_in_any_stored_byte(crawled):
    folder, done, *_ = crawled
    contents = [(done.stdout + done.stderr).encode(), *(found.text.encode() for found in stored(folder).values())]
    files = [*folder.rglob("*"), *Path(os.environ["PREFECT_HOME"]).glob("prefect.db*")]
    contents += [path.read_bytes() for path in files if path.is_file()]
    (warc,) = folder.glob("warc/*.warc.gz")
    contents.append(gzip.decompress(warc.read_bytes()))
    with warc.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            body = record.raw_stream.read()
            if record.http_headers:
                assert int(record.http_headers["Content-Length"]) == len(body)
            if body.startswith((b"\x1f\x8b", b"\x28\xb5")):
                contents.append((gzip if body[0] == 0x1F else zstd).decompress(body))
    marks = [b"hush-", b"-hush", b"Hush+", b"Hush%2B", b": hush", b"first/Hu", BASIC.encode()]
    assert [mark for mark in marks if any(mark in content for content in contents)] == []
    assert b"Set-Cookie: masked\r\n" in gzip.decompress(warc.read_bytes())


def test_pages_are_otherwise_whole(crawled):
    folder, _, mine, *_ = crawled
    texts = {url.removeprefix(mine.origin): found.text for url, found in stored(folder).items()}
    assert HARMLESS in texts["/harmless"]
    for path in ("/plain", "/gzip", "/zstd"):
        assert f"Echo {'x' * len(FIRST)} x" in texts[path]
        assert texts[path].endswith("x end")
    assert {f"/mapped?key={KEY}", f"/landing?session={RENEWED}", "/Report2024Q3final/annex"} <= set(mine.paths)
    assert outcomes(folder)[f"{mine.origin}/broken"] == "bad-response"


def test_a_renewed_cookie_wins_and_stays_with_its_origin(crawled):
    _, _, mine, same_host, *_ = crawled
    sent = {seen.path: set(seen.headers["cookie"].split("; ")) for seen in mine.log}
    assert sent["/"] == {f"id={FIRST}", "lang=en", "theme=standard"}
    assert sent["/harmless"] == {f"id={RENEWED}", "lang=en", "theme=standard"}
    assert [seen.headers.get("cookie") for seen in same_host.log] == [None, None]


def test_a_site_gets_its_own_cookies_back_and_no_other_does(crawled):
    *_, other, bare = crawled
    assert [(seen.path, seen.headers.get("cookie")) for seen in other.log[1:]] == [
        ("/", None),
        ("/two", "visit=hush-visitor"),
        ("/three", "visit=hush-visitor; hop=1"),
        ("/logout", "hop=1"),
    ]
    assert [seen.headers.get("cookie") for seen in bare.log] == [None, None]


def test_links_that_end_the_session_cost_no_request(crawled):
    folder, _, mine, *_ = crawled
    refused = {*LOGOUTS, "/session/logout"}
    assert not refused & set(mine.paths)
    query = "select url, was_requested from fetches join urls on id = url_id where urls.outcome = 'logout-link'"
    assert dict(sql(folder, query)) == {mine.origin + path: False for path in refused}
    assert f"{mine.origin}/blog/how-to-log-out" in stored(folder)
