from dataclasses import replace

import pytest

from thresher.advice import advice
from thresher.models.settings import Settings
from thresher.models.text.topic_language import has_words_in
from thresher.storage.views.overview import LanguageLine, Status

STATUS = Status(
    **dict.fromkeys(["requests", "urls", "pages", "waiting"], 400),
    **dict.fromkeys(["relevant", "harvested", "sites", "rounds"], 30),
    information=0.8,
    outdated=0,
    failed_rounds=[],
    last_started=1.0,
    stop_reason="",
    has_run_dry=False,
)


def said(settings, status=STATUS, **languages):
    found = {code: LanguageLine(*counts) for code, counts in languages.items()}
    return " ".join(advice(Settings(**settings), status, found, "birds"))


def test_a_dry_topic_is_no_poor_harvest():
    assert "harvest is poor" in said({"topic": "owls"})
    lines = said({"topic": "owls"}, replace(STATUS, has_run_dry=True))
    assert ("poor" in lines, "run dry" in lines, "thresher crawl birds --max-pages" in lines) == (False, True, True)


@pytest.mark.parametrize(
    ("settings", "german", "is_advised"),
    [
        ({"topic": "birds, nests"}, (200, 2), True),
        ({"topic": "birds, nests"}, (200, 80), False),
        ({"topic": "birds, nests"}, (31, 0), False),
        ({"topic": "birds, nests", "languages": ["en", "de"]}, (5, 0), True),
        ({"topic": "birds, nests, Vögel"}, (200, 2), False),
        ({}, (200, 0), False),
    ],
)
def test_words_are_asked_for_in_a_language_whose_pages_do_not_match(settings, german, is_advised):
    lines = said(settings, en=(200, 10), de=german)
    assert ("Add words in German" in lines, "in English" in lines) == (is_advised, False)


def test_words_are_asked_for_before_any_page_in_the_wanted_language_is_kept():
    assert "Add words in Japanese" in said({"topic": "owls", "languages": ["ja"]}, replace(STATUS, pages=0))


@pytest.mark.parametrize(
    ("topic", "languages"),
    [
        ("birds in winter", {"en"}),
        ("Vögel, Nester", {"de"}),
        ("oiseaux", {"fr"}),
        ("鸟类", {"zh"}),
        ("birds, птицы, 鸟类", {"en", "ru", "zh"}),
    ],
)
def test_the_language_of_a_few_words_is_told(topic, languages):
    assert {code for code in ("en", "de", "fr", "ru", "zh") if has_words_in(topic, code)} == languages
