"""Bad input gets one clear message, and changes nothing."""

import os
import sqlite3

import pytest

from tests.support.running import configure, thresher
from thresher.creation import prepare_crawl
from thresher.flows.schedules import schedules_of
from thresher.models.errors import ThresherError
from thresher.storage.crawl import open_crawl
from thresher.storage.folder import read_settings

SEED = "--seed", "http://127.0.0.1/", "--max-pages", "0"  # Were the input let through, nothing would be fetched.


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("crawl", "new", "--topic", " ", *SEED), "topic: it is empty"),
        (("crawl", "new", "--topic", "the and of", *SEED), "only stop words"),
        (("crawl", "new", "--topic", "birds"), "needs a seed"),
        (("crawl", "new", "--seed", "not a url"), "'not a url' is not a web address"),
        (("crawl", "new", "--seeds", "absent.txt"), "absent.txt: No such file"),
        (("crawl", "new", *SEED, "--max-time", "soon"), "not a duration"),
        (("crawl", "new", *SEED, "--strategy", "best"), "best-first"),
        (("crawl", "new", *SEED, "--contact", "a@b\r\nX: y"), "contact"),
        (("crawl", "new", *SEED, "--example", "papers/empty.txt"), "has no text"),
        (("crawl", "papers/empty.txt/new", *SEED), "cannot be made"),
        (("crawl", "papers", *SEED), "is not a crawl, and it is not empty"),
        (("status", "papers"), "is not a crawl"),
        (("crawl", "misspelt", *SEED), "no setting 'max_page' (did you mean 'max_pages'?)"),
        (("crawl", "secret", *SEED), "may not hold secrets"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, message):
    for name, text in {
        "papers/empty.txt": "",
        "misspelt/crawl.toml": "max_page = 3",
        "secret/crawl.toml": 'proxy = "http://a:b@c"',
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    before = snapshot(tmp_path)
    assert message in thresher(*arguments, ok=False, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before


def test_a_misspelt_variable_is_named(tmp_path):
    assert (
        "'dealy'"
        in thresher("crawl", tmp_path / "new", *SEED, ok=False, env=os.environ | {"THRESHER_DEALY": "2"}).stderr
    )


def test_an_old_sqlite_is_named_and_nothing_is_created(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(ThresherError, match=r"needs SQLite 3\.35 or later, and this Python has 3\.34\.1"):
        prepare_crawl(tmp_path / "new", {"seeds": ["a.test"]})
    assert snapshot(tmp_path) == {}


def test_schedules_are_checked_by_the_parser_that_runs_them(tmp_path):
    def read(expression):
        with open_crawl(tmp_path, {"nightly_schedule": expression}) as crawl:
            return [schedule.cron for schedule in schedules_of(crawl, "nightly_schedule")]

    prepare_crawl(tmp_path, {"seeds": ["a.test"]})
    assert read("off") == []
    for good in "0 3 * * *", "*/20 1-5 * * mon-fri", "0 3 L * *", "0 3 29 2 *", "0 3 * * 1#2", "@daily":
        assert read(good) == [good]
    for bad, message in {
        "0 0 3 * * *": "more than five fields",
        "0 0 3 * * * 2030": "more than five fields",
        "0 3 LW * *": "not a cron expression",
        "61 3 * * *": "not a cron expression",
        "R 3 * * *": "not a cron expression",
        "nightly": "not a cron expression",
        "": "not a cron expression",
        "0 3 31 2 *": "never comes",
    }.items():
        with pytest.raises(ThresherError, match=f"nightly_schedule: .*{message}"):
            read(bad)


def test_serve_refuses_a_bad_schedule_and_the_crawl_still_opens(tmp_path, prefect):
    configure(tmp_path, crawl_schedule="0 0 3 * * *")
    prepare_crawl(tmp_path, {"seeds": ["a.test"]})
    assert "crawl_schedule: '0 0 3 * * *' has more than five fields" in thresher("serve", tmp_path, ok=False).stderr
    thresher("status", tmp_path)


def test_the_definition_is_saved_with_the_users_comments_and_the_limits_are_not(tmp_path, monkeypatch):
    (tmp_path / "crawl.toml").write_bytes('# Mine\r\ndelay = 5 # slow\r\nseeds = "a.test"\r\n'.encode("utf-8-sig"))
    monkeypatch.setenv("THRESHER_MAX_PAGES", "7")
    limits = prepare_crawl(tmp_path, {"topic": 'the "birds"', "seeds": ["b.test"], "delay": "0", "max_time": "1h30m"})
    settings = read_settings(tmp_path)
    assert limits == {"delay": 0, "max_time": 5_400}
    assert (settings.topic, settings.seeds, settings.delay, settings.max_pages) == (
        'the "birds"',
        ["https://a.test/", "https://b.test/"],
        5,
        7,
    )
    assert (tmp_path / "crawl.toml").read_text().startswith("# Mine\ndelay = 5 # slow\n")


@pytest.mark.parametrize("topic", ["Go", "go", "IT", "C", "R"])
def test_a_short_name_is_a_topic(tmp_path, topic):
    prepare_crawl(tmp_path / "new", {"topic": topic, "seeds": ["http://127.0.0.1/"]})
    assert read_settings(tmp_path / "new").topic == topic
