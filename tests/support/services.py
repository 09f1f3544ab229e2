"""PostgreSQL, PgBouncer, SeaweedFS and Chromium. A test skips without its program, except in CI."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import boto3
import psycopg
import pytest
from botocore.config import Config

from tests.support.running import background, until, watched

S3_KEYS = {
    "AWS_ACCESS_KEY_ID": "key",
    "AWS_SECRET_ACCESS_KEY": "secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def program(name):
    debian = os.pathsep.join(map(str, [*Path("/usr/lib/postgresql").glob("*/bin"), "/usr/sbin"]))
    if not (found := shutil.which(name, path=debian) or shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, folder):
        self.data, self.port = f"{folder}/data", free_port()
        self.url = f"postgresql://tester@127.0.0.1:{self.port}/postgres"
        self._as = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root.
        Path(folder).chmod(0o777)
        self._run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def start(self):
        self._run("pg_ctl", "start", "-l", f"{self.data}/log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.data}")
        psycopg.connect(self.url).close()

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, name, *arguments):
        subprocess.run([program(name), "-D", self.data, *arguments], check=True, stdout=subprocess.DEVNULL, **self._as)


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        yield server
        server.stop()


@contextmanager
def pgbouncer(postgres, *settings):
    """Yields the URL of a pooler in front of a server."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        lines = [
            "[databases]",
            f"postgres = host=127.0.0.1 port={postgres.port} user=tester",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {port}",
            "unix_socket_dir =",
            "auth_type = any",
            *settings,
        ]
        Path(folder, "pgbouncer.ini").write_text("\n".join(lines))
        Path(folder).chmod(0o755)
        as_user = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        with background(program("pgbouncer"), "pgbouncer.ini", cwd=folder, **as_user):
            until(lambda: is_listening(port))
            yield f"postgresql://tester@127.0.0.1:{port}/postgres"


def s3_client(endpoint):
    config = Config(retries={"max_attempts": 0}, request_checksum_calculation="when_required", read_timeout=10)
    return boto3.client(
        "s3",
        endpoint_url=endpoint,
        aws_access_key_id="key",
        aws_secret_access_key="secret",
        region_name="us-east-1",
        config=config,
    )


@contextmanager
def weed(folder, *arguments, **options):
    """Runs SeaweedFS on free ports of loopback, and yields its S3 endpoint."""
    ports = {
        f"-{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    local = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.volumeSizeLimitMB=64 -volume.max=50 -s3.port.iceberg=0".split()
    local += [f"-dir={folder}", *(f"{flag}={port}" for flag, port in ports.items())]
    with background(program("weed"), *arguments, *local, cwd=folder, **options):
        yield f"http://127.0.0.1:{ports['-s3.port']}"


@contextmanager
def s3_server():
    """Yields the endpoint and a bucket that takes writes."""
    with tempfile.TemporaryDirectory() as folder:
        identity = {
            "name": "tester",
            "credentials": [{"accessKey": "key", "secretKey": "secret"}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        with weed(folder, "server", "-master.telemetry=false", "-s3", f"-s3.config={folder}/s3.json") as endpoint:
            bucket = f"b{uuid.uuid4().hex[:8]}"

            def is_ready():
                with suppress(Exception):
                    s3_client(endpoint).create_bucket(Bucket=bucket)
                with suppress(Exception):
                    return s3_client(endpoint).put_object(Bucket=bucket, Key="ready", Body=b"1" * 5_000)

            until(is_ready)
            yield endpoint, bucket


@contextmanager
def chromium(*local_names):
    """A browser, in which `local_names` stand for 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    # Any name but loopback's fails to resolve, so no page can reach out.
    rules = [*(f"MAP {name} 127.0.0.1" for name in local_names), "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"]
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        f"--host-resolver-rules={', '.join(rules)}",
    ]
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=quiet)
        yield browser
        browser.close()


@contextmanager
def dask_cluster(**options):
    """Yield a scheduler's address, and a function that gives a worker for the length of a block."""
    dask, address = Path(sys.executable).with_name("dask"), f"tcp://127.0.0.1:{free_port()}"
    quiet = "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with watched(dask, "scheduler", "--host", address, *quiet, **options):
        yield (
            address,
            partial(watched, dask, "worker", address, "--nthreads", 3, "--host", "127.0.0.1", *quiet, **options),
        )
