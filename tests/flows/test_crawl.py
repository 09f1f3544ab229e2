import shutil
import socket
import threading

import pytest
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter

from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import (
    QUICKLY,
    THRESHER,
    background,
    configure,
    crawl,
    outcomes,
    records,
    sql,
    stored,
    thresher,
    until,
)
from tests.support.web import page, redirect
from thresher.models.ranking.strategies import STRATEGIES
from thresher.models.web.revisits import HUB_INTERVAL


def test_a_crawl_finds_its_topic_continues_and_refetches_nothing(folder, new_site, database):
    sites = [new_site() for _ in range(3)]
    seed, urls = mixed_web(sites, 20)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=24)
    assert sum(len(site.paths) for site in sites) == 24
    assert len(stored(folder).keys() & set(urls["birds"])) >= 16

    moved = shutil.move(folder, folder.with_name("moved"))
    crawl(moved, max_pages=500)
    pages = stored(moved)
    assert all(len(site.paths) == len(set(site.paths)) for site in sites)
    assert {url for url, found in pages.items() if found.relevant} == set(urls["birds"])
    assert [hit["url"] in urls["money"] for hit in records("search", moved, "mortgages")] == [True] * 10


@pytest.mark.parametrize("strategy", sorted(set(STRATEGIES) - {"watch", "thresher", "breadth-first"}))
def test_each_focused_strategy_beats_chance(folder, site, strategy):
    seed, urls = mixed_web([site], 30)
    crawl(folder, topic=BIRDS, seeds=[seed], strategy=strategy, max_pages=30)
    assert len(stored(folder).keys() & set(urls["birds"])) >= 14


def test_breadth_first_takes_each_depth_in_turn(folder, site):
    site.routes = {
        "/": page("top", "", ["/a", "/b"]),
        "/a": page("a", prose("birds", 1), ["/a/1"]),
        "/b": page("b"),
        "/a/1": page("c", "", ["/deep"]),
    }
    crawl(folder, topic=BIRDS, seeds=[site.origin], strategy="breadth-first")
    assert [set(site.paths[1:3]), site.paths[3:]] == [{"/a", "/b"}, ["/a/1", "/deep"]]


def test_a_budget_of_one_goes_to_the_best_link(folder, site):
    site.routes["/"] = page(
        "Links", "", [("/1", "mortgage rates"), ("/2", "bird nests and plumage"), ("/3", "animals")]
    )
    crawl(folder, topic=BIRDS, seeds=[site.origin], max_pages=2)
    assert site.paths == ["/", "/2"]


def test_rounds_are_flow_runs_of_tasks_under_the_crawl(tmp_path, prefect, site):
    site.routes["/"] = page("Owls", prose("birds", 1))
    thresher("crawl", tmp_path / "named-owls", "--topic", BIRDS, "--seed", site.origin, "--delay", 0)
    with get_client(sync_client=True) as client:
        runs = {
            run.name: run for run in client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"like_": "named-owls"}))
        }
        first = runs["named-owls round 1"]
        assert client.read_task_run(first.parent_task_run_id).flow_run_id == runs["named-owls crawl"].id
        assert first.deployment_id
        steps = {"fetch", "settle", "parse", "score", "evaluate links", "prune tunnels", "commit"}
        until(
            lambda: (
                {run.name for run in client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [first.id]}))}
                == steps
            )
        )


def test_a_long_tunnel_is_pruned_and_returns_by_a_better_path(folder, site):
    birds = [f"/bird/{n}" for n in range(5)]
    site.routes = {path: page(f"Birds {path}", prose("birds", path)) for path in birds}
    site.routes["/"] = page("Birds", prose("birds", 0), [*birds, "/t/0"])
    site.routes |= {f"/t/{n}": page(f"Banks {n}", prose("money", n), [(f"/t/{n + 1}", "loans")]) for n in range(12)}
    crawl(folder, topic=BIRDS, seeds=[site.origin])
    (pruned,) = [url for url, outcome in outcomes(folder).items() if outcome == "pruned"]
    assert 4 <= int(pruned.rpartition("/")[2]) <= 7
    assert "Pruned" in thresher("explain", folder, pruned).stdout

    site.routes["/new"] = page("Bird plumage", prose("birds", "new"), [pruned])
    crawl(folder, seeds=[f"{site.origin}/new"])
    assert pruned in stored(folder)


def test_seeds_far_from_the_topic_do_not_end_the_crawl(folder, site):
    site.routes = {f"/{n}": page(f"Banks {n}", prose("money", n), [f"/{n + 1}"]) for n in range(9)} | {
        "/9": page("Birds", prose("birds", 1))
    }
    crawl(folder, topic=BIRDS, seeds=[f"{site.origin}/0"])
    assert [url for url, found in stored(folder).items() if found.relevant] == [f"{site.origin}/9"]


def test_a_crawl_that_finds_nothing_says_so(folder, site):
    seed, _ = mixed_web([site], 8)
    done = thresher("crawl", folder, "--topic", "medieval poetry, sonnets", "--seed", seed, *QUICKLY)
    assert "Nothing on topic" in done.stderr
    assert records("export", folder) == []


def test_examples_alone_define_a_topic(folder, site, tmp_path):
    seed, urls = mixed_web([site], 10)
    (tmp_path / "like-this.txt").write_text(prose("engines", "example"))
    crawl(folder, examples=[str(tmp_path / "like-this.txt"), urls["engines"][3]], seeds=[seed])
    assert {url for url, found in stored(folder).items() if found.relevant} == set(urls["engines"])


def test_a_new_topic_and_scope_apply_to_stored_pages_without_refetching(folder, site):
    seed, urls = mixed_web([site], 20)
    crawl(folder, topic=BIRDS, seeds=[seed], max_pages=36)
    before, asked = stored(folder), len(site.paths)
    crawl(folder, topic="banks, loans, investors", max_pages=0)
    assert len(site.paths) == asked
    assert {url for url, found in stored(folder).items() if found.relevant} == before.keys() & set(urls["money"])
    crawl(folder, max_pages=4)
    assert sum(site.origin + path in urls["money"] for path in site.paths[asked:]) >= 3

    crawl(folder, skip=["/yenom/"], max_pages=100)
    assert not any("/yenom/" in path for path in site.paths[asked + 4 :])
    assert not stored(folder).keys() & set(urls["money"])
    crawl(folder, skip=[""], max_pages=100)
    assert stored(folder).keys() >= set(urls["money"])


def test_scope_by_site_pattern_language_and_cap(folder, new_site):
    home, capped, outside = new_site(), new_site(), new_site()
    german = (
        '<html lang="de"><title>Vögel</title><p>'
        "Die Vögel bauen im Frühling ihre Nester und ziehen dort die Jungen groß."
    )
    home.routes = {
        "/": page("Home", "Welcome, all of you.", ["/in/de", "/out", "/in/secret", f"{outside.origin}/in/"]),
        "/in/de": german,
    }
    capped.routes["/"] = page("Many", "Plenty to read here.", [f"/in/{n}" for n in range(20)])
    crawl(
        folder, seeds=[home.origin, capped.origin], include=["/in/"], skip=["*secret"], languages=["en"], max_per_site=5
    )
    assert (home.paths, len(capped.paths), outside.log) == (["/", "/in/de"], 5, [])
    assert outcomes(folder)[f"{home.origin}/in/de"] == "other-language"
    assert "--max-per-site" in records("status", folder)[0]["stop_reason"]


def test_a_seed_that_redirects_brings_its_new_site_into_scope(folder, new_site):
    old, new = new_site(), new_site()
    old.routes["/"] = redirect(f"{new.origin}/dir/", "301 Moved")
    new.routes = {"/dir/": page("Moved", "", ["child"]), "/dir/child": page("Child")}
    crawl(folder, seeds=[old.origin])
    assert new.paths == ["/dir/", "/dir/child"]


def test_a_crawl_whose_seeds_all_fail_says_why_for_each(folder, new_site):
    missing, closed = new_site(), new_site()
    closed.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    with socket.socket() as deaf:
        deaf.bind(("127.0.77.200", 0))
        seeds = [missing.origin, closed.origin, f"127.0.77.200:{deaf.getsockname()[1]}"]
        done = thresher("crawl", folder, *(f"--seed={seed}" for seed in seeds), "--delay", 0, ok=False)
    assert all(cause in done.stderr for cause in ("not-found", "robots-disallowed", "Connection refused"))

    missing.routes["/"] = page("Back", "It works now.")
    thresher("crawl", folder, "--delay", 0, "--max-time", "6s")
    assert list(stored(folder)) == [f"{missing.origin}/"]


def test_a_second_crawl_of_the_folder_is_refused(folder, site, database):
    seed, _ = mixed_web([site])
    with background(THRESHER, "crawl", folder, "--seed", seed):
        until(lambda: site.paths)
        before = (folder / "crawl.toml").read_text()
        assert "being crawled by another process" in thresher("crawl", folder, "--topic", "engines", ok=False).stderr
        assert (folder / "crawl.toml").read_text() == before
        assert records("status", folder)[0]["running"]


def test_limits_on_time_and_disk_stop_a_run(folder, site):
    seed, _ = mixed_web([site])
    crawl(folder, seeds=[seed], delay=1.5, max_time="6s")  # A busy machine takes seconds to start.
    assert 1 <= len(site.paths) <= 4
    configure(folder, max_disk_gb=1e-6)
    crawl(folder)
    assert [reason.split(" (")[0] for (reason,) in sql(folder, "select stop_reason from runs order by number")] == [
        "its time was up",
        "its folder reached max_disk_gb",
    ]


def test_the_time_limit_holds_while_the_last_response_is_awaited(folder, new_site):
    quick, stuck, over = new_site(), new_site(), threading.Event()
    quick.routes["/"] = page("Quick")
    stuck.routes["/"] = lambda _: over.wait(100) and page("Late")
    configure(folder, timeout=90)
    crawl(folder, seeds=[quick.origin, stuck.origin], max_pages=2, max_time=8)
    over.set()
    assert outcomes(folder) == {f"{quick.origin}/": "page", f"{stuck.origin}/": "waiting"}


def test_a_fetched_page_that_becomes_a_seed_is_revisited_as_one(folder, site):
    seed, urls = mixed_web([site], 5)
    crawl(folder, topic=BIRDS, seeds=[seed])
    crawl(folder, seeds=[urls["money"][1]], max_pages=0)
    assert sql(folder, "select revisit_every from urls where url = :url", url=urls["money"][1]) == [(HUB_INTERVAL,)]
