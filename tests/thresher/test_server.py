"""Thresher's own Prefect servers: who may call them, and what they keep."""

import os
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.prose import mixed_web
from tests.support.running import QUICKLY, THRESHER, background, break_storing, configure, crawl, sql, thresher
from tests.support.services import chromium, free_port
from tests.support.web import Site, page
from thresher.server import home

# What a page can try. A Blob has no content type, so the POST needs no preflight, and Prefect reads it as JSON.
PAGE_SCRIPT = """async api => {
    const body = new Blob([JSON.stringify({name: "planted"})]);
    await fetch(`${api}/flows/`, {method: "POST", mode: "no-cors", body}).catch(() => {});
    const read = await fetch(`${api}/admin/settings`).then(reply => reply.ok, () => false);
    const socket = await new Promise(done => Object.assign(
        new WebSocket(`${api.replace("http", "ws")}/events/out`, "prefect"),
        {onopen: () => done(true), onerror: () => done(false)}));
    return {read, socket};
}"""


def check_pages_are_refused(api, **options):
    port = urlsplit(api).port
    for headers in (
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"rebound.test:{port}"},
        {"Host": f"localhost.rebound.test:{port}", "Origin": f"http://localhost.rebound.test:{port}"},
        {"Host": f"prefect:{port}", "Origin": f"http://prefect:{port}"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        for method, path in ("GET", "admin/settings"), ("POST", "flows/"), ("OPTIONS", "flows/"):
            reply = requests.request(method, f"{api}/{path}", data='{"name": "planted"}', headers=headers, **options)
            assert reply.status_code == 403, (method, headers)
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{port}/api/events/in", origin="https://other.test", proxy=None)
    assert requests.get(f"{api}/flows/name/planted", **options).status_code == 404


@contextmanager
def tunnel(port):
    """Yields another port that leads to this one, as `ssh -L` does."""

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Forward(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=copy, args=(self.request, far), daemon=True).start()
                copy(far, self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def test_the_private_server_needs_its_token_and_refuses_pages_even_with_it(prefect):
    user, secret = os.environ["PREFECT_API_AUTH_STRING"].split(":")
    check_pages_are_refused(prefect, auth=(user, secret))
    for wrong in None, (user, "guess"):
        assert requests.post(f"{prefect}/flows/filter", auth=wrong).status_code == 401
    with connect(f"{prefect.replace('http', 'ws')}/events/in", subprotocols=["prefect"], proxy=None) as events:
        events.send('{"type": "auth", "token": "guess"}')
        with pytest.raises(ConnectionClosed):
            events.recv(30)
    (server,) = (
        child
        for child in psutil.Process().children()
        if child.status() != psutil.STATUS_ZOMBIE and str(urlsplit(prefect).port) in child.cmdline()
    )
    assert secret not in " ".join(server.cmdline()) + (home() / "server.log").read_text()


def test_the_ui_of_serve_works_and_no_other_page_can_use_or_frame_it(folder, own_prefect):
    configure(folder, seeds=["http://127.0.0.1/"], crawl_schedule="off", nightly_schedule="off")
    port = free_port()
    api, options = f"http://127.0.0.1:{port}/api", {"env": own_prefect, "stderr": subprocess.PIPE, "text": True}
    with (
        background(THRESHER, "serve", folder, "--port", port, **options) as serving,
        closing(Site("127.0.0.1")) as other,
        tunnel(port) as tunnelled,
        chromium("localhost", "rebound.test") as browser,
    ):
        next(line for line in serving.stderr if "UI is at" in line)
        assert list(Path(own_prefect["PREFECT_HOME"]).glob("ui/*/index.html"))  # And not in site-packages.
        tab = browser.new_page()
        for ui in f"127.0.0.1:{port}", f"localhost:{port}", f"localhost:{tunnelled}":
            other.routes["/"] = page("Other", links=[(f"http://{ui}/flows", "Open")])
            tab.goto(other.origin)
            tab.get_by_text("Open").click()
            expect(tab.get_by_role("link", name="retrain", exact=True).first).to_be_visible(timeout=60_000)

        tab.goto(other.origin)
        assert tab.evaluate(PAGE_SCRIPT, api) == {"read": False, "socket": False}
        other.routes["/frame"] = f'<iframe src="http://127.0.0.1:{port}/flows"></iframe>'
        tab.goto(f"{other.origin}/frame")
        assert tab.frames[1].url.startswith("chrome-error:")
        assert tab.goto(f"http://rebound.test:{port}/").status == 403
        assert tab.evaluate(PAGE_SCRIPT, f"http://rebound.test:{port}/api") == {"read": False, "socket": False}
        check_pages_are_refused(api)

        tab.goto(f"http://127.0.0.1:{port}/flows")
        assert tab.evaluate(PAGE_SCRIPT, api) == {"read": True, "socket": True}
        assert requests.get(f"{api}/flows/name/planted").ok


def test_old_history_goes_only_from_threshers_own_home_and_its_rounds_still_rerun(folder, site, own_prefect, tmp_path):
    def history(statement, *values):
        with closing(sqlite3.connect(database)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def rows_of(runs):
        columns = {"flow_run": "id"} | dict.fromkeys(["flow_run_state", "task_run", "log", "artifact"], "flow_run_id")
        return [
            sum(history(f"select count(*) from {table} where {column} = ?", run)[0][0] for (run,) in runs)
            for table, column in columns.items()
        ]

    by_default = {name: value for name, value in own_prefect.items() if name != "PREFECT_HOME"}
    by_default |= {"HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path / "state")}
    where = sys.executable, "-c", "from thresher.server import home; print(home())"
    own_home = Path(subprocess.check_output(where, env=by_default, text=True).strip())
    own_home.parent.mkdir(parents=True)
    database = Path(own_prefect["PREFECT_HOME"]).rename(own_home) / "prefect.db"
    crawl(folder, seeds=[mixed_web([site], 3)[0]], max_pages=0)
    break_storing(folder, "/sdrib/1")
    thresher("crawl", folder, *QUICKLY, env=by_default)
    sql(folder, "drop trigger fault")
    ((failed,),) = sql(folder, "select number from rounds where state = 'failed'")
    old = sql(folder, "select flow_run from rounds union select flow_run from runs where number > 1")
    for (run,) in old:
        history("update flow_run set end_time = datetime('now', '-31 days') where id = ?", run)
    before = rows_of(old)
    assert all(before)

    thresher("archive", folder, env=by_default | {"PREFECT_HOME": str(own_home)})
    assert rows_of(old) == before
    database = database.rename(own_home / "mine.db")
    (own_home / "prefect.toml").write_text(f'server.database.connection_url = "sqlite+aiosqlite:///{database}"')
    thresher("archive", folder, env=by_default)
    assert rows_of(old) == before
    (own_home / "prefect.toml").unlink()
    database = database.rename(own_home / "prefect.db")

    recent = history("select id from flow_run where name = 'crawl archive' and parameters like ?", f"%{folder}%")
    for (run,) in recent:
        history("update flow_run set end_time = datetime('now', '-29 days') where id = ?", run)
    thresher("archive", folder, env=by_default)
    assert not any(rows_of(old))
    assert rows_of(recent)[0] == 2
    assert f"Round {failed} is done" in thresher("rerun", folder, env=by_default).stderr
    ((again,),) = sql(folder, "select flow_run from rounds where number = :n", n=failed)
    assert history("select deployment_id is not null from flow_run where id = ?", again) == [(1,)]  # Retry needs one.
