import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thresher.models import setting_values
from thresher.models.text.general import general_language
from thresher.models.text.keywords import weigh_terms
from thresher.models.text.language import detect_language
from thresher.models.text.lexicon import lexicon
from thresher.models.text.query import snippet
from thresher.models.text.search_terms import search_terms
from thresher.models.text.tokens import split_words

CODE = "for (int idx = 0; idx < buf_len; idx++) { memcpy(dst_ptr, src_ptr, sizeof(struct hdr)); }\n"
ENGLISH = "The herons build their nests in the tall trees by the river, and they feed the young until July. "
CROATIAN = "Ptice u proljeće grade gnijezda uz rijeku, a djeca ih svakog jutra dolaze gledati."


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (CODE * 12 + "この関数はバッファを複製します。長さに注意してください。\n" * 6 + CODE * 4, "en", "ja"),
        (CODE * 3 + "Эта функция копирует буфер, поэтому следите за его длиной.\n" * 2, "en", "ru"),
        (ENGLISH * 5 + "In Japanese it is アオサギ, and in Russian серая цапля.", "", "en"),
        (ENGLISH * 2, "de", "en"),
        (CODE * 9, "", "en"),
        ("臺灣的鳥類喜歡在森林裡築巢，春天時特別容易觀察。", "", "zh"),
        ("นกสร้างรังอยู่ริมแม่น้ำในฤดูร้อน", "en", "th"),
        ("DIE VÖGEL BAUEN IM FRÜHLING IHRE NESTER AM UFER", "{{ lang }}", "de"),
        ("Fuglene bygger reir ved elva om våren, og barna går dit hver morgen for å se på dem.", "nb-NO", "no"),
        ("Maraming ibon ang gumagawa ng pugad sa mga puno tuwing tag-init.", "fil", "tl"),
        (CROATIAN, "hr", "hr"),
        (CROATIAN, "ja", "hr sr bs"),
        ("Izinyoni zakha izidleke zazo eduze komfula entwasahlobo.", "zu", "zu"),
        ("", "x-default", "en"),
        ("\ud800\0 12", "", "en"),
    ],
)
def test_a_language_is_told_through_code_quotations_and_wrong_labels(text, declared, language):
    assert detect_language(text, declared) in language.split()


def test_a_typed_code_is_the_one_that_pages_get():
    typed = "no nb nn zh-TW pt-BR fil tl iw in deu EN_us"
    assert " ".join(map(setting_values.language, typed.split())) == "no no nn zh pt tl tl he id de en"
    with pytest.raises(ValueError, match="'jp' is not a language code"):
        setting_values.language("jp")


@pytest.mark.parametrize(
    ("language", "text", "keywords"),
    [
        ("ja", "カワセミは川の近くで巣を作っています。ねこもいました。", "カワセミ 川 近く 巣 作 ねこ"),
        (
            "ko",
            "고양이가 지도와 딱따구리의 둥지에서는 Python을 공부합니다",
            "고양이 지도 딱따구리 둥지 python 공부",
        ),
        ("ja", "リポジトリとデータベースサーバー", "リポジトリ データベース サーバー"),
        ("th", "นกกำลังสร้างรังและกินน้ำ", "นก สร้าง รัง กิน น้ำ"),
        ("zh", "這個森林裡沒有鳥類", "森林 鳥類"),
        ("tr", "İÇİN Işık ve İstanbul", "ışık istanbul"),
        ("el", "της ΤΟΥΣ δρόμος", "δρόμος"),
        ("sr", "птице су у гнезду", "птице гнезду"),
        ("no", "fuglene er ikke i skogen", "fuglene skogen"),
        ("tl", "ang mga ibon sa ilog", "ibon ilog"),
    ],
)
def test_keywords_are_content_words_as_they_are_written(language, text, keywords):
    tokens = lexicon(language).read(text)
    assert set(weigh_terms(tokens, np.ones(len(tokens)), lexicon(language)).words) == set(keywords.split())


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("no", "fuglene fugler"),
        ("hr", "gnijezda gnijezdo"),
        ("sr", "птице ptica"),
        ("tr", "IŞIKLAR ışık Işığı"),
        ("tr", "Instagram instagram İNSTAGRAM"),
        ("el", "ΔΡΟΜΟΣ δρόμος δρόμοσ δρόμοι"),
        ("he", "שָׁלוֹם שלום"),
        ("zh", "鳥類 鸟类"),
        ("ja", "作る 作り"),
        ("ja", "ｶﾞﾗｽ ガラス " + unicodedata.normalize("NFD", "ガラス")),
        ("ko", "둥지 둥지를 둥지에서 " + unicodedata.normalize("NFD", "둥지가")),
    ],
)
def test_spellings_of_a_word_share_a_term_whose_rarity_is_known(language, forms):
    tokens = lexicon(language).read(forms)
    words = tokens[tokens["word"] != 0]
    assert (len(words), len(set(words["term"]))) == (len(forms.split()), 1)
    assert 0 < words["idf"][0] < general_language(language).idf("unlisted-word")


@pytest.mark.parametrize("unseen", "\u00ad\u200b\u200c\u200d\u200e\u2060\ufeff\ufe0f")
def test_an_unseen_character_does_not_split_a_word(unseen):
    assert split_words(f"{unseen}Wasser{unseen}amsel {unseen} x") == ["wasseramsel", "x"]


def test_the_persian_non_joiner_parts_words_as_a_space_does():
    assert split_words("دانش\u200cآموز") == split_words("دانش آموز")


@pytest.mark.parametrize(
    ("language", "written", "query"),
    [
        ("de", "Wasser\u00adamseln", "wasseramseln"),
        ("ja", "これはデータベースサーバーです", "サーバー"),
        ("ko", "새둥지에서는", "둥지"),
        ("th", "นกอยู่ริมแม่น้ำทุกวัน", "แม่น้ำ"),
        ("tr", "ISPARTA'DA", "ısparta"),
        ("tr", "İzmir", "izmir"),
        ("el", "ΔΡΟΜΟΣ", "δρόμος"),
        ("zh", "臺灣的鳥類", "鸟类"),
        ("en", "鸟类", "鳥類"),
    ],
)
def test_a_query_has_the_terms_of_its_word_and_the_snippet_shows_it(language, written, query):
    text = f"{'filler ' * 50}{written} {'filler ' * 50}"
    assert search_terms(query, language) in lexicon(language).indexed_terms(text)
    assert written.replace("\u00ad", "") in snippet(text, [query], language)


@settings(derandomize=True)
@given(
    st.text("aI1 -'\nİıς鳥々のカｶﾞ\u3099새를에는นำ้ั\u00ad\u200c"), st.sampled_from(["en", "ja", "ko", "th", "tr", "zh"])
)
def test_a_page_is_indexed_under_the_terms_that_its_text_has_as_a_query(text, language):
    known = lexicon(language)
    assert known.indexed_terms(text, known.read(text)) == search_terms(text, language)
