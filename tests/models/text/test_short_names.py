import pytest

from thresher.models.parsing.document import Document
from thresher.models.relevance.topic import Topic
from thresher.models.text.bags import WordBags
from thresher.models.text.keywords import page_keywords
from thresher.models.text.lexicon import lexicon
from thresher.models.text.search_terms import search_terms


def keywords(text):
    known = lexicon("en")
    return page_keywords(Document(text=text), known.read(text), known).words


@pytest.mark.parametrize(
    ("name", "in_url"),
    [("Go", "go"), ("Go", "golang"), ("C", "c"), ("R", "r"), ("C++", "cpp"), ("C#", "csharp"), (".NET", "dotnet")],
)
@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_a_short_name_is_one_term_in_topics_anchors_and_urls(name, in_url, language):
    (term,) = Topic(name).profile(language).keywords.terms
    bags = WordBags([f"Testing ({name})", f"tags {in_url}", "Plan B"], lexicon(language))
    assert (bags.total(bags.terms == term) > 0).tolist() == [True, True, False]


def test_it_is_a_name_in_capitals_or_among_nouns():
    (term,) = Topic("IT").profile("en").keywords.terms
    bags = WordBags(["Jobs in IT", "category it security", "read about it", "It works"], lexicon("en"))
    assert (bags.total(bags.terms == term) > 0).tolist() == [True, True, False, False]


def test_names_are_keywords_and_the_words_that_they_look_like_are_not():
    assert set(keywords("We use Go, C/C++, C# and ASP.NET in IT.")) > {"Go", "C", "C++", "C#", ".NET", "IT"}
    assert keywords("Herons. Go to it, and I go too. It is going.") == ["herons"]


@pytest.mark.parametrize(
    ("query", "is_found"), [("c++", True), ("asp.net", True), ("go", True), ("c#", False), ("c", False)]
)
def test_search_finds_a_name_in_any_case(query, is_found):
    assert (search_terms(query, "en") in lexicon("en").indexed_terms("Go, C++11 and ASP.NET")) == is_found
