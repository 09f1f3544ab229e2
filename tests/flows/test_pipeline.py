"""Fetching and rounds go on beside each other."""

import threading

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import QUICKLY, THRESHER, background, crawl, sql, stored, until
from tests.support.web import page
from thresher.storage.crawl import RANKING_LOCK, open_crawl


def test_fetching_goes_on_while_no_round_can_end(folder, site):
    site.routes = {f"/{n}": page(f"Page {n}", prose("birds", n)) for n in range(40)}
    site.routes["/"] = page("Index", "", list(site.routes))
    crawl(folder, seeds=[site.origin], strategy="breadth-first", max_pages=1)
    with (
        open_crawl(folder) as opened,
        opened.database.lock(RANKING_LOCK),
        background(THRESHER, "crawl", folder, *QUICKLY, "--delay", 0.1),  # A host is leased a few turns at a time.
    ):
        until(lambda: sql(folder, "select count(*) from fetches") == [(41,)])
        assert len(stored(folder)) == 1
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
