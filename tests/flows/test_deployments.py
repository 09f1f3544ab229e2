import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests
from playwright.sync_api import expect

from tests.support.buttons import CANCEL, endless, send
from tests.support.prose import BIRDS, mixed_web
from tests.support.running import (
    QUICKLY,
    THRESHER,
    background,
    break_storing,
    configure,
    is_gone,
    sql,
    stored,
    thresher,
    until,
)
from tests.support.services import chromium, free_port
from thresher.models.settings import RunLimits
from thresher.storage.folder import read_settings

PREFECT = Path(sys.executable).with_name("prefect")
HOSTILE = "Bird ![x](/planted.png) <img src=/planted.png>"


def api(port, path, **query):
    with suppress(requests.ConnectionError):
        return send("POST", f"http://127.0.0.1:{port}/api/{path}/filter", json=query).json()
    return []


def test_serve_fires_schedules_shows_artifacts_and_retry_repairs_a_round(folder, site, own_prefect, tmp_path):
    seed, urls = mixed_web([site], 10)
    site.routes["/sdrib/0"] = site.routes["/sdrib/0"].replace("<title>", f"<title>{HOSTILE} ")
    thresher("crawl", folder, "--topic", BIRDS, "--seed", seed, *QUICKLY, "--max-pages", 1)
    break_storing(folder, "/sdrib/1")
    thresher("crawl", folder, *QUICKLY, "--max-pages", 11, env=own_prefect)
    ((failed, flow_run),) = sql(folder, "select number, flow_run from rounds where state = 'failed'")
    sql(folder, "drop trigger fault")
    configure(folder, crawl_schedule="* * * * *", nightly_schedule="* * * * *", delay=0)
    (tmp_path / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    port, shots = free_port(), Path(os.environ.get("SCREENSHOTS", tmp_path))

    with (
        background(THRESHER, "serve", folder, "--port", port, env=own_prefect, cwd=tmp_path) as serving,
        chromium() as browser,
    ):
        own = {"deployments": {"name": {"like_": read_settings(folder).id}}}
        until(lambda: len({deployment["name"] for deployment in api(port, "deployments", **own)}) == 7)
        assert sum(bool(deployment["schedules"]) for deployment in api(port, "deployments", **own)) == 2
        failed_rounds = {"artifacts": {"key": {"like_": f"failed-rounds-{read_settings(folder).id}"}}}
        assert api(port, "artifacts", **failed_rounds)
        tab, requested = browser.new_page(viewport={"width": 1400, "height": 1000}), []
        tab.on("request", lambda request: requested.append(request.url))
        expect.set_options(timeout=60_000)
        tab.goto(f"http://127.0.0.1:{port}/runs/flow-run/{flow_run}")
        expect(tab.get_by_text("the fault").first).to_be_visible()
        tab.screenshot(path=shots / "failed-round.png")
        tab.locator("main button[aria-haspopup=menu]").first.click()
        tab.get_by_role("menuitem", name="Retry").click()
        tab.locator("[role$=dialog]").get_by_role("button", name="Retry").click()
        until(lambda: sql(folder, "select state from rounds where number = :n", n=failed) == [("done",)], 150)
        until(lambda: not api(port, "artifacts", **failed_rounds))
        rounds = {"id": {"any_": [run for (run,) in sql(folder, "select flow_run from rounds") if run]}}
        assert [run["id"] for run in api(port, "flow_runs", flow_runs=rounds) if run["run_count"] > 1] == [flow_run]

        scheduled = {"flow_runs": {"tags": {"all_": ["auto-scheduled"]}, "state": {"type": {"any_": ["COMPLETED"]}}}}
        until(
            lambda: {run["name"] for run in api(port, "flow_runs", **scheduled)} >= {"crawl crawl", "crawl nightly"},
            200,
        )
        assert stored(folder).keys() >= set(urls["birds"])
        assert len(site.paths) == len(set(site.paths))

        (crawling,) = api(port, "deployments", flows={"name": {"any_": ["crawl"]}}, **own)
        tab.goto(f"http://127.0.0.1:{port}/deployments/deployment/{crawling['id']}/run")
        for choice in "RunLimits", "str":
            tab.get_by_role("tab", name=choice, exact=True).click()
        tab.locator("textarea").nth(1).fill("20m")
        tab.get_by_role("button", name="Submit").click()
        by_hand = {"deployment_id": {"any_": [crawling["id"]]}, "tags": {"is_null_": True}}

        def times_given():
            limits = (run["parameters"].get("limits") or {} for run in api(port, "flow_runs", flow_runs=by_hand))
            return [RunLimits(**one).max_time for one in limits if one.get("max_time")]

        assert until(times_given) == [1_200]

        artifacts = {
            artifact["description"]: artifact["id"] for artifact in api(port, "artifacts", sort="CREATED_DESC")[::-1]
        }
        for name, shown in {
            "Harvest curve": tab.locator("img[src^='data:image/svg']"),
            "Best pages": tab.get_by_text(HOSTILE),
        }.items():
            tab.goto(f"http://127.0.0.1:{port}/artifacts/artifact/{artifacts[name]}")
            expect(shown.first).to_be_visible()
            tab.screenshot(path=shots / f"{name}.png")
        assert f"Outcomes of round {failed}" in artifacts
        night = next(run for run in api(port, "flow_runs", **scheduled) if run["name"] == "crawl nightly")
        steps = api(port, "flow_runs", flow_runs={"parent_flow_run_id": {"any_": [night["id"]]}})
        assert [bool(step["deployment_id"]) for step in steps] == [True] * 3  # Which gives each a Retry.
        tab.goto(f"http://127.0.0.1:{port}/artifacts/artifact/{artifacts['Nightly summary']}")
        expect(tab.get_by_text(re.compile(r"Scores are up to date for (\d+) of \1 pages")).first).to_be_visible()
        assert not any("planted" in url for url in requested)

        children = serving.children(recursive=True)
        serving.send_signal(signal.SIGINT)
        serving.wait(90)
        until(lambda: all(map(is_gone, children)), 30)


def test_a_schedule_from_prefect_yaml_fires_on_a_process_worker_and_cancel_stops_its_run(
    folder, site, own_prefect, tmp_path
):
    seed = endless(site)
    configure(folder, topic=BIRDS, seeds=[seed], delay=0.05)
    thresher("crawl", folder, "--max-pages", 0)
    shipped = (Path(__file__).parents[2] / "deployments/prefect.yaml").read_text()
    (tmp_path / "prefect.yaml").write_text(shipped.replace('cron: "0 */6 * * *"', "interval: 20"))
    port = free_port()
    environment = own_prefect | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api", "CRAWL_FOLDER": str(folder)}
    options = {"env": environment, "cwd": tmp_path}
    with background(PREFECT, "server", "start", "--port", port, "--no-ui", **options):
        until(lambda: api(port, "flows"))
        with background(PREFECT, "worker", "start", "--pool", "thresher", "--type", "process", **options):
            until(lambda: any(pool["type"] == "process" for pool in api(port, "work_pools")))
            subprocess.run(
                [PREFECT, "--no-prompt", "deploy", "--all", "--prefect-file", "prefect.yaml"], check=True, **options
            )
            assert len(api(port, "deployments", deployments={"name": {"any_": ["thresher"]}})) == 7
            until(lambda: len(stored(folder)) >= 10, 150)

            # A worker passes Cancel on as SIGTERM to the run's whole process group.
            ((flow_run,),) = sql(folder, "select flow_run from runs where number = 2")
            send("POST", f"http://127.0.0.1:{port}/api/flow_runs/{flow_run}/set_state", json=CANCEL)
            until(
                lambda: api(port, "flow_runs", flow_runs={"id": {"any_": [flow_run]}})[0]["state_type"] == "CANCELLED"
            )
            assert sql(folder, "select stop_reason from runs where number = 2") == [("it was cancelled in Prefect",)]
            assert len(site.paths) == len(set(site.paths))
