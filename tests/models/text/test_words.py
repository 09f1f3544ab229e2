import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.prose import prose
from thresher.models.parsing.document import Document
from thresher.models.text.fingerprints import fingerprint
from thresher.models.text.keywords import page_keywords
from thresher.models.text.language import detect_language
from thresher.models.text.lexicon import lexicon
from thresher.models.text.tokens import split_chunk, split_words


def test_words_are_split_in_any_script():
    assert split_words("Kerry’s 9/11 (U.S.) don't हिन्दी 今天比赛") == [
        "kerry",
        "'s",
        "9/11",
        "u.s.",
        "don't",
        "हिन्दी",
        "今天",
        "比赛",
    ]


@pytest.mark.parametrize(("language", "forms"), [("en", "nesting Nests"), ("de", "Häuser Haus"), ("ru", "птицы птица")])
def test_forms_of_a_word_share_a_term(language, forms):
    assert len(set(lexicon(language).read(forms)["term"])) == 1


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (
            "Les oiseaux construisent leurs nids au printemps et nourrissent leurs petits pendant tout l'été.",
            "en",
            "fr",
        ),
        ("static int foo_init(void) returns the errno value in struct ioctl_data", "", "en"),
        ("今天的比赛非常精彩，观众很多。", "en-US", "zh"),
        ("これは日本語の文章です。鳥が好きです。", "", "ja"),
        ("새들은 봄에 둥지를 짓고 여름 내내 새끼를 기릅니다. 우리는 그 모습을 보는 것을 좋아합니다.", "", "ko"),
        ("Hallo", "de-AT", "de"),
    ],
)
def test_language_comes_from_the_words_before_the_label(text, declared, language):
    assert detect_language(text, declared) == language


def test_a_word_weighs_more_in_the_title_and_when_rare():
    known, document = (
        lexicon("en"),
        Document(title="heron", headings="warbler", text="the people saw a finch, a warbler and a heron"),
    )
    assert page_keywords(document, known.read(document.text), known).words[:3] == ["heron", "warbler", "finch"]


def test_near_copies_match_and_other_pages_do_not():
    text = prose("birds", 1, 600)
    original, edited, other = (
        fingerprint(lexicon("en").read(words)["word"], "Title")
        for words in (text, f"{text} Updated today.", prose("birds", 2, 600))
    )
    assert original[0].matches(edited[0])
    assert set(original[1]) & set(edited[1])
    assert not original[0].matches(other[0])
    assert fingerprint(np.zeros(0, np.uint32), "")[1] == []


@given(st.text("aAsBW19'-_./:,(", min_size=1, max_size=12))
def test_ascii_is_split_as_any_other_text_is(chunk):
    assert [token for token in split_chunk(f"{chunk}(") if token] == [
        token for token in split_chunk(f"{chunk}«") if token
    ]
