import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresher.models.links import shark, tunnels
from thresher.models.links.clusters import FOLDER, PREFIX, url_shape
from thresher.models.links.hits import analyse_links
from thresher.models.links.selection import ReadyHost, choose
from thresher.models.ridge import Ridge, predict
from thresher.models.web.politeness import Host


def chosen(queues, size, delay=0.0, **options):
    hosts = sorted(
        (ReadyHost(Host(name=name), name, queue[0][1]) for name, queue in queues.items()), key=lambda ready: -ready.best
    )
    options = {"site_room": None, "waits_for_better": False} | options
    return choose(hosts, lambda name, most: queues[name][:most], size=size, now=0, delay=delay, **options)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=15, unique=True), st.integers(1, 15))
def test_a_round_takes_the_best_urls(priorities, size):
    ranked = sorted(enumerate(priorities), key=lambda pair: -pair[1])
    queues = {str(host): queue for host in range(3) if (queue := [pair for pair in ranked if pair[0] % 3 == host])}
    assert chosen(queues, size) == [url for url, _ in ranked[:size]]


def test_one_delayed_host_leaves_slots_for_others_but_not_for_junk():
    queues = {"top": [(n, 0.9) for n in range(1_000)], "good": [(-1, 0.5)], "junk": [(-2, 0.01)]}
    assert chosen(queues, 100, delay=1, waits_for_better=True) == [0, 1, 2, 3, 4, -1]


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
    assert (one == same, one[FOLDER] == other[FOLDER], one[PREFIX] == other[PREFIX]) == (True, True, False)


def test_learning_in_batches_finds_the_line():
    x = np.random.default_rng(0).normal(size=(200, 3))
    y = x @ [1, -2, 0] + 5
    assert predict(
        x, Ridge.empty(3).partial_fit(x[:50], y[:50]).partial_fit(x[50:], y[50:]).solve(penalty=1e-6)
    ) == pytest.approx(y, abs=1e-3)
