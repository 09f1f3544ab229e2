import ast
import re

import pytest

from tests.support.running import SHARED, needs_shared
from thresher.models.web.politeness import retry_after
from thresher.models.web.robots import Robots
from thresher.models.web.urls import resolve


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("\ufeffUser-agent: *\nDisallow: /", "", False),
        ("User-agent: *\nDisallow: /search/*", "/search/q", False),
        ("User-agent: *\nDisallow: /*s=", "/?s=1", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nAllow: /\nDisallow: /a$", "/a", False),
        ("User-agent: *\nAllow: /\n\nUser-agent: Thresher/2.0\nDisallow: /", "/a", False),
        ("User-agent: thresh\nAllow: /\n\nUser-agent: *\nDisallow: /", "/a", False),
        ("User-agent: *\nDisallow: /ツ", "/%E3%83%84", False),
    ],
)
def test_verdicts_follow_the_rfc(rules, path, allowed):
    assert Robots.from_bytes(rules.encode()).allows(resolve(f"http://a.test{path}")) is allowed


def test_a_line_cut_by_the_size_limit_allows_nothing():
    body = b"User-agent: *\nDisallow: /\n#".ljust(500 * 1024 - 9, b"x") + b"\nAllow: /public-only"
    assert not Robots.from_bytes(body).allows("http://a.test/private")


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("9" * 400, 604_800),
        ("-5", 0),
        ("²", 0),
        ("Wed, 21 Oct 2015 07:28:00 GMT", 0),
        ("Fri, 01 Jan 2100 00:00:00 GMT", 604_800),
    ],
)
def test_retry_after_is_bounded_and_tolerates_junk(header, seconds):
    assert retry_after(header) == seconds


@needs_shared
def test_the_standard_cases_of_googles_suite_pass():
    strings = r'((?:\s*"(?:[^"\\]|\\.)*")+)'
    results = []
    for path in sorted((SHARED / "formats/robots/correctness").glob("*.textproto")):
        for test in path.read_text().split("robotstxt:")[1:]:
            body = b"".join(
                ast.literal_eval("b" + "".join(f"\\x{byte:02x}" if byte > 127 else chr(byte) for byte in part.encode()))
                for part in re.findall(r'"(?:[^"\\]|\\.)*"', re.match(strings, test)[1])
            )
            for case in test.split("testurl:")[1:]:
                if "GOOGLE_SPECIFIC" not in case:
                    url, agent = (
                        ast.literal_eval(re.search(f"{key}{strings}", case)[1].strip()) for key in ("^", "useragent:")
                    )
                    allowed = Robots.from_bytes(body, agent=agent).allows(resolve(url) or url)
                    results.append(
                        (allowed == ("DISALLOWED" not in case.partition("additional")[0]), path.stem, url, agent)
                    )
    failed = [result[1:] for result in results if not result[0]]
    print(f"{len(results) - len(failed)} of {len(results)} robots.txt cases", failed)
    # These three expect escaped and plain characters to differ, where RFC 9309 section 2.2.2 makes them equal.
    assert [name for name, *_ in failed] == ["non-ascii-paths"] * 3


@needs_shared
def test_real_files_in_any_encoding_are_read():
    files = {
        path.name: Robots.from_bytes(path.read_bytes())
        for path in (SHARED / "formats/crawler-commons/robots").iterdir()
    }
    assert not any(
        files[f"robots-with-{encoding}-bom.txt"].allows("http://a.test/profile")
        for encoding in ("utf8", "utf16le", "utf16be")
    )
    assert files["relative-sitemap-robots.txt"].sitemaps("http://a.test") == ["http://a.test/sitemap.xml"]
