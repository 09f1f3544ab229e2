from hypothesis import given
from hypothesis import strategies as st

from thresher.models.links.selection import LONGEST_LOOKAHEAD, ReadyHost, choose, horizon, lookahead
from thresher.models.web.politeness import Host


def chosen(queues, size, delay=0.0, **options):
    hosts = sorted(
        (ReadyHost(Host(name=name), name, queue[0][1]) for name, queue in queues.items()), key=lambda ready: -ready.best
    )
    options = {"leased": {}, "site_room": None, "waits_for_better": False} | options
    return choose(hosts, lambda name, most: queues[name][:most], size=size, now=0, delay=delay, **options)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=15, unique=True), st.integers(1, 15))
def test_the_queue_takes_the_best_urls(priorities, size):
    ranked = sorted(enumerate(priorities), key=lambda pair: -pair[1])
    queues = {str(host): queue for host in range(3) if (queue := [pair for pair in ranked if pair[0] % 3 == host])}
    assert chosen(queues, size) == [url for url, _ in ranked[:size]]


def test_a_young_crawl_fetches_no_poor_link_beside_a_good_one():
    queues = {"a": [(1, 0.6), (2, 0.5), (3, 0.1)], "b": [(4, 0.05)]}
    assert [chosen(queues, 4, awaited=best) for best in (None, 0.0, 0.7, 2.0)] == [[1, 2, 3, 4], [1, 2], [1], []]
    assert (chosen({"b": queues["b"]}, 4, awaited=0.6), chosen({"b": queues["b"]}, 4, awaited=0.0)) == ([], [4])


def test_one_delayed_host_leaves_slots_for_others_that_are_about_as_good():
    queues = {"top": [(n, 0.9) for n in range(1_000)], "good": [(-1, 0.85)], "worse": [(-2, 0.5)]}
    assert chosen(queues, 100, delay=1, waits_for_better=True) == [0, 1, 2, 3, 4, -1]


@given(st.floats(0.1, 100), st.integers(0, 8))
def test_a_host_is_given_no_more_than_it_can_serve_within_the_horizon(delay, leased):
    new = chosen({"host": [(n, 0.9) for n in range(100)]}, 100, delay, leased={"host": leased})
    assert not new or (leased + len(new) - 1) * delay < horizon(delay)
    assert leased + len(new) >= 2  # The next is at hand when one ends.


@given(st.integers(0, 10**7), st.floats(0, 1), st.floats(0, 3_600))
def test_the_lookahead_only_grows_and_stays_in_bounds(pages, share, wait):
    relevant = int(share * pages)
    now = lookahead(pages, relevant, wait=wait)
    assert lookahead(0, 0, wait=wait) == lookahead(0, 0, wait=0) <= now <= LONGEST_LOOKAHEAD
    assert lookahead(pages, relevant, wait=0) <= now <= lookahead(pages + 1, relevant + 1, wait=wait)
