"""The same crawl of `wide` through each way of running it. Needs PostgreSQL and SeaweedFS, as the tests do.

    python -m benchmarks.interfaces [PAGES]

The last row kills one of two Dask workers midway, at the default delay, and checks that nothing is lost.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import requests

from benchmarks.speed import LATENCY, TOPIC, seed_file, thresher_command
from benchmarks.webs import print_table, shortest_gap, testweb
from tests.support import services
from tests.support.running import THRESHER, background, sql, until
from thresher.storage.folder import read_settings


def as_command(command, _log):
    started = time.time()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return started


def as_library(command, log):
    folder, flags = command[2], dict(zip(command[3::2], command[4::2], strict=True))
    settings = {"topic": flags["--topic"], "listed_seeds": flags["--seeds"], "max_pages": flags["--max-pages"]}
    settings |= {"delay": 0, "allow_network": flags["--allow-network"]}
    return as_command([sys.executable, "-c", f"import thresher; thresher.crawl({folder!r}, **{settings!r})"], log)


@contextmanager
def served(command):
    """Yield the API of a `thresher serve` for the command's crawl."""
    port = services.free_port()
    as_command([*command, "--max-pages", "0"], None)
    with background(THRESHER, "serve", command[2], "--port", port, stderr=subprocess.PIPE, text=True) as serving:
        next(line for line in serving.stderr if "UI is at" in line)
        yield f"http://127.0.0.1:{port}/api"


def beside_serve(command, log):
    with served(command):
        return as_command(command, log)


def as_deployment(command, _log):
    flags = dict(zip(command[3::2], command[4::2], strict=True))
    limits = {"max_pages": int(flags["--max-pages"]), "delay": 0, "allow_network": [flags["--allow-network"]]}
    with served(command) as api:
        name, started = f"crawl/crawl-crawl-{read_settings(Path(command[2])).id}", time.time()
        deployment = f"{api}/deployments/{requests.get(f'{api}/deployments/name/{name}').json()['id']}"
        run = requests.post(f"{deployment}/create_flow_run", json={"parameters": {"limits": limits}}).json()["id"]
        until(
            lambda: time.sleep(0.5) or requests.get(f"{api}/flow_runs/{run}").json()["state_type"] == "COMPLETED", 600
        )
    return started


def on_dask(*, kill):
    def run(command, log):
        cluster = services.dask_cluster(stderr=subprocess.DEVNULL)
        with cluster as (address, worker), worker(), ExitStack() as stack, ExitStack() as doomed:
            environment = os.environ | {"THRESHER_DASK_SCHEDULER": address, "THRESHER_PROCESSES": "1"}
            doomed.enter_context(worker())
            started = time.time()
            crawling = stack.enter_context(background(*command, *(("--delay", 1) if kill else ()), env=environment))
            if kill:
                until(lambda: len(log) > 1_000, 300)
                doomed.close()
            assert crawling.wait() == 0
        return started

    return run


def timed(name, runner, pages):
    with testweb.serving("wide", latency=LATENCY) as (port, log), tempfile.TemporaryDirectory() as scratch:
        command = [
            str(part)
            for part in thresher_command(
                f"{scratch}/crawl", seed_file(scratch, port), "--max-pages", pages, "--delay", 0
            )
        ]
        started = runner(command, log)
        seconds, recorded = (
            time.time() - log[0].time,
            sql(Path(scratch, "crawl"), "select count(*) from fetches where outcome is not null")[0][0],
        )
    asked = [(request.host, request.path) for request in log if request.path != "/robots.txt"]
    return [
        name,
        round(recorded / seconds),
        log[0].time - started,
        len(asked),
        len(set(asked)),
        recorded,
        shortest_gap(log),
    ]


def imported(pages):
    """Pages a second at which a crawl's own WARC files go into a new crawl, start-up included."""
    with testweb.serving("wide") as (port, _), tempfile.TemporaryDirectory() as scratch:
        flags = "--max-pages", pages, "--delay", 0, "--strategy", "breadth-first"
        as_command(list(map(str, thresher_command(f"{scratch}/crawl", seed_file(scratch, port), *flags))), None)
        started = as_command([THRESHER, "import", f"{scratch}/new", f"{scratch}/crawl", "--topic", TOPIC], None)
        return sql(Path(scratch, "new"), "select count(*) from fetches")[0][0] / (time.time() - started)


def main(pages=4_000):
    import_rate = imported(pages)

    def rows():
        yield timed("Command, SQLite", as_command, pages)
        yield timed("Library, SQLite", as_library, pages)
        yield timed("Command, delay 1", lambda command, log: as_command([*command, "--delay", "1"], log), pages)
        yield timed("Command, beside `serve`", beside_serve, pages)
        yield timed("Deployment, SQLite", as_deployment, pages)
        with services.postgres_server() as postgres:
            os.environ["THRESHER_DATABASE_URL"] = postgres.url
            yield timed("Command, PostgreSQL", as_command, pages)
            with services.s3_server() as (endpoint, bucket):
                os.environ.update(services.S3_KEYS, AWS_ENDPOINT_URL=endpoint, THRESHER_ARCHIVE_TO=f"s3://{bucket}")
                # A new SeaweedFS takes seconds over its first object.
                boto3.client("s3").put_object(Bucket=bucket, Key="first", Body=b"first")
                yield timed("Dask, PostgreSQL and S3", on_dask(kill=False), pages)
                yield timed("The same, delay 1, a worker killed", on_dask(kill=True), pages)

    print_table(
        ["Way", "Pages a second", "First request (s)", "Requests", "Distinct", "Recorded", "Shortest gap (s)"], rows()
    )
    print(f"\n`import` reads {import_rate:.0f} pages a second.")


if __name__ == "__main__":
    main(*sys.argv[1:])
