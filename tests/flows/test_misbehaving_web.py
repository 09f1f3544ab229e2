"""One crawl through every kind of fault that a server or a page can have."""

import contextlib
import gzip
import itertools
import random
import subprocess
import time
import zlib

import psutil
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.pdf import pdf_with
from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import QUICKLY, THRESHER, background, configure, crawl, outcomes, stored
from tests.support.web import Site, page, redirect, reply, trickle

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
ARABIC = "مرحبا بالعالم"


def endless(kind):
    return lambda _: itertools.chain([reply(kind=kind, Content_Length=None)], itertools.repeat(b"x" * 65_536, 60_000))


def chunked(body, size):
    parts = [body[start : start + size] for start in range(0, len(body), size)]
    head = HEAD + b"Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n\r\n"
    return head + b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in [*parts, b""])


def encoded(markup, encoding, label=None):
    return reply(markup.encode(encoding), kind="text/html" + (f"; charset={label}" if label else ""))


def sitemap(*urls, root="urlset", item="url"):
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"{''.join(f'<{item}><loc>{url}</loc></{item}>' for url in urls)}</{root}>"
    )


def with_fields(fields, text):
    """A page that cannot be read without the headers that follow these."""
    answer = reply(gzip.compress(page(text, text).encode()), Content_Encoding="gzip")
    return answer.replace(b"\r\n", b"\r\n" + fields, 1)


HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </style.css>; rel=preload\r\n\r\n"
ZIPPED = gzip.compress(page("Chunked", "zipped and chunked").encode(), mtime=0)
BOMB = zlib.compress(bytes(100 * 2**20), 9, 31)
# Each good page, with text that must come through.
GOOD = {
    "/index.php?/topic/7/&flag": (page("Query", "kept query"), "kept query"),
    "/item/9/": (page("Slash", "kept slash"), "kept slash"),
    "/Ab": (page("Upper", "upper case"), "upper case"),
    "/ab": (page("Lower", "lower case"), "lower case"),
    "/bare": (encoded("<title>x</title><p>café", "utf-8"), "café"),
    "/latin": (encoded('<meta charset="iso-8859-1"><p>Très bien', "latin-1"), "Très bien"),
    "/late": (encoded(f'<!--{" " * 3_000}--><meta charset="utf-8"><p>{ARABIC}', "utf-8"), ARABIC),
    "/gbk": (encoded("<p>體育", "gbk", "gb2312"), "體育"),
    "/sjis": (encoded("<p>①日本", "cp932", "x-sjis"), "①日本"),
    "/thai": (encoded("<p>ไทย", "cp874", "windows-874"), "ไทย"),
    "/misspelt": (encoded('<meta charset="utf-8"><p>naïve', "utf-8", "ISO-8559-1"), "naïve"),
    "/cp1252": (encoded('<p>snow <a href="/&#9731;?q=é">x</a>', "cp1252", "windows-1252"), "snow"),
    "/bad-links": (
        page("Bad", "bad links", ["http://[bad", f"http://{'a' * 64}.test/", "http://.a.test/", "/after-bad"]),
        "bad links",
    ),
    "/nested": ("<div>" * 2_000 + '<p>far down</p><a href="/after-nesting">x</a>', "far down"),
    "/nul": (reply(page("a\0b &#0; &#xD800;", "with nul"), ETag="a\x7fb"), "with nul"),
    "/chunked": (chunked(ZIPPED, 7), "zipped and chunked"),
    "/chunked-too": (chunked(ZIPPED, 50), "zipped and chunked"),
    "/cookie": (reply(page("Cookie", "odd header"), "200 Não", Set_Cookie="é=\xff", X_Odd="é=\xff"), "odd header"),
    "/paper.pdf": (reply(pdf_with("Herons of the marsh"), kind="application/octet-stream"), "Herons of the marsh"),
    "/notes.txt": (reply("Plain <notes>\nabout wrens", kind="text/plain"), "Plain <notes>"),
    "/later": ('<meta http-equiv="refresh" content="9; URL=\'/after-wait\'"><p>moved on', "moved on"),
    "/hints": (HINTS + b"HTTP/1.1 102 Processing\r\n\r\n" + HINTS + reply(page("Hints", "after hints")), "after hints"),
    "/spaced-header": (with_fields(b"P3P : x\r\n", "spaced name"), "spaced name"),
    "/junk-headers": (
        with_fields(b" lead\r\nno colon\r\n: x\r\n\xe9: x\nA: b\r\n\tc\rd\r\n", "junk lines"),
        "junk lines",
    ),
    "/many-headers": (with_fields(b"Link: </a>\r\n" * 5_000, "many fields"), "many fields"),
    "/long-header": (with_fields(b"Link: " + b"a" * 100_000 + b"\r\n", "long field"), "long field"),
    "/50%-off/caf%C3%A9": (page("Sale", "stray percent"), "stray percent"),
    "/a[1]|b/%c3%a9?x[]={y}|%&z=%2f": (page("Brackets", "raw brackets"), "raw brackets"),
    "/4711": (page("One", prose("birds", "copied")), prose("birds", "copied")),
}
BAD = {
    "/big-redirect": (redirect("/after-redirect", body=bytes(2 * 2**20)), "redirect"),
    "/latin-redirect": (redirect("/caf\xe9"), "redirect"),
    "/refresh": ('<meta http-equiv="refresh" content="0; URL=\'/after-refresh\'"><p>moved on', "redirect"),
    "/shell": ('<title>App</title><div id="root"></div><a href="/in-shell">Help</a><script></script>', "empty-shell"),
    "/frames": ('<frameset><frame src="/in-frame"></frameset>', "empty-shell"),
    "/broken-redirect": (redirect("http://[bad"), "bad-redirect"),
    "/loop": (redirect("/loop"), "bad-redirect"),
    "/ping": (redirect("/pong"), "redirect"),
    "/slow-body": (trickle(HEAD + b"\r\n"), "timeout"),
    "/slow-headers": (trickle(HEAD + b"X-Slow: "), "timeout"),
    "/disk-image": (endless("application/x-iso9660-image"), "unsupported-type"),
    "/endless": (endless("text/html"), "too-large"),
    "/bomb": (reply(BOMB, Content_Encoding="gzip"), "too-large"),
    "/bad-gzip": (reply("not gzip", Content_Encoding="gzip"), "bad-response"),
    "/short": (lambda _: iter([reply("abc", Content_Length=100)]), "network-error"),
    "/not-http": (lambda _: iter([b"hello there\r\n\r\n"]), "bad-response"),
    "/endless-hints": (lambda _: itertools.repeat(HINTS, 1_000), "bad-response"),
    "/huge-head": (with_fields(b"Link: </a>\r\n" * 30_000, "never read"), "bad-response"),
    "/missing": (reply("", "404 Não achado"), "not-found"),
    "/error": (reply("", "500 Oops", Retry_After="soon"), "server-error"),
    "/soft": (page("Page not found", "Sorry.", ["/never"]), "soft-404"),
    "/broken.pdf": (reply(b"%PDF-1.4 nothing", kind="application/pdf"), "unreadable"),
    "/picture.png": (b"", "unsupported-type"),
    f"/long?{random.Random(0).randbytes(2_000).hex()}": (b"", "url-too-long"),
}
REACHED = [
    "/%E2%98%83?q=%E9",
    "/after-bad",
    "/after-nesting",
    "/after-refresh",
    "/after-redirect",
    "/caf%E9",
    "/after-wait",
    "/in-frame",
    "/in-shell",
    "/mapped",
    "/zipped",
    "/in-feed",
]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, prefect):
    site, elsewhere, folder = Site("127.0.78.1"), Site("127.0.78.2"), tmp_path_factory.mktemp("bad") / "crawl"
    site.routes = {path: route for path, (route, _) in (GOOD | BAD).items()} | {
        path: page(f"Reached {path}") for path in REACHED
    }
    feed = (
        '<rss version="2.0"><channel><item><title>&#xD800;</title></item><item><link>/in-feed</link></item></channel>'
    )
    extra = {
        "/my-title": page("Another", prose("birds", "copied")),
        "/feed": reply(
            feed.replace("<title>&#xD800;</title>", "<title>a & b</title>"), kind="text/xml; charset=koi8-r"
        ),
        "/surrogate-feed": reply(feed, kind="application/rss+xml"),
        "/file-name-feed": reply("/etc/passwd", kind="application/rss+xml"),
    }
    repeats = ["/ab?utm_source=x", "/ab#part", "/same?x=1", "/same?x=1&x=1"]
    site.routes |= extra | {
        "/": page("Faults", "", [*GOOD, *BAD, *extra, *repeats, "/closed"]),
        "/pong": redirect("/ping"),
        "/robots.txt": HINTS + reply("User-agent: *\nDisallow: /closed\nSitemap: /map.xml\nSitemap: /robots.txt"),
        "/map.xml": sitemap("/plain.xml.gz", "/real.xml.gz", "/back.xml", root="sitemapindex", item="sitemap"),
        "/plain.xml.gz": reply(sitemap("/mapped", f"{elsewhere.origin}/out"), kind="application/gzip"),
        "/real.xml.gz": reply(gzip.compress(sitemap("/zipped").encode()), kind="application/x-gzip"),
        "/back.xml": redirect("/map.xml"),
    }
    configure(folder, timeout=0.8, max_body_mb=4)
    peak = 0
    with background(THRESHER, "crawl", folder, "--seed", site.origin, *QUICKLY) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
                )
            time.sleep(0.05)
    assert process.returncode == 0
    yield folder, site, elsewhere, peak
    site.close()
    elsewhere.close()


def test_every_good_page_is_stored_within_two_gigabytes(crawled):
    folder, site, _, peak = crawled
    texts = {url.removeprefix(site.origin): found.text for url, found in stored(folder).items()}
    texts.setdefault("/4711", texts.get("/my-title"))
    assert [path for path, (_, text) in GOOD.items() if text not in texts.get(path, "")] == []
    assert set(REACHED) <= set(texts)
    assert peak < 2 * 2**30


def test_every_bad_page_has_a_named_outcome(crawled):
    folder, site, *_ = crawled
    found = {url.removeprefix(site.origin)[:50]: outcome for url, outcome in outcomes(folder).items()}
    assert {path[:50]: found[path[:50]] for path in BAD} == {path[:50]: outcome for path, (_, outcome) in BAD.items()}
    assert found["/pong"] == "bad-redirect"
    assert {found["/4711"], found["/my-title"]} == {"page", "duplicate"}


def test_nothing_is_fetched_twice_needlessly_or_out_of_scope(crawled):
    _, site, elsewhere, _ = crawled
    assert {path for path in site.paths if site.paths.count(path) > 1} == {
        "/slow-body",
        "/slow-headers",
        "/short",
        "/error",
    }
    assert not {"/picture.png", "/never", "/closed", "/ab?utm_source=x", "/same?x=1&x=1"} & set(site.paths)
    assert all(seen.cut_off for seen in site.log if seen.path in {"/disk-image", "/endless"})
    assert elsewhere.log == []


def test_the_warc_file_is_valid_and_holds_what_was_sent(crawled):
    folder, site, *_ = crawled
    (path,) = folder.glob("warc/*.warc.gz")
    subprocess.run(["gzip", "-t", path], check=True)
    with path.open("rb") as file:
        found = {}
        for record in ArchiveIterator(file, check_digests="raise"):
            found[(record.rec_headers["WARC-Target-URI"] or "").removeprefix(site.origin)] = (
                record,
                record.raw_stream.read(),
            )
    assert found["/chunked"][1] == ZIPPED
    assert len({found[path][0].rec_headers["WARC-Payload-Digest"] for path in ("/chunked", "/chunked-too")}) == 1
    assert found["/endless"][0].rec_headers["WARC-Truncated"] == "length"
    assert b"200 N\xe3o\r\n" in (raw := gzip.decompress(path.read_bytes()))
    assert b"X-Odd: \xe9=\xff\r\n" in raw
    assert b"Set-Cookie: masked\r\n" in raw
    assert found["/spaced-header"][0].http_headers["P3P"] == "x"


def _calendar(seen):
    month = int(seen.path.partition("=")[2] or 0) if "=" in seen.path else 0
    return page(
        f"Bird walks {month}", prose("birds", month), [(f"/cal?m={month + step}", "bird nests") for step in (-1, 1, 12)]
    )


def _generated(seen):
    names = ("".join(random.Random(f"{seen.path}{n}").choices("abcdefgh", k=9)) for n in range(6))
    return page("Bird plumage", prose("birds", seen.path), [(f"/{name}", "bird plumage and nests") for name in names])


TRAPS = {
    "calendar": _calendar,
    "generated": _generated,
    "sessions": lambda _: page("Birds", prose("birds", 0), [(f"/shop?sid={random.randbytes(16).hex()}a", "birds")]),
    "repeating": lambda seen: page("Birds", prose("birds", 1) + seen.path, [("more/", "birds"), ("less/", "nests")]),
}


@pytest.mark.parametrize("kind", TRAPS)
def test_a_trap_takes_at_most_a_tenth_while_good_links_wait(folder, new_site, kind):
    trap, honest = new_site(), [new_site() for _ in range(3)]
    trap.otherwise = TRAPS[kind]
    seed, _ = mixed_web(honest, 220)
    crawl(folder, topic=BIRDS, seeds=[seed, trap.origin], max_pages=150)
    assert 1 <= len(trap.paths) <= 15
