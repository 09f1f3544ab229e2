import numpy as np
import pytest

from thresher.models.fetching import Response
from thresher.models.links.evidence import no_evidence
from thresher.models.links.languages import language_signs, steer, unsteer
from thresher.models.parsing.document import Kind
from thresher.models.reading import ReadingRules, read_response
from thresher.models.web.scope import Scope

SITE = "https://example.org"
LOW = 0.02  # What the ranking gives a link that says nothing of the topic.


def evidence_of(signs):
    evidence = no_evidence(len(signs))
    evidence["in_language"], evidence["other_language"] = np.array(signs).T
    return evidence


def signs(url, anchor="", *, on="/", language="en", wanted="de"):
    url = url if "://" in url else SITE + url
    return language_signs([url], [anchor], (), page_url=SITE + on, page_language=language, wanted=frozenset([wanted]))


def steered(*link, **page):
    """The link's priority, as a multiple of what the ranking gave it."""
    return round(float(steer(np.array([LOW]), evidence_of(signs(*link, **page)))[0]) / LOW, 2)


@pytest.mark.parametrize(
    "url",
    [
        *"/de /de/ /docs/3.1/de/intro /de-AT/ /de_DE/x /?lang=de /p?id=7&hl=de-CH&x=1 /index.de.html /de.html".split(),
        *"/index.html.de /guide_de.pdf https://de.example.org/ https://de-at.example.org/".split(),
    ],
)
def test_a_url_that_names_the_language_is_a_way_in_and_one_that_names_another_waits(url):
    assert steered(url) > 20
    assert steered(url, wanted="ja") == 0.01


@pytest.mark.parametrize("url", ["/design/", "/tour-de-france", "/de-facto/", "/x?id=de", "/a.de", "/how-to-de.html"])
def test_letters_in_a_url_are_no_language(url):
    assert steered(url) == steered("/about") == 0.1


@pytest.mark.parametrize(
    "anchor", ["Deutsch", "German", "DE", "[de]", "de-AT", "🇩🇪 Deutsch (Schweiz)", "auf Deutsch", "German version"]
)
def test_an_anchor_that_names_the_language_is_a_way_in(anchor):
    assert steered("/p/7", anchor) > 20


def test_anchors_in_any_language_count_but_words_about_one_do_not():
    assert steered("/p/7", "allemand", language="fr") == steered("/p/7", "日本語", wanted="ja") > 20
    assert steered("/p/7", "German Shepherd") < 1
    assert [steered("/p/7", anchor, wanted="en") for anchor in ("French", "IT", "Français")] == [1, 1, 0.01]


def test_links_inherit_the_language_of_their_page_most_of_all_within_its_site():
    assert steered("/a", language="de") == steered("/a", language="") == 1
    assert 1 > steered("https://elsewhere.org/") > steered("/a")
    assert steered("/de/a", on="/de/", language="de") > steered("/a", on="/de/", language="de")
    assert steered("/fr/a", on="/de/a", language="de") == 0.01
    assert steered("/de/b", on="/de/untranslated") < 1


@pytest.mark.parametrize("folder", ["it", "no"])
def test_a_folder_that_only_looks_like_a_language_is_cleared_by_its_first_page(folder):
    from_home = signs(f"/{folder}/help", wanted="en")
    assert steered(f"/{folder}/help", wanted="en") == 0.3
    both = np.maximum(from_home, signs(f"/{folder}/help", on=f"/{folder}/", wanted="en"))
    assert steer(np.ones(1), evidence_of(both)) == 1


def test_steering_can_be_undone_and_changes_nothing_without_signs():
    priority = np.array([0.01, 0.2, 0.9, 0.4], np.float32)
    evidence = evidence_of([signs(url)[0] for url in ("/de/", "/fr/", "/a", "https://elsewhere.org/")])
    assert unsteer(steer(priority, evidence), evidence) == pytest.approx(priority, abs=1e-5)
    assert steer(priority, no_evidence(4)).tolist() == priority.tolist()


def test_hreflang_overrules_the_url_and_only_wanted_alternates_are_followed():
    body = (
        b'<html lang="en"><title>Owls</title><link rel="alternate" hreflang="x-default" href="/1">'
        b'<link rel="Alternate" hreflang="de-AT" href="/1"><link rel="alternate" hreflang="fr" href="/2">'
        b'<link rel="alternate" hreflang="de" href="/3"><link rel="alternate" hreflang="de" href="javascript:x">'
        b'<p>This is the page on which all of the owls are.<a href="/3">flag</a><a href="/de/" hreflang="fr">flag</a>'
        b'<a href="/4" hreflang="DE">flag</a><a href="/5" hreflang="de" rel="nofollow">flag</a>'
    )

    def read(*languages):
        rules = ReadingRules(scope=Scope(), topic=None, classic=False, most_bytes=10**6, languages=frozenset(languages))
        response = Response(url=f"{SITE}/", status=200, headers=(("content-type", "text/html"),), body=body)
        links = read_response(1, response, rules, expected=Kind.PAGE, is_seed=True).links
        priority = steer(np.full(len(links.urls), 0.2), links.rows).round(2).tolist()
        return dict(zip((url.removeprefix(SITE) for url in links.urls), priority, strict=True))

    assert read("de") == {"/1": 0.6, "/3": 0.6, "/4": 0.6, "/de/": 0}
    assert read() == {"/3": 0.2, "/4": 0.2, "/de/": 0.2}
