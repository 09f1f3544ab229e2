"""Fetching and rounds go on beside each other."""

import signal
import threading
from contextlib import contextmanager

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import QUICKLY, THRESHER, background, crawl, sql, stored, thresher, until
from tests.support.web import page
from thresher.models.errors import StorageError
from thresher.storage.crawl import RANKING_LOCK, open_crawl
from thresher.storage.crawling.journal import backlog
from thresher.storage.database import Database


def test_fetching_goes_on_while_no_round_can_end(folder, site):
    site.routes = {f"/{n}": page(f"Page {n}", prose("birds", n)) for n in range(40)}
    site.routes["/"] = page("Index", "", list(site.routes))
    crawl(folder, seeds=[site.origin], strategy="breadth-first", max_pages=1)
    # With a delay, a host is leased a few turns at a time.
    with open_crawl(folder) as opened, background(THRESHER, "crawl", folder, *QUICKLY, "--delay", 0.1):
        until(lambda: len(site.paths) > 1)
        with opened.database.lock(RANKING_LOCK):
            before = len(stored(folder))
            until(lambda: sql(folder, "select count(*) from fetches") == [(41,)])
            assert len(stored(folder)) == before < 30
    crawl(folder)
    assert len(stored(folder)) == len(site.paths) == 41


def test_rounds_go_on_while_a_reply_is_awaited_and_a_large_budget_does_not_hurry_them(folder, new_site):
    site, slow, is_over = new_site(), new_site(), threading.Event()
    seed, urls = mixed_web([site], 20)
    slow.routes["/"] = lambda _: is_over.wait(100) and page("Late")
    crawl(folder, topic=BIRDS, seeds=[seed, slow.origin], max_pages=0)
    with background(THRESHER, "crawl", folder, *QUICKLY, "--max-pages", 25_000) as crawling:
        until(lambda: len(stored(folder)) > 30)
        is_over.set()
        assert crawling.wait(100) == 0
    assert f"{slow.origin}/" in stored(folder)
    assert sum(site.origin + path in urls["birds"] for path in site.paths[:24]) >= 16


def test_a_lease_whose_commit_lost_its_answer_is_fetched(folder, site, monkeypatch):
    seed, _ = mixed_web([site], 2)
    writing, faults = Database.writing, [StorageError("The answer was lost.")]

    @contextmanager
    def losing_an_answer(database):
        with writing(database) as connection:
            before = backlog(connection).leased
            yield connection
            has_leased = backlog(connection).leased > before
        if has_leased and faults:
            raise faults.pop()

    crawl(folder, seeds=[seed], max_pages=0)
    monkeypatch.setattr(Database, "writing", losing_an_answer)
    crawl(folder, max_time=60)
    assert (faults, len(site.paths), len(stored(folder))) == ([], 7, 7)


def test_urls_that_were_asked_for_hold_up_no_other_host_and_keep_their_budget(folder, new_site):
    asked, other = new_site(), new_site()
    asked.routes = {f"/{n}": page(f"Page {n}", prose("birds", n)) for n in range(8)}
    crawl(folder, seeds=[asked.origin + path for path in asked.routes])
    thresher("refetch", folder)
    seed, _ = mixed_web([other], 5)
    asked.routes = {path: lambda _: until(lambda: other.paths, 25) and page("Again") for path in asked.routes}
    crawl(folder, seeds=[seed], max_pages=10)
    assert (len(asked.paths), len(other.paths)) == (16, 2)


def test_ctrl_c_does_not_wait_for_the_users_scorer_and_is_the_recorded_reason(folder, tmp_path):
    (tmp_path / "judge.py").write_text("import time\ndef slow(pages):\n    open('began', 'w')\n    time.sleep(600)\n")
    (tmp_path / "owls.txt").write_text(prose("birds", 1))
    with background(THRESHER, "import", folder, "owls.txt", "--scorer", "judge:slow", cwd=tmp_path) as importing:
        until((tmp_path / "began").exists)
        importing.send_signal(signal.SIGINT)
        assert importing.wait(60) == 130
    assert sql(folder, "select stop_reason from runs") == [("it was interrupted",)]
