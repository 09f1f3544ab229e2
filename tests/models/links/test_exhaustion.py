import pytest
from hypothesis import given
from hypothesis import strategies as st

from thresher.models.links.exhaustion import has_run_dry, leads_left


@pytest.mark.parametrize(
    ("barren", "requests", "relevant", "is_dry"),
    [
        (200, 300, 80, True),
        (150, 300, 80, False),
        (400, 2_000, 900, False),  # A long crawl has longer gaps.
        (500, 2_000, 900, True),
        (1_000, 10**6, 10**5, True),
        (900, 903, 3, False),  # Only its seeds were on topic.
        (1_000, 1_003, 3, True),
        (1_000, 50_000, 0, False),
    ],
)
def test_patience_follows_what_the_crawl_has_spent_and_found(barren, requests, relevant, is_dry):
    latest = [False] * barren + [True] * min(relevant, 100)
    assert has_run_dry(latest, requests=requests, relevant=relevant) is is_dry


def test_strays_do_not_keep_a_search_going_but_a_thin_harvest_does():
    def one_in(count):
        return has_run_dry([n % count == 0 for n in range(400)], requests=600, relevant=90)

    assert (one_in(100), one_in(20)) == (True, False)


def test_a_fresh_search_gets_its_whole_patience():
    assert not has_run_dry([False] * 199, requests=600, relevant=90)


@given(st.sets(st.integers(0, 399), max_size=12), st.integers(0, 399))
def test_one_more_find_never_ends_a_search(finds, more):
    def is_dry(places):
        return has_run_dry([n in places for n in range(400)], requests=900, relevant=50)

    assert is_dry(finds | {more}) <= is_dry(finds)


def test_leads_are_followed_for_as_long_as_they_pay():
    assert leads_left([False] * 25, revisits=5) == 0 < leads_left([False] * 24, revisits=5)
    assert leads_left([n % 5 == 0 for n in range(500)], revisits=5) > 0
