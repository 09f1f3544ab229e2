import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.prose import prose
from thresher.models.phrases.candidates import CANDIDATES_PER_PAGE, Candidates, extract_candidates
from thresher.models.phrases.matching import find_phrases, page_words
from thresher.models.phrases.quality import fragments
from thresher.models.text.lexicon import lexicon

TEXTS = st.lists(st.sampled_from(["owl", "Owl", "barn", "nest", "of", "the", ","]), max_size=25)


def candidates(text):
    tokens = lexicon("en").read(text)
    return Candidates.unpack(extract_candidates(tokens, page_words(tokens), lexicon("en")).pack())


def test_candidates_keep_their_spelling_and_stop_at_punctuation_and_stop_words():
    found = candidates("On the 4th of July, we saw Fahrenheit 9/11. The Spider-Man\nposter was up")
    assert set(found.spellings) == {
        "4th of July",
        "saw Fahrenheit",
        "Fahrenheit 9/11",
        "saw Fahrenheit 9/11",
        "Spider-Man",
    }
    assert len(candidates(prose("birds", 1, 2_000)).keys) == CANDIDATES_PER_PAGE


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_matching_agrees_with_a_plain_scan(pages):
    own = candidates(" ".join(pages[0]))
    phrases = dict(zip(own.keys.tolist(), own.spellings, strict=False))
    found = find_phrases([page_words(lexicon("en").read(" ".join(page))) for page in pages], np.sort(own.keys))
    expected = {
        (key, number)
        for key, phrase in phrases.items()
        for number, page in enumerate(pages)
        if f" {phrase} ".lower() in f" {' '.join(page)} ".lower()
    }
    assert sorted(zip(found.keys.tolist(), found.pages.tolist(), strict=True)) == sorted(expected)


def test_a_fragment_gives_way_but_a_common_part_stands():
    assert fragments({"osama bin": 10, "osama bin laden": 10, "new york": 50, "new york times": 12}) == {"osama bin"}
