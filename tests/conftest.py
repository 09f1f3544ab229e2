import os
import shutil
import tempfile

# Prefect reads its settings once, when it is first imported, so the test server's address is fixed before that.
for _name in [name for name in os.environ if name.startswith(("PREFECT_", "THRESHER_", "AWS_PROFILE"))]:
    del os.environ[_name]
os.environ |= {"PREFECT_HOME": tempfile.mkdtemp(prefix="prefect-"), "OPENBLAS_NUM_THREADS": "1"}
os.environ["THRESHER_PROCESSES"] = "1"  # Starting a parser takes longer than most of these crawls.
os.environ["XDG_STATE_HOME"] = f"{os.environ['PREFECT_HOME']}/state"  # Workers share addresses, so not their turns.

import errno
import itertools
import socket
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest
from hypothesis import settings

from tests.support import services
from tests.support.web import Site
from thresher.server import prefect_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")
_session = ExitStack()
_server = []


def pytest_collection(session):
    _session.callback(shutil.rmtree, os.environ["PREFECT_HOME"], ignore_errors=True)
    if not session.config.pluginmanager.has_plugin("dsession"):  # The process that only hands out tests needs none.
        _server.append(_session.enter_context(prefect_server()))


def pytest_collection_modifyitems(items):
    """Start with the files that have the longest tests, or one of those would end the run alone."""
    items.sort(key=lambda item: item.path.stem not in {"test_recovery", "test_deployments", "test_released_crawls"})


def pytest_unconfigure():
    _session.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with _skipping_without_loopback_range():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with _skipping_without_loopback_range():
        return (yield)


@contextmanager
def _skipping_without_loopback_range():
    """Linux has all of 127.0.0.0/8, so each site of a test can be a host of its own. macOS has only 127.0.0.1."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            with socket.socket() as probe:
                try:
                    probe.bind(("127.0.77.1", 0))
                except OSError:
                    pytest.skip("this machine has no loopback addresses such as 127.0.77.1, as on macOS")
        raise


@pytest.fixture(scope="session")
def prefect():
    """A real Prefect server, which commands started by the tests use too."""
    _server[0].wait()
    return _server[0].url


@pytest.fixture
def own_prefect(tmp_path):
    """An environment in which a command must start a server of its own."""
    _server[0].wait()
    home = tmp_path / "prefect-home"
    home.mkdir()
    with (
        closing(sqlite3.connect(f"{os.environ['PREFECT_HOME']}/prefect.db")) as made,
        closing(sqlite3.connect(home / "prefect.db")) as copy,
    ):
        made.backup(copy)  # Creating one takes ten seconds.
    shared = {"PREFECT_API_URL", "PREFECT_API_AUTH_STRING"}
    return {name: value for name, value in os.environ.items() if name not in shared} | {"PREFECT_HOME": str(home)}


@pytest.fixture
def folder(tmp_path, prefect):
    return tmp_path / "crawl"


@pytest.fixture
def new_site():
    """Makes servers, each on a loopback address of its own."""
    numbers = itertools.count(2)
    with ExitStack() as stack:
        yield lambda host=None, **options: stack.enter_context(
            closing(Site(host or f"127.0.77.{next(numbers)}", **options))
        )


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture(scope="session")
def postgres():
    with services.postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Runs a test on each database."""
    if request.param == "postgresql":
        monkeypatch.setenv("THRESHER_DATABASE_URL", request.getfixturevalue("postgres").url)
    return request.param


@pytest.fixture(scope="session")
def s3_server():
    with services.s3_server() as started:
        yield started


@pytest.fixture
def s3(s3_server, monkeypatch):
    """A client and a bucket, with the environment set as boto3 looks for it."""
    endpoint, bucket = s3_server
    for name, value in (services.S3_KEYS | {"AWS_ENDPOINT_URL": endpoint}).items():
        monkeypatch.setenv(name, value)
    return services.s3_client(endpoint), bucket
