"""The pure rule, over wilder histories than a site would have. `tests/flows/test_page_life.py` crawls tamer ones."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.prose import prose
from tests.support.web import page
from thresher.models.compression import decompress
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.pages.address import Admission
from thresher.models.pages.life import StoredPages, Visit, apply_visits
from thresher.models.pages.obstacles import Wording
from thresher.models.parsing.document import Document, Kind
from thresher.models.reading import Reading, ReadingRules, analyse, read_response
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


MENUS = prose("money", "menus", 600)
ADMISSION = Admission(scope=Scope())


def read_earlier(text, *urls):
    """Addresses that served the first text, of which an earlier reader made this one."""
    served = reading_of(urls[0], 200, TEXTS[0], None).page
    earlier = replace(analyse(Document(title="Notes", text=text), urls[0], b""), body_hash=served.body_hash)
    visits = [
        Visit(url=url, at=1, reading=Reading(url_id=url_id(url), outcome=Outcome.PAGE, page=earlier)) for url in urls
    ]
    changed = apply_visits(StoredPages(addresses={}), visits, ADMISSION).changed
    return StoredPages(
        addresses={one.id: replace(one, version=replace(one.version, reader=0)) for one in changed},
        bands={earlier.body_hash: [one.id for one in changed if not one.copy_of]},
        wordings={one.id: Wording("Notes", text) for one in changed},
    )


def after_visit(stored, url, text, **options):
    changes = apply_visits(
        stored, [Visit(url=url, at=9, reading=reading_of(url, 200, text, None), **options)], ADMISSION
    )
    return changes, stored.addresses | {one.id: one for one in changes.changed}


@pytest.mark.parametrize(
    ("earlier", "served", "outcome"),
    [
        (MENUS, TEXTS[0], Outcome.UNCHANGED),
        (f"{MENUS} {TEXTS[0]}", f"{TEXTS[0]}<!-- Other bytes. -->", Outcome.UNCHANGED),
        (TEXTS[0][:100], f"{TEXTS[0]}<!-- Other bytes. -->", Outcome.UNCHANGED),
        (TEXTS[0], TEXTS[3], Outcome.PAGE),
        (f"Accept all cookies. {TEXTS[0]}", "Accept all cookies.", Outcome.WALL),
        (TEXTS[0], "", Outcome.WALL),
    ],
    ids=["same bytes", "menus dropped", "text gained", "rewritten", "only its banner", "empty"],
)
def test_without_its_response_an_earlier_readers_text_is_edited_only_by_a_different_one(earlier, served, outcome):
    (verdict,) = after_visit(read_earlier(earlier, URLS[0]), URLS[0], served)[0].verdicts
    version, has_text = verdict.address.version, outcome is not Outcome.WALL
    assert (verdict.outcome, verdict.has_new_text, version.is_outdated) == (outcome, has_text, not has_text)
    assert (version.edits, version.changed_at) == ((1, 9) if outcome is Outcome.PAGE else (0, 1))


@pytest.mark.parametrize("url", [URLS[0], URLS[1], URLS[3]], ids=["primary", "copy", "new address"])
def test_a_page_stays_one_while_its_addresses_have_different_readers(url):
    changes, addresses = after_visit(read_earlier(MENUS, *URLS[:2]), url, TEXTS[0])
    assert ([one.url for one in addresses.values() if not one.hidden], changes.rechecks) == ([URLS[0]], {})


def test_a_new_reading_does_not_bring_back_the_text_that_a_page_had_before_it_moved():
    stored = read_earlier(MENUS, *URLS[:2])
    _, addresses = after_visit(stored, URLS[0], TEXTS[2], is_reread=True)
    addresses[url_id(URLS[1])] = replace(addresses[url_id(URLS[1])], redirect=url_id(URLS[3]), gone_at=5)
    _, addresses = after_visit(StoredPages(addresses=addresses), URLS[1], TEXTS[0], is_reread=True)
    assert [one.url for one in addresses.values() if not one.hidden] == [URLS[0]]


def test_a_page_that_turns_out_to_be_a_wall_is_hidden_with_its_text_until_it_gives_a_real_one():
    changes, addresses = after_visit(read_earlier(MENUS, URLS[0]), URLS[0], "Accept all cookies.", is_reread=True)
    (verdict,) = changes.verdicts
    assert (verdict.address.hidden, verdict.has_new_text, changes.removed) == (Outcome.WALL, False, [])
    assert apply_visits(StoredPages(addresses=addresses), [], ADMISSION).changed == []
    (verdict,) = after_visit(StoredPages(addresses=addresses), URLS[0], TEXTS[0])[0].verdicts
    assert (verdict.address.hidden, verdict.is_new_version) == (None, True)
