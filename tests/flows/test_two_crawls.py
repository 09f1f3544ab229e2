"""A user's crawls take turns at a host."""

import itertools
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.running import THRESHER, background, until
from tests.support.web import page
from thresher.models.errors import ThresherError
from thresher.models.settings import Settings
from thresher.models.web.politeness import Host
from thresher.tasks.fetching.client import Client
from thresher.tasks.fetching.turns import OutOfTimeError, Patience, Turns


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


def turns_of(delay, timeout=30):
    return Turns(Client(Settings(allow_network=["127.0.0.0/8", "::1/128"])), delay=delay, timeout=timeout)


def get(turns, url, seconds=30):
    return turns.get(
        url, {}, Patience(time.time() + seconds, 1, threading.Event()), most_bytes=1_000, is_wanted=lambda _: True
    )


def rests(site):
    return [later.started - earlier.ended for earlier, later in itertools.pairwise(site.log)]


def test_two_crawls_keep_one_delay_and_outlive_each_other(tmp_path, prefect, site, state):
    is_time_to_hang, hanging = threading.Event(), threading.Event()

    def answer(seen):
        if seen.path.startswith("/a") and is_time_to_hang.is_set():
            hanging.set()
            time.sleep(60)
        time.sleep(0.1)
        return page(seen.path, seen.path, [f"{seen.path[:2]}{n}" for n in range(200)])

    def command(name):
        return THRESHER, "crawl", tmp_path / name, "--seed", f"{site.origin}/{name}", "--delay", 0.4

    def count(name):
        return sum(path[1] == name for path in site.paths)

    site.otherwise = answer
    with background(*command("b")):
        with background(*command("a")):
            until(lambda: min(count("a"), count("b")) >= 6)
            is_time_to_hang.set()
            until(hanging.is_set)
            before = len(site.log)
            time.sleep(1.5)
            assert len(site.log) == before
            assert min(rests(site)) >= 0.4
            killed_at = time.time()
        until(lambda: len(site.log) >= before + 2, seconds=25)  # Sooner than the dead crawl's timeout.
    assert site.log[before].started >= killed_at + 0.4
    (file,) = (path for path in state.rglob("*") if path.is_file())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert site.host.encode() not in file.read_bytes()


def test_crawls_alternate_even_when_a_turn_is_further_off_than_a_batch_lasts(site):
    def run(name):
        turns = turns_of(0.01)
        turns.meet(Host(name=site.host, crawl_delay=1))
        while len(site.log) < 10:
            with suppress(OutOfTimeError):
                get(turns, f"{site.origin}/{name}", seconds=0.6)
            time.sleep(0.01)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, "abc"))
    assert min(rests(site)) >= 1
    # Three each, but on a busy machine a thread can sleep through one of its turns.
    assert min(map(site.paths[:9].count, ("/a", "/b", "/c"))) >= 2


def test_a_slow_crawl_and_a_quick_one_keep_the_shorter_delay(site):
    quick = turns_of(0.2)
    for turns in (quick, turns_of(3_600), quick):
        get(turns, f"{site.origin}/")
    assert len(site.log) == 3
    assert min(rests(site)) >= 0.2


def test_crawls_share_the_cap_on_an_address(new_site):
    server = new_site("127.0.0.1")
    first, second = turns_of(4), turns_of(4)
    started = time.time()
    get(first, f"{server.origin}/")
    get(second, f"http://localhost:{server.port}/")
    assert server.log[1].started - started >= 0.5


def test_a_turn_that_is_held_past_its_deadline_is_given_up(site):
    ending = threading.Event()
    site.routes["/stuck"] = lambda _: ending.wait(30) and ""
    with ThreadPoolExecutor(1) as pool:  # Its request outlasts the time that it announced, as a suspended crawl's does.
        stuck = pool.submit(get, turns_of(0.1, timeout=0), f"{site.origin}/stuck", seconds=0.5)
        until(lambda: site.log)
        get(turns_of(0.1), f"{site.origin}/", seconds=10)
        assert not stuck.done()
        ending.set()


def test_no_delay_needs_no_state_and_an_unusable_folder_is_named(site, state):
    state.write_text("a file")
    assert get(turns_of(0), f"{site.origin}/").status == 404
    with pytest.raises(ThresherError, match=f"{state}.*XDG_STATE_HOME"):
        turns_of(1)
