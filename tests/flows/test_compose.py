"""The services of deployments/compose.yaml, as Compose resolves them, run as plain processes on loopback."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
import requests
from psycopg.sql import SQL, Literal

from tests.support.buttons import send
from tests.support.running import background, until
from tests.support.services import S3_KEYS, free_port, is_listening, postgres_server, program, weed
from tests.thresher.test_server import check_pages_are_refused

SECRET = """p@ss/w:o$rd ${x} 'a' "b" \\ %41#?"""


@pytest.fixture(scope="module")
def services():
    file = Path(__file__).parents[2] / "deployments/compose.yaml"
    resolved = subprocess.check_output(
        [program("docker-compose"), "--file", file, "config", "--format", "json"],
        env=os.environ | {"POSTGRES_PASSWORD": SECRET, "S3_SECRET": SECRET},
        text=True,
    )
    return json.loads(resolved.replace("$$", "$"))["services"]  # The output is a Compose file, so it is escaped.


def environment_of(service, **changes):
    return {"PATH": os.environ["PATH"], **service["environment"], **changes}


def test_the_image_is_built_once_and_never_pulled(services):
    ours = [service for service in services.values() if service["image"] == "thresher-crawler"]
    assert sum("build" in service for service in ours) == 1
    assert {service["pull_policy"] for service in ours} == {"never"}


def test_the_server_takes_any_password_and_is_guarded(services, tmp_path):
    service, port = services["prefect"], free_port()
    local = {"python": sys.executable, "4200": port, "0.0.0.0": "127.0.0.1"}
    api = f"http://127.0.0.1:{port}/api"
    with postgres_server() as postgres:
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            password = Literal(services["postgres"]["environment"]["POSTGRES_PASSWORD"])
            admin.execute(SQL("create role thresher superuser login password {}").format(password))
            admin.execute("create database thresher")
            Path(postgres.data, "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256")
            admin.execute("select pg_reload_conf()")
        environment = {
            name: value.replace("@postgres/", f"@127.0.0.1:{postgres.port}/").replace(
                "prefect:4200", f"127.0.0.1:{port}"
            )
            for name, value in environment_of(service, HOME=str(tmp_path)).items()
        }
        command = [local.get(word, word) for word in service["command"]]
        with background(*command, env=environment, cwd=tmp_path, stdin=subprocess.DEVNULL, stderr=None) as server:
            until(lambda: is_listening(port) or server.poll() is not None, 180)
            assert send("POST", f"{api}/flows/", json={"name": "mine"}, headers={"Host": "prefect:4200"}).ok
            assert requests.get(f"http://localhost:{port}/ui-settings").json()["available_uis"]
            vacuum = requests.get(f"{api}/admin/settings").json()["server"]["services"]["db_vacuum"]
            assert ("flow_runs" in vacuum["enabled"], vacuum["retention_period"]) == (True, "P30D")
            check_pages_are_refused(api)


def test_the_store_takes_any_secret_and_no_other(services, tmp_path):
    def make_bucket(**changes):
        environment = S3_KEYS | environment_of(services["bucket"], AWS_ENDPOINT_URL=endpoint, **changes)
        command = sys.executable, *services["bucket"]["command"][1:]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def is_up():
        with suppress(requests.ConnectionError):
            return requests.get(f"{endpoint}/status").ok

    with weed(tmp_path, *services["s3"]["command"], env=environment_of(services["s3"])) as endpoint:
        until(is_up)
        until(lambda: make_bucket().returncode == 0)
        assert "SignatureDoesNotMatch" in make_bucket(AWS_SECRET_ACCESS_KEY="wrong").stderr
        assert requests.get(f"{endpoint}/crawls").status_code == 403
