import numpy as np
import pytest

from thresher.models.links import shark, tunnels
from thresher.models.links.clusters import FOLDER, PREFIX, listing_of, url_shape
from thresher.models.links.hits import analyse_links
from thresher.models.ridge import Ridge, predict


def test_shark_follows_its_formulas():
    assert shark.inherited(np.array([0.8, 0.2]), np.array([0.1, 0.1])) == pytest.approx(
        [0.8 * shark.DECAY, 0.1 * shark.DECAY]
    )
    assert shark.depth_left(np.array([0.8, 0.2]), np.array([2, 2])).tolist() == [shark.DEPTH, 1]
    near, far = shark.potential(np.zeros(2), np.array([0.6, 0.6]), np.array([0.0, 1.0]))
    assert near == far  # A relevant anchor makes the context one.


def test_tunnels_grow_faster_when_less_relevant_and_slower_below_hubs():
    distance = tunnels.distance_below(np.array([0.9, 0.4, 0.0, 0.0]), np.ones(4), np.array([False, False, False, True]))
    assert distance.tolist() == [0, 1.6, 2, 1.5]


def test_a_hub_links_to_relevant_pages_and_a_menu_makes_none():
    menu, content = [1, 2, 3, 4], list(range(5, 12))
    links = [np.array(menu)] * 11 + [np.array(menu + content), np.array([*menu, 90, 91, 92])]
    hubs = analyse_links(np.arange(1, 14), links, np.array([0.9] * 11 + [0.1, 0.1]), ["site"] * 13).hubs
    assert hubs[11] > 0.5
    assert max(*hubs[:11], hubs[12]) < 0.1


def test_urls_cluster_by_folder_and_name():
    one, same, other = (
        url_shape(f"http://a.test/{path}.html").clusters
        for path in ("v1/lib.signal.a", "v2/lib.signal.b", "v1/lib.stats.a")
    )
    assert (one[PREFIX] == same[PREFIX], one[FOLDER] == other[FOLDER], one[PREFIX] == other[PREFIX]) == (
        True,
        True,
        False,
    )


def test_learning_in_batches_finds_the_line():
    x = np.random.default_rng(0).normal(size=(200, 3))
    y = x @ [1, -2, 0] + 5
    assert predict(
        x, Ridge.empty(3).partial_fit(x[:50], y[:50]).partial_fit(x[50:], y[50:]).solve(penalty=1e-6)
    ) == pytest.approx(y, abs=1e-3)


@pytest.mark.parametrize(
    ("first", "further"),
    [
        ("/tags/owls/", "/tags/owls/page/2/"),
        ("/tags/owls/", "/tags/owls/index.xml"),
        ("/category/owls", "/category/owls/feed/"),
        ("/tag/owls.html", "/tag/owls3.html"),
        ("/news", "/news?page=12"),
        ("/", "/page2/"),
    ],
)
def test_the_pages_and_the_feed_of_a_listing_belong_together(first, further):
    own, same, other = (listing_of(f"http://a.test{path}") for path in (first, further, "/tags/owlets/"))
    assert own == same != other


def test_listings_that_differ_in_a_number_are_different():
    paths = "/tags/ps4/", "/tags/ps5/", "/2023/", "/2024/", "/2021.html", "/2022.html", "/?cat=1", "/?cat=2"
    assert len({listing_of(f"http://a.test{path}") for path in paths}) == len(paths)


def test_a_further_page_keeps_the_name_of_its_listing():
    assert {url_shape(f"http://a.test/tags/c++/{end}").last_words for end in ("", "page/2/", "atom.xml")} == {"c++"}
