import pytest

from thresher.models.relevance.subject import subject_items
from thresher.models.relevance.topic import Topic


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("I'm looking for blog posts about owls and their nests", ["owls", "nests"]),
        ("Anything on owls, such as barn owls", ["owls", "barn owls"]),
        ("Ich suche Beiträge über Eulen", ["Eulen"]),
        ("Je cherche des articles sur Emacs", ["Emacs"]),
        ("Busco artículos sobre búhos", ["búhos"]),
        ("Статьи о совах", ["совах"]),
        ("我想找关于机器学习的文章", ["机器学习"]),
        ("野鳥についての記事", ["野鳥"]),
        ("news feeds, web pages", ["news feeds", "web pages"]),
        ("information retrieval on GPUs", ["information retrieval on GPUs"]),
        ("go, c, it security", ["GO", "C", "IT security"]),
        ("places to go hiking", ["hiking"]),
        ("introduction to go", ["introduction to GO"]),
        ("tests which go wrong", ["tests which go wrong"]),
        ("the and", ["the and"]),
    ],
)
def test_filler_is_dropped_and_the_subject_is_not(text, items):
    assert subject_items(text) == items


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_a_sentence_has_the_keywords_of_its_subject_in_any_language(language):
    word, sentence = (Topic(text).profile(language) for text in ("Emacs", "I want all the posts about Emacs"))
    assert sentence.keywords.words == word.keywords.words == ["emacs"]


@pytest.mark.parametrize("text", ["Go programming language", "programming in Go", "go, programming language"])
def test_a_name_outweighs_generic_words(text):
    assert Topic(text).profile("en").keywords.words[0] == "Go"
