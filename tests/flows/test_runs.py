"""How a run ends, and what the Prefect UI shows of it."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import pairwise

import pytest

import thresher
from tests.support.buttons import CANCEL, PAUSE, RETRY, call, endless, press, rounds_of, state_of
from tests.support.prose import BIRDS, mixed_web
from tests.support.releases import release
from tests.support.running import QUICKLY, THRESHER, background, break_storing, configure, crawl, sql, stored, until
from tests.support.services import free_port
from thresher.creation import prepare_crawl
from thresher.flows.crawl import crawl_flow
from thresher.flows.deployments import check_servable
from thresher.flows.launch import run_here
from thresher.models.errors import ThresherError
from thresher.storage.crawl import CRAWL_LOCK, open_crawl
from thresher.storage.database import SQLITE_FILE
from thresher.storage.folder import read_settings
from thresher.storage.views import overview

CANCELLED, PAUSED = "it was cancelled in Prefect", "it was paused in Prefect"


def last_run(folder):
    return sql(folder, "select flow_run from runs order by number desc")[0][0]


def under_way(folder, after):
    """Wait until a run after the given number has finished a round, and return its flow run."""
    until(lambda: sql(folder, "select 1 from rounds where run > :n and state = 'done'", n=after))
    return last_run(folder)


def runs_so_far(folder):
    return sql(folder, "select count(*) from runs")[0][0]


def artifacts_of(flow_run):
    found = call("artifacts/filter", {"artifacts": {"flow_run_id": {"any_": [flow_run]}}})
    return {"progress" if one["type"] == "progress" else one["description"]: one for one in found}


def status_of(folder):
    with open_crawl(folder) as opened, opened.database.reading() as connection:
        return overview.status(connection)


def assert_tidy(folder, site, flow_run, reason):
    assert state_of(flow_run)["type"] == "CANCELLED"
    assert {one["state_type"] for one in rounds_of(flow_run)} <= {"COMPLETED", "CANCELLED"}
    assert (status_of(folder).stop_reason, status_of(folder).failed_rounds) == (reason, [])
    assert artifacts_of(flow_run).keys() >= {"Harvest curve", "Best pages"}
    assert artifacts_of(flow_run)["progress"]["data"] < 100
    assert len(site.paths) == len(set(site.paths))


def test_cancel_and_pause_stop_a_run_that_no_runner_started(folder, site):
    crawl(folder, topic=BIRDS, seeds=[endless(site)], max_pages=3)

    def a_round(flow_run, state):
        return until(lambda: [one["id"] for one in rounds_of(flow_run) if one["state_type"] == state])[0]

    def as_the_command():
        crawl(folder, delay=0.05)

    def as_a_flow():
        assert crawl_flow(str(folder), {"delay": 0.05}) == PAUSED

    def from_a_deployment():
        with open_crawl(folder) as opened:
            assert run_here(crawl_flow, opened, limits={"delay": 0.05}) is None

    def push(button, round_state, after):
        flow_run = under_way(folder, after)
        assert until(lambda: "Harvest curve" in artifacts_of(flow_run))
        press(button, a_round(flow_run, round_state) if round_state else flow_run)

    for start, button, round_state, reason in [
        (as_the_command, CANCEL, None, CANCELLED),
        (as_the_command, CANCEL, "RUNNING", CANCELLED),
        (as_a_flow, PAUSE, "RUNNING", PAUSED),
        (from_a_deployment, CANCEL, "COMPLETED", CANCELLED),  # Its page was open since before it ended.
        (from_a_deployment, PAUSE, None, PAUSED),
    ]:
        with ThreadPoolExecutor(1) as thread:
            pushing = thread.submit(push, button, round_state, runs_so_far(folder))
            start()
        pushing.result()
        assert_tidy(folder, site, last_run(folder), reason)

    crawl(folder, max_pages=1)
    assert len(stored(folder)) == len(site.paths) == len(set(site.paths))


def test_the_ui_gets_one_harvest_a_line_for_each_round_and_the_edges_between_steps(folder, site):
    seed, _ = mixed_web([site], 4)
    portal = site.routes["/"]
    site.routes["/"] = lambda _: configure(folder, max_pgaes=1) or portal  # A typo, saved in mid-run.
    assert thresher.crawl(folder, topic=BIRDS, seeds=[seed], delay=0, max_pages=7).pages == 7
    (folder / "crawl.toml").write_text((folder / "crawl.toml").read_text().replace("max_pgaes = 1", ""))

    flow_run, status = last_run(folder), status_of(folder)
    shown = artifacts_of(flow_run)
    assert shown["progress"]["description"] == "7 of 7 requests, 7 pages"
    assert shown["Harvest curve"]["data"].startswith(f"**Harvest {status.harvest:.0%}**: {status.relevant} relevant")

    def round_lines():
        logs = call("logs/filter", {"logs": {"flow_run_id": {"any_": [flow_run]}}})
        return [log["message"] for log in logs if log["message"].startswith("Round ")]

    until(lambda: len(round_lines()) == status.rounds)
    assert "Round 1: 1 URL (page 1)." in round_lines()

    def edges():
        ((first,),) = sql(folder, "select flow_run from rounds where number = 1")
        tasks = call("task_runs/filter", {"task_runs": {"flow_run_id": {"any_": [first]}}})
        names = {task["id"]: task["name"] for task in tasks}
        return {
            (names.get(source["id"]), task["name"])
            for task in tasks
            for sources in task["task_inputs"].values()
            for source in sources
        }

    steps = ["fetch", "parse", "score", "evaluate links", "prune tunnels", "settle", "commit"]
    until(lambda: edges() >= set(pairwise(steps)), 30)


def test_a_run_whose_only_round_fails_is_failed(folder, site):
    crawl(folder, topic=BIRDS, seeds=[endless(site)], max_pages=0)
    break_storing(folder, "/")
    with pytest.raises(ThresherError, match=r"Round 1 failed: .*the fault\nMend that, and run `thresher rerun"):
        crawl_flow(str(folder))
    assert state_of(last_run(folder))["type"] == "FAILED"
    assert artifacts_of(last_run(folder))["progress"]["data"] < 100


def test_a_crawl_and_its_copy_are_not_served_as_one(folder, site):
    prepare_crawl(folder, {"seeds": [site.origin]})
    copy = shutil.copytree(folder, folder.parent / "backup" / folder.name)
    with (
        open_crawl(folder) as first,
        open_crawl(copy) as second,
        pytest.raises(ThresherError, match="same name and id"),
    ):
        check_servable([first, second])


def deployments_of(folder):
    found = call("deployments/filter", {"deployments": {"name": {"like_": read_settings(folder).id}}})
    return {one["entrypoint"].rpartition(".")[2]: one for one in found}


def start(deployment, **limits):
    return call(f"deployments/{deployment['id']}/create_flow_run", {"parameters": {"limits": limits}})["id"]


def ended(flow_run):
    return until(
        lambda: (state := state_of(flow_run))["type"] in {"COMPLETED", "FAILED", "CANCELLED", "CRASHED"} and state
    )


@contextmanager
def serving(log, *folders):
    with log.open("w") as file, background(THRESHER, "serve", *folders, stderr=file, start_new_session=True) as process:
        until(lambda: "Ctrl-C stops" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process


def left_by_the_first_release(folder, site, code):
    """A crawl with a failed round, and the deployments of its `serve`. Returns the round's flow run."""
    old = release("0.1.0", code)
    configure(folder, topic=BIRDS, seeds=[endless(site)], delay=0, crawl_schedule="0 1 1 1 *", nightly_schedule="off")
    program = f"""
import sqlite3
from pathlib import Path
from flows.deployments import deployments_of
from storage.crawl import CRAWL_LOCK, open_crawl
from thresher.creation import prepare_crawl
prepare_crawl(Path({str(folder)!r}), {{}})
with open_crawl({str(folder)!r}) as crawl:
    for deployment in deployments_of(crawl):
        deployment.flow_name == "round" or deployment.apply()  # The crawl below stores that one.
"""
    subprocess.run([sys.executable, "-P", "-c", program], env=os.environ | {"PYTHONPATH": str(code)}, check=True)
    with closing(sqlite3.connect(folder / SQLITE_FILE, isolation_level=None)) as database:
        database.execute("create trigger fault before insert on pages begin select raise(abort, 'the fault'); end")
        old([("crawl", folder, *QUICKLY)], ok=False)
        database.execute("drop trigger fault")
        return database.execute("select flow_run from rounds").fetchone()[0]


def test_served_runs_stop_tidily_and_fail_aloud_on_the_deployments_of_the_first_release(folder, site, tmp_path):
    old_round = left_by_the_first_release(folder, site, tmp_path / "release")
    before = deployments_of(folder)
    flow_id, like_ours = before["crawl_flow"]["flow_id"], {"entrypoint": "flows.crawl.crawl_flow"}
    others = call("deployments/", like_ours | {"flow_id": flow_id, "name": "another program's"})
    from_yaml = call("deployments/", like_ours | {"flow_id": flow_id, "name": "pool", "parameters": {"folder": "/x"}})
    (schedule,) = before["crawl_flow"]["schedules"]
    call(f"deployments/{schedule['deployment_id']}/schedules/{schedule['id']}", {"active": False}, "PATCH")
    settings = folder / "crawl.toml"
    settings.write_text(settings.read_text().replace("0 1 1 1 *", "0 2 1 1 *"))
    dead, moved, log = tmp_path / "dead", tmp_path / "moved", tmp_path / "serve.log"
    for other in dead, moved:
        configure(other, seeds=[f"http://127.0.0.1:{free_port()}/"], crawl_schedule="off", nightly_schedule="off")

    with serving(log, folder, dead, moved) as process:
        now = deployments_of(folder)
        assert now.pop("reread_flow")["entrypoint"] == "thresher.flows.nightly.reread_flow"
        assert {name: (one["id"], one["entrypoint"]) for name, one in now.items()} == {
            name: (one["id"], f"thresher.{one['entrypoint']}") for name, one in before.items()
        }
        assert now["crawl_flow"]["global_concurrency_limit"] is None
        assert [(one["schedule"]["cron"], one["active"]) for one in now["crawl_flow"]["schedules"]] == [
            ("0 2 1 1 *", False)
        ]
        for deployment, prefix in (others, ""), (from_yaml, "thresher."):
            assert (
                call(f"deployments/{deployment['id']}", method="GET")["entrypoint"] == prefix + like_ours["entrypoint"]
            )

        press(RETRY, old_round)
        doomed = [deployments_of(other)["crawl_flow"] for other in (dead, moved)]
        moved.rename(tmp_path / "elsewhere")
        assert [ended(flow_run)["type"] for flow_run in list(map(start, doomed))] == ["FAILED", "FAILED"]
        until(lambda: "dead crawl failed: No seed could be fetched." in log.read_text())
        until(lambda: f"moved crawl failed: {moved} is not a crawl" in log.read_text())
        assert ended(old_round)["type"] == "COMPLETED"
        assert list(stored(folder)) == [f"{site.origin}/"]

        with open_crawl(folder) as opened, opened.database.lock(CRAWL_LOCK):  # As `thresher crawl` holds it.
            overlapping = ended(start(now["crawl_flow"]))
        assert (overlapping["type"], "being crawled" in overlapping["message"]) == ("CANCELLED", True)

        def cancel_with_rounds(flow_run):
            for one in [{"id": flow_run, "state_type": "RUNNING"}, *rounds_of(flow_run)]:
                if one["state_type"] == "RUNNING":
                    press(CANCEL, one["id"])

        for stop, reason in [
            (cancel_with_rounds, CANCELLED),
            (lambda flow_run: press(PAUSE, flow_run), PAUSED),
            (lambda _: os.killpg(process.pid, signal.SIGINT), "it was interrupted"),
        ]:
            after, flow_run = runs_so_far(folder), start(now["crawl_flow"], delay=0.05)
            stop(under_way(folder, after))
            ended(flow_run)
            assert_tidy(folder, site, flow_run, reason)
        assert process.wait(60) == 0
    assert state_of(flow_run)["type"] == "CANCELLED"
    assert "Traceback" not in log.read_text()
