import pytest

from tests.support.articles import linked_data, read_article


@pytest.mark.parametrize(
    ("parts", "wanted"),
    [
        ({"head": '<meta name="author" content="By Ann Lee, Bo Chan and Cy Roe, PhD">'}, "Ann Lee; Bo Chan; Cy Roe"),
        ({"head": '<meta name="author" content="ann@a.test (Ann Lee)">'}, "Ann Lee"),
        ({"head": '<meta name="author" content="Food and Drug Administration">'}, "Food and Drug Administration"),
        (
            {"head": '<meta name="citation_author" content="Lee, A."><meta name="citation_author" content="Ott, B.">'},
            "Lee, A.; Ott, B.",
        ),
        (
            {
                "head": linked_data(
                    '{"@graph": [{"@type": "Article", "author": [{"@id": "#a"}, "Bo Chan", 7, {"name": "\\ud800"}]},'
                    '{"@type": "Person", "@id": "#a", "name": "Ann O&#39;Lee"}]}'
                )
            },
            "Ann O'Lee; Bo Chan",
        ),
        ({"byline": "<p>By Ann Lee on 3 May 2021</p>"}, "Ann Lee"),
        ({"byline": "<p>May 3, 2021 | by Ann Lee, Staff Writer | 4 comments</p>"}, "Ann Lee"),
        ({"byline": "<p>Posted on May 3, 2021 by ann</p>"}, "ann"),
        ({"byline": "<p>Von Jörg Maß und Eva Ott, 03.05.2021</p>", "lang": "de"}, "Jörg Maß; Eva Ott"),
        ({"byline": "<p>作者：王小明</p>", "lang": "zh"}, "王小明"),
        ({"byline": '<p><a rel="author" href="/ann">Ann Lee</a> in <a href="/owls">Owls</a></p>'}, "Ann Lee"),
        ({"head": '<meta property="article:author" content="https://a.test/ann">'}, ""),
        ({"head": '<meta name="author" content="admin">'}, ""),
        ({"byline": '<p class="byline">3 May 2021</p>'}, ""),
        ({"byline": "<p>By then the swifts had left.</p>"}, ""),
        ({"byline": "<p>Photo by Ann Lee</p>"}, ""),
        ({"foot": '<div class="comment"><span class="author">Bo Chan</span><p>Lovely.</p></div>'}, ""),
    ],
)
def test_the_author_is_names_and_nothing_else(parts, wanted):
    assert read_article(**parts).author == wanted
