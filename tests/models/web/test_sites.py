import pytest

from thresher.models.web.sites import belongs_to, site_of_page


@pytest.mark.parametrize(
    ("url", "feed", "site"),
    [
        ("https://www.example.co.uk/a", None, "example.co.uk"),
        ("https://alice.blogspot.com/a", None, "alice.blogspot.com"),
        ("http://127.0.0.9:81/a", None, "127.0.0.9"),
        ("https://host.org/alice/2004/post", "https://host.org/alice/atom.xml", "host.org/alice"),
        ("https://host.org/@bob/post", "https://host.org/feed/@bob", "host.org/@bob"),
        ("https://host.org/category/cats/", "https://host.org/category/cats/feed/", "host.org"),
        ("https://host.org/about", "https://host.org/alice/rss", "host.org"),
    ],
)
def test_a_site_is_a_domain_or_a_blog_with_its_own_feed(url, feed, site):
    assert site_of_page(url, feed) == site


def test_a_site_covers_its_subdomains_and_no_lookalike():
    urls = ["https://www.a.org/al/x", "https://nota.org/al", "https://a.org/alice"]
    assert [belongs_to(url, "a.org/al") for url in urls] == [True, False, False]
