"""PostgreSQL, SeaweedFS and Chromium. A test skips without its program, except in CI."""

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

from tests.support.running import background, until

S3_KEYS = {
    "AWS_ACCESS_KEY_ID": "key",
    "AWS_SECRET_ACCESS_KEY": "secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def program(name):
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    if not (found := shutil.which(name, path=debian) or shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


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
def s3_server():
    """Yields the endpoint and a bucket that takes writes."""
    with tempfile.TemporaryDirectory() as folder:
        identity = {
            "name": "tester",
            "credentials": [{"accessKey": "key", "secretKey": "secret"}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"-{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        options = (
            "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false "
            "-master.volumeSizeLimitMB=64 -volume.max=50 -s3 -s3.port.iceberg=0"
        )
        command = [program("weed"), "server", f"-dir={folder}", f"-s3.config={folder}/s3.json", *options.split()]
        with background(*command, *(f"{flag}={port}" for flag, port in ports.items()), cwd=folder):
            endpoint, bucket = f"http://127.0.0.1:{ports['-s3.port']}", f"b{uuid.uuid4().hex[:8]}"

            def is_ready():
                with suppress(Exception):
                    s3_client(endpoint).create_bucket(Bucket=bucket)
                with suppress(Exception):
                    return s3_client(endpoint).put_object(Bucket=bucket, Key="ready", Body=b"1" * 5_000)

            until(is_ready)
            yield endpoint, bucket


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    # Any name but loopback's fails to resolve, so no page can reach out.
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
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
    with background(dask, "scheduler", "--host", address, *quiet, **options):
        yield (
            address,
            partial(background, dask, "worker", address, "--nthreads", 3, "--host", "127.0.0.1", *quiet, **options),
        )
