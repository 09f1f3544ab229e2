import subprocess
import time

import psycopg
import pytest

from tests.support.prose import mixed_web
from tests.support.running import THRESHER, background, crawl, sql, stored, thresher, until
from tests.support.services import pgbouncer
from thresher.creation import prepare_crawl
from thresher.models.errors import StorageError
from thresher.models.hashing import hash63
from thresher.storage import facts
from thresher.storage.crawl import CRAWL_LOCK, open_crawl
from thresher.storage.folder import read_settings


@pytest.fixture
def admin(postgres, monkeypatch):
    monkeypatch.setenv("THRESHER_DATABASE_URL", postgres.url)
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        yield connection
        connection.execute("alter role tester reset all")


def end_the_session_with_the_lock(admin, folder):
    key = hash63(f"thresher_{read_settings(folder).id} {CRAWL_LOCK}")
    ended = admin.execute(
        "select pg_terminate_backend(pid, 5000) from pg_locks where (classid::bigint << 32) | objid::bigint = %s", [key]
    )
    assert ended.fetchall() == [(True,)]


def sweep(opened):
    with opened.database.reading() as connection:
        return facts.read(connection, facts.Fact.SWEEP, 0)


def write_sweep(opened, value, meanwhile=lambda: None):
    with opened.database.writing() as connection:
        facts.write(connection, facts.Fact.SWEEP, value)
        meanwhile()


def test_a_lock_outlasts_the_timeout_of_idle_sessions(admin, tmp_path):
    prepare_crawl(tmp_path, {"seeds": ["a.test"]})
    admin.execute("alter role tester set idle_session_timeout = '300ms'")
    with open_crawl(tmp_path) as holder, open_crawl(tmp_path) as other, holder.database.lock(CRAWL_LOCK):
        time.sleep(1)
        assert other.database.is_locked(CRAWL_LOCK)
        write_sweep(holder, 1)
        assert sweep(other) == 1


def test_a_transaction_that_the_server_times_out_is_explained(admin, tmp_path):
    prepare_crawl(tmp_path, {"seeds": ["a.test"]})
    admin.execute("alter role tester set idle_in_transaction_session_timeout = '500ms'")
    with open_crawl(tmp_path) as opened, pytest.raises(StorageError, match="The database"):
        write_sweep(opened, 1, meanwhile=lambda: time.sleep(1))


def test_nothing_is_written_once_a_lock_is_lost(admin, tmp_path):
    prepare_crawl(tmp_path, {"seeds": ["a.test"]})
    with open_crawl(tmp_path) as holder:
        with holder.database.lock(CRAWL_LOCK):
            write_sweep(holder, 1)
            with pytest.raises(StorageError, match="held the crawl lock"):
                write_sweep(holder, 2, meanwhile=lambda: end_the_session_with_the_lock(admin, tmp_path))
            with pytest.raises(StorageError, match="held the crawl lock"):
                write_sweep(holder, 3)
        assert sweep(holder) == 1
        with holder.database.lock(CRAWL_LOCK, seconds=0):
            write_sweep(holder, 4)
        assert sweep(holder) == 4


def test_a_crawl_that_loses_its_lock_stops_and_continues_afterwards(admin, folder, site):
    seed, _ = mixed_web([site], 15)
    command = THRESHER, "crawl", folder, "--seed", seed, "--delay", 0.1
    with background(*command, stderr=subprocess.PIPE, text=True) as process:
        until(lambda: len(site.paths) > 8)
        end_the_session_with_the_lock(admin, folder)
        pages = sql(folder, "select count(*) from pages")
        said = process.communicate(timeout=90)[1]
    assert (process.returncode, "held the crawl lock" in said, "Traceback" in said) == (1, True, False)
    assert sql(folder, "select count(*) from pages") == pages
    crawl(folder)
    assert len(stored(folder)) == len(site.paths) == 46


@pytest.mark.parametrize("setting", ["", "ignore_startup_parameters = options"])
def test_a_pooler_is_refused_clearly(postgres, tmp_path, monkeypatch, setting):
    with pgbouncer(postgres, "pool_mode = transaction", setting) as url:
        monkeypatch.setenv("THRESHER_DATABASE_URL", url)
        said = thresher("crawl", tmp_path / "new", "--seed", "http://127.0.0.1/", "--max-pages", 0, ok=False).stderr
    assert "behind a connection pooler" in said
    assert not (tmp_path / "new").exists()
