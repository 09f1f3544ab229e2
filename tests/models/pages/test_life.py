"""The pure rule, over wilder histories than a site would have. `tests/flows/test_page_life.py` crawls tamer ones."""

from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from tests.support.prose import prose
from tests.support.web import page
from thresher.models.compression import decompress
from thresher.models.fetching import Response
from thresher.models.pages.address import Admission
from thresher.models.pages.life import StoredPages, Visit, apply_visits
from thresher.models.pages.walls import Wording
from thresher.models.parsing.document import Kind
from thresher.models.reading import ReadingRules, read_response
from thresher.models.web.scope import Scope
from thresher.models.web.urls import url_id

URLS = [f"http://a.test/{path}" for path in ("a", "a-amp", "b?ref=x", "c/d")]
TEXTS = [prose("birds", 1), f"{prose('birds', 1)} An edit.", prose("birds", 2), prose("money", 3)]
_GOOD = st.tuples(st.just(200), st.sampled_from(TEXTS), st.none() | st.sampled_from(URLS))
_WALL = st.tuples(st.just(200), st.sampled_from(["", "Accept all cookies."]), st.none())
_OTHER = st.tuples(st.sampled_from([301, 302, 304, 404, 500]), st.none(), st.sampled_from(URLS))
BATCHES = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from(URLS), _GOOD | _WALL | _OTHER), st.sets(st.sampled_from(["amp", "/b", "/c"]))
    ),
    max_size=8,
)


@cache
def reading_of(url, status, text, target):
    body = page("Notes", text, head=f'<link rel="canonical" href="{target}">' * bool(target))
    headers = ("Content-Type", "text/html"), ("Location", target or "")
    response = Response(url=url, status=status, headers=headers, body=body.encode())
    rules = ReadingRules(scope=Scope(), topic=None, classic=True, most_bytes=10**6)
    return read_response(url_id(url), response, rules, expected=Kind.PAGE, is_seed=False)


@given(BATCHES)
def test_every_address_keeps_its_newest_good_text_and_each_page_has_one_record(batches):
    addresses, versions, newest = {}, {}, {}
    for moment, (answers, skipped) in enumerate(batches, 1):
        answers = {url: answer for url, answer in answers.items() if url in newest or answer[1] in [None, *TEXTS]}
        newest |= {url: text for url, (_, text, _) in answers.items() if text in TEXTS}
        visits = [Visit(url=url, at=moment, reading=reading_of(url, *answer)) for url, answer in answers.items()]
        bands = {}
        for identity, version in versions.items():
            for band in version.bands * (addresses[identity].copy_of is None):
                bands.setdefault(band, []).append(identity)
        wordings = {identity: Wording(one.title, decompress(one.text).decode()) for identity, one in versions.items()}
        admission = Admission(scope=Scope(skip=tuple(skipped)), now=moment)

        changes = apply_visits(StoredPages(addresses=addresses, bands=bands, wordings=wordings), visits, admission)

        addresses = addresses | {address.id: address for address in changes.changed}
        pairs = zip(visits, changes.verdicts, strict=True)
        versions |= {visit.reading.url_id: visit.reading.page for visit, verdict in pairs if verdict.is_new_version}
        assert {addresses[key].url: decompress(one.text).decode() for key, one in versions.items()} == newest
        for address in addresses.values():
            primary = addresses[address.copy_of or address.id]
            assert primary.copy_of is None
            assert (address.hidden is None) == (address is primary and not admission.refusal(address))
            assert primary.hidden is None or admission.refusal(address) or address.gone_at
        shown = [one for one in addresses.values() if one.hidden is None and one.seen_at == moment]
        fresh = [one for one in shown if answers.get(one.url, (0,))[0] == 200]
        assert len({newest[one.url] for one in fresh}) == len(fresh)
        assert not any(admission.refusal(addresses[key]) for key in changes.rechecks if key in addresses)
