import os
import random
import resource
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from prefect import get_client
from warcio.archiveiterator import ArchiveIterator

from tests.support.prose import BIRDS, mixed_web
from tests.support.running import (
    QUICKLY,
    THRESHER,
    background,
    break_storing,
    crawl,
    is_gone,
    records,
    sql,
    stored,
    thresher,
    until,
)
from tests.support.services import free_port, postgres_server
from tests.support.web import page


def test_a_failed_round_is_redone_exactly_even_after_later_rounds(folder, site):
    seed, urls = mixed_web([site], 15)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=5)
    break_storing(folder, next(url for url in reversed(urls["birds"]) if url not in stored(folder)))
    crawl(folder)
    (failed,) = records("status", folder)[0]["failed_rounds"]
    assert sql(folder, "select max(number) from rounds")[0][0] > failed
    assert "the fault" in thresher("status", folder).stdout
    assert "failed again" in thresher("rerun", folder, ok=False).stderr

    sql(folder, "drop trigger fault")
    asked = len(site.paths)
    thresher("rerun", folder, failed)
    assert len(site.paths) == asked == len(stored(folder)) == records("status", folder)[0]["requests"]
    assert "nothing to redo" in thresher("rerun", folder, failed).stderr
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(sql(folder, "select flow_run from rounds where number = :n", n=failed)[0][0])
    assert (run.state.is_completed(), run.run_count) == (True, 3)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)], ids=["lost", "cut"])
def test_a_crawl_stops_after_three_failures_and_a_rerun_refetches_only_lost_responses(folder, site, damage):
    site.routes["/"] = page("Index", "", [f"/{n}.html" for n in range(30)])
    site.otherwise = lambda seen: page(seen.path)
    crawl(folder, topic=BIRDS, seeds=[site.origin], max_pages=1)
    break_storing(folder, ".html")
    assert "3 rounds failed in a row" in thresher("crawl", folder, *QUICKLY, ok=False).stderr
    sql(folder, "drop trigger fault")
    damage(damaged := max(folder.glob("warc/*.gz")))
    thresher("rerun", folder)
    assert len(stored(folder)) == len(set(site.paths)) >= 13
    assert Counter(Counter(site.paths).values()) == {1: 1, 2: len(set(site.paths)) - 1}
    assert "is missing, or is not" in thresher("archive", folder, ok=False).stderr
    assert len(list(folder.glob("warc/*.cdxj"))) == len(set(folder.glob("warc/*.gz")) - {damaged}) > 1


def test_twenty_kills_lose_nothing_and_repeat_only_requests_in_flight(folder, new_site):
    sites = [new_site() for _ in range(3)]
    seed, urls = mixed_web(sites, 130, words=360)
    for site in sites:
        site.routes = {path: lambda _, body=body: time.sleep(0.03) or body for path, body in site.routes.items()}
    rng, kills = random.Random(7), []
    command = [
        THRESHER,
        "crawl",
        folder,
        "--topic",
        "birds, banks, engines",
        "--seed",
        seed,
        *QUICKLY,
        "--max-pages",
        1_000,
    ]
    for kill in range(20):
        is_nightly, asked = kill % 4 == 3, sum(len(site.log) for site in sites)
        with background(*([THRESHER, "nightly", folder] if is_nightly else command)) as process:
            if is_nightly or kill % 7 == 5:
                time.sleep(rng.uniform(1, 5))
            else:
                until(
                    lambda asked=asked, process=process: (
                        sum(len(site.log) for site in sites) > asked or process.poll() is not None
                    )
                )
                time.sleep(rng.uniform(0, 0.9))
            children = [] if is_gone(process) else process.children(recursive=True)
            if process.poll() is None:
                process.kill()
            kills.append(time.time())
            until(lambda children=children: all(map(is_gone, children)), 20)
    thresher(*command[1:])
    thresher("nightly", folder)

    assert set(stored(folder)) == {seed, *(url for addresses in urls.values() for url in addresses)}
    assert sql(
        folder,
        "select count(*) - count(distinct url_id) from fetches union select count(*) from rounds where state != 'done'",
    ) == [(0,)]
    for site in sites:
        pages = [seen for seen in site.log if seen.path != "/robots.txt"]
        repeated = [seen for place, seen in enumerate(pages) if seen.path in site.paths[place + 1 :]]
        # Each was its host's last request before a kill.
        assert all(
            any(
                seen.started < moment + 0.5 and not any(seen.started < other.started < moment for other in pages)
                for moment in kills
            )
            for seen in repeated
        )
    archived = set()
    for path in folder.glob("warc/*.gz"):
        subprocess.run(["gzip", "-t", path], check=True)
        with path.open("rb") as file:
            archived |= {
                record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(file, check_digests="raise")
            }
    assert archived >= set(stored(folder))
    with get_client(sync_client=True) as client:
        assert all(client.read_flow_run(run).state.is_final() for (run,) in sql(folder, "select flow_run from runs"))


def test_ctrl_c_and_a_kill_leave_no_private_server_and_keep_what_was_fetched(folder, new_site, own_prefect):
    site, stuck = new_site(), new_site()
    seed, _ = mixed_web([site], 40)
    stuck.otherwise = lambda _: time.sleep(60) or page("Late")
    command = THRESHER, "crawl", folder, "--seed", seed, "--seed", stuck.origin, "--delay", 0.05
    for stop in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
        asked = len(site.paths)
        with background(
            *command, env=own_prefect, start_new_session=True, stderr=subprocess.PIPE, text=True
        ) as process:
            until(lambda asked=asked: len(site.paths) > asked + 5)
            children = process.children(recursive=True)
            assert any("thresher.server_process" in child.cmdline() for child in children)
            os.killpg(process.pid, stop)
            said = process.communicate(timeout=25)[1]  # The stuck request would hold it for 30 seconds.
            until(lambda children=children: all(map(is_gone, children)), 20)
        if stop != signal.SIGKILL:
            assert (process.returncode, "interrupted" in said, "Traceback" in said) == (130, True, False)
            crawl(folder, max_pages=0)
            assert len(stored(folder)) == len(site.paths)


def test_a_full_disk_stops_the_crawl_and_it_continues_afterwards(folder, site):
    seed, _ = mixed_web([site], 30, words=3_000)
    crawl(folder, seeds=[seed], max_pages=2)
    done = thresher(
        "crawl",
        folder,
        *QUICKLY,
        ok=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000)),
    )
    assert "disk" in done.stderr
    crawl(folder)
    assert len(stored(folder)) == len(site.paths) == 91


def test_a_lost_database_stops_the_crawl_and_it_continues_afterwards(folder, site, monkeypatch):
    seed, _ = mixed_web([site], 15)
    with postgres_server() as server:
        monkeypatch.setenv("THRESHER_DATABASE_URL", server.url)
        with background(
            THRESHER, "crawl", folder, "--seed", seed, "--delay", 0.1, stderr=subprocess.PIPE, text=True
        ) as process:
            until(lambda: len(site.paths) > 8)
            server.stop()
            said = process.communicate(timeout=90)[1]
        assert (process.returncode, "The database" in said, "Traceback" in said) == (1, True, False)
        server.start()
        crawl(folder)
        assert len(stored(folder)) == len(site.paths) == 46


def test_a_crawl_ends_promptly_when_the_server_of_serve_goes(folder, site, own_prefect):
    seed, _ = mixed_web([site], 60)
    crawl(folder, seeds=[seed], max_pages=0)
    options = {"env": own_prefect, "stderr": subprocess.PIPE, "text": True}
    with background(THRESHER, "serve", folder, "--port", free_port(), **options) as serving:
        next(line for line in serving.stderr if "UI is at" in line)
        with background(THRESHER, "crawl", folder, "--delay", 0.3, **options) as crawling:
            until(lambda: len(site.paths) > 3)
            serving.kill()
            assert "has stopped" in crawling.communicate(timeout=60)[1]
    crawl(folder)
    assert len(stored(folder)) == 181
