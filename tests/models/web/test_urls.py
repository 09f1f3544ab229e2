import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.running import SHARED, needs_shared
from thresher.models.web.urls import resolve, typed_url, url_key

PIECES = st.sampled_from([*"ab/?&=%;.~é ", "%41", "%2f", "%25", "%2E", "utm_source=x", ";jsessionid=1", "x=1"])
URLS = st.lists(PIECES, max_size=12).map(lambda pieces: resolve("http://a.test/" + "".join(pieces)))
WORD = st.text("abAB01", min_size=1, max_size=3)
PAGES = st.tuples(st.lists(WORD, max_size=3), st.booleans(), st.dictionaries(WORD, WORD, max_size=2))


@given(URLS)
def test_resolving_and_keying_are_idempotent(url):
    assert resolve(url) == url
    assert url_key(url_key(url)) == url_key(url)


@given(PAGES, PAGES)
def test_different_pages_never_share_a_key(one, other):
    def key(segments, slash, query):
        return url_key(
            resolve(f"http://a.test/p{'/'.join(['', *segments])}{'/' * slash}?{'&'.join(map('='.join, query.items()))}")
        )

    assert key(*one) != key(*other) or one == other


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("HTTP://A.test:80/%7Ex#top", "http://a.test/~x", True),
        ("http://a.test/?utm_source=x&id=1&id=1&PHPSESSID=9", "http://a.test/?id=1", True),
        ("http://a.test/?sid=12", "http://a.test/?sid=13", False),
        ("http://a.test/?session=2026-spring-keynote", "http://a.test/?session=2026-autumn-keynote", False),
        ("http://a.test/a%2Fb", "http://a.test/a/b", False),
    ],
)
def test_keys_merge_only_what_names_one_page(one, other, same):
    assert (url_key(resolve(one)) == url_key(resolve(other))) is same


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("a.test", "https://a.test/"),
        ("host:8080/x", "http://host:8080/x"),
        ("feed://a.test/f", "http://a.test/f"),
        ("birds", None),
        ("3.14", None),
    ],
)
def test_typed_addresses_get_a_scheme(typed, url):
    assert typed_url(typed) == url


@needs_shared
def test_links_resolve_as_in_the_web_platform_tests():
    cases = [
        case for case in json.loads((SHARED / "formats/url/urltestdata.json").read_text()) if isinstance(case, dict)
    ]
    cases = [case for case in cases if case.get("failure") or case["protocol"] in {"http:", "https:"}]
    different = []
    for case in cases:
        expected = (
            None if case.get("failure") else re.sub(r"^(\w+://)[^/]*@", r"\1", case["href"].partition("#")[0], count=1)
        )
        if (url := resolve(case["input"], case["base"])) != expected:
            different.append((case["input"], url, case.get("hostname")))
    print(f"{len(cases) - len(different)} of {len(cases)} URL cases", different)
    # Hosts that DNS cannot hold are refused on purpose.
    assert [case for case in different if case[1] or re.fullmatch(r"([\w-]+\.)*[\w-]+", case[2])] == []
