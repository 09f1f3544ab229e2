"""Thresher as a guest in a script, a notebook and a user's own flows."""

import base64
import copy
import os
import pkgutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import thresher
from tests.support.prose import BIRDS, mixed_web
from tests.support.running import sql
from tests.support.web import page
from thresher import ThresherError
from thresher.creation import prepare_crawl
from thresher.storage.folder import read_settings

SCRIPT = """
import gc, logging, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
import models, tasks, thresher
from thresher.running import flows_ready

def state():
    root, signals = logging.getLogger(), [signal.getsignal(one) for one in (signal.SIGINT, signal.SIGTERM)]
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return dict(os.environ), collector, signals, root.level, list(root.handlers), list(sys.path)

print("started")
own = logging.getLogger("own")
own.addHandler(logging.FileHandler("own.log", "w"))
before, settings = state(), {"delay": 0, "max_pages": 1, "processes": 1}
with ThreadPoolExecutor() as thread:
    print(thread.submit(thresher.crawl, "birds", topic="birds", seeds=sys.argv[1], **settings).result().pages)
with flows_ready():
    from thresher.flows.crawl import crawl_flow
    crawl_flow("birds", {"delay": 0, "max_pages": 1})
print(thresher.status("birds").pages)
assert state() == before, set(before[0].items()) ^ set(os.environ.items())
own.warning("still open")

from prefect import flow, get_run_logger
from prefect.settings import get_current_settings

assert not get_current_settings().api.url and not get_current_settings().api.auth_string

@flow
def mine():
    get_run_logger().info("in my flow")
    return thresher.crawl("birds", **settings).pages

print("-- with no server", file=sys.stderr)
print(mine())
"""


def history(environment, statement, *values):
    with closing(sqlite3.connect(f"{environment['PREFECT_HOME']}/prefect.db")) as connection:
        return connection.execute(statement, values).fetchall()


def test_a_script_needs_no_guard_calls_again_and_again_and_finds_its_process_as_it_was(tmp_path, site, own_prefect):
    (tmp_path / "models").mkdir()
    for name, text in {"models/__init__.py": "", "tasks.py": "", "script.py": SCRIPT}.items():
        (tmp_path / name).write_text(text)
    plain = {name: value for name, value in own_prefect.items() if not name.startswith("PREFECT_LOGGING")}
    plain["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "180"
    command = sys.executable, "script.py", mixed_web([site], 3)[0]
    done = subprocess.run(command, cwd=tmp_path, env=plain, capture_output=True, text=True, timeout=400)
    assert done.stdout.split() == ["started", "1", "2", "3"], done.stderr
    quiet, in_flow = done.stderr.split("-- with no server")
    assert (quiet, "in my flow" in in_flow, "birds" in in_flow, "Warning" in in_flow) == ("", True, False, False)
    assert (tmp_path / "own.log").read_text() == "still open\n"
    runs = [run for (run,) in sql(tmp_path / "birds", "select flow_run from runs order by number")]
    is_nested = "select parent_task_run_id is not null from flow_run where id = ?"
    assert [history(plain, is_nested, run) for run in runs] == [[(0,)], [(0,)], [(1,)]]
    assert all(
        history(plain, "select 1 from task_run where flow_run_id = ? and name = 'start'", run) for run in runs[:2]
    )


def test_in_a_notebook_a_lambda_scores_and_an_interrupt_keeps_the_pages_and_the_kernel(tmp_path, site, own_prefect):
    seed, asked = f"{site.origin}/", threading.Event()

    def endless(seen):
        if len(seen.path) > 2:
            asked.set()
        return page(seen.path, f"Page {len(seen.path)}", [f"{seen.path}a"])

    site.otherwise = endless
    environment = own_prefect | {"IPYTHONDIR": str(tmp_path / "ipython")}
    kernel, client = start_new_kernel(env=environment, cwd=str(tmp_path))

    def run(cell):
        shown = []
        reply = client.execute_interactive(cell, timeout=300, output_hook=lambda one: shown.append(one["content"]))
        return reply["content"].get("ename"), "".join(one.get("text", "") for one in shown)

    try:
        assert run("from prefect import flow; import asyncio, thresher; asyncio.get_running_loop()") == (None, "")
        threading.Thread(target=lambda: asked.wait(300) and kernel.interrupt_kernel(), daemon=True).start()
        cell = f"thresher.crawl('owls', seeds={seed!r}, delay=0.1, processes=1, scorer=lambda p: [0.8] * len(p))"
        assert run(cell) == ("KeyboardInterrupt", "")
        cell = "print(thresher.status('owls').stop_reason, {page.relevance for page in thresher.pages('owls')})"
        assert run(cell) == (None, "it was interrupted {0.8}\n")
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_in_a_users_task_it_nests_and_its_arguments_hold_without_being_stored(folder, site, new_site, postgres):
    from prefect import flow, get_client, task
    from prefect.runtime import flow_run

    (seed, urls), proxy = mixed_web([site], 2), new_site()
    proxy.routes = {site.origin + path: route for path, route in site.routes.items()} | {f"{seed}robots.txt": ""}
    (example := folder.parent / "example.html").write_text(site.routes["/sdrib/1"])
    settings = {
        "topic": BIRDS,
        "seeds": (seed,),
        "examples": [example],
        "delay": 0,
        "max_time": timedelta(hours=1),
        "processes": 1,
        "crawl_schedule": "off",
        "database_url": postgres.url.replace("@", ":hush-1@"),
        "proxy": proxy.origin.replace("//", "//user:hush-2@"),
        "headers": {site.origin: {"X-Key": "hush-3"}},
    }
    before = copy.deepcopy(settings)

    @flow
    def mine():
        return flow_run.id, task(lambda: thresher.crawl(str(folder), **settings), name="collect")()

    parent, summary = mine()
    assert (settings, site.log, read_settings(folder).crawl_schedule) == (before, [], "off")
    assert (summary.pages, summary.relevant, summary.was_interrupted) == (7, 2, False)
    sent = proxy.log[-1].headers
    assert (sent["x-key"], base64.b64decode(sent["proxy-authorization"].split()[1])) == ("hush-3", b"user:hush-2")
    ((run,),) = sql(folder, "select flow_run from runs")
    with get_client(sync_client=True) as client:
        assert str(client.read_task_run(client.read_flow_run(run).parent_task_run_id).flow_run_id) == parent
    files = [*folder.rglob("*"), *Path(os.environ["PREFECT_HOME"]).glob("prefect.db*")]
    assert not [file for file in files if file.is_file() and b"hush-" in file.read_bytes()]
    assert "hush-" not in str(sql(folder, "select limits from runs"))

    assert {found.url for found in thresher.pages(folder, since=date(2020, 1, 1))} == set(urls["birds"])
    assert not list(thresher.pages(folder, since=timedelta(0)))
    assert [hit.url for hit in thresher.search(folder, "portal")] == [seed]
    reading = (
        "import sys, thresher as t; assert 'pydantic' not in sys.modules; f = sys.argv[1]; "
        "list(t.pages(f)), t.search(f, 'owl'), t.phrases(f), t.trends(f), t.status(f); "
        "assert not {'prefect', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", reading, folder], check=True)


async def later(pages):
    return pages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_page": 3}, r"no setting 'max_page' \(did you mean 'max_pages'\?\)"),
        ({"examples": [3]}, "examples takes text or a list of texts, not int"),
        ({"scorer": 3}, "must be a function"),
        ({"scorer": later}, "must be a plain function"),
        ({"scorer": "judge.py"}, "as MODULE:FUNCTION"),
        ({"scorer": "json:absent"}, "cannot be loaded. AttributeError"),
        ({"rescore": True}, "goes with a --scorer"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_created(tmp_path, arguments, message):
    with pytest.raises(ThresherError, match=message):
        thresher.crawl(tmp_path / "new", seeds="http://127.0.0.1/", **arguments)
    assert not list(tmp_path.iterdir())


def test_the_other_functions_refuse_mistakes_at_once(tmp_path):
    with pytest.raises(ThresherError, match="is not a crawl"):
        thresher.pages(tmp_path)
    prepare_crawl(str(tmp_path), {"seeds": "http://127.0.0.1/"})
    for call, message in {
        lambda: thresher.pages(tmp_path, sinse="7d"): "no setting 'sinse'",
        lambda: thresher.search(tmp_path, "owl", top=-1): "at least 1",
        lambda: thresher.nightly(tmp_path, topic="owls"): "Only thresher.crawl can change topic",
        lambda: thresher.crawl(tmp_path, id="other"): "cannot be changed",
    }.items():
        with pytest.raises(ThresherError, match=message):
            call()


def test_every_name_exists_and_no_submodule_shadows_one():
    assert [getattr(thresher, name).__name__ for name in thresher.__all__] == thresher.__all__
    assert not {module.name for module in pkgutil.iter_modules(thresher.__path__)} & set(thresher.__all__)
