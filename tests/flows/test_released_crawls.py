"""Every change of the schema, the tokeniser or a packed record must pass these."""

import json
import signal
import subprocess
import sys

import pytest

from tests.flows.test_nightly import post
from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.releases import RELEASES, release
from tests.support.running import QUICKLY, crawl, let_days_pass, records, sql, stored, thresher
from tests.support.web import page

VIEWS = [
    ("export", "--all"),
    ("status",),
    ("phrases", "--top", 1_000),
    *(("search", query, "--top", 1_000) for query in ("nests", '"Green Heron"', "汇率", "Vögel", "9/11")),
]
# Opens a crawl, and dies as the migration is about to record that it is done.
KILLED_MIGRATION = """
import os, sys, sqlalchemy
from thresher.main import main

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith("UPDATE alembic_version"):
        os.kill(os.getpid(), 9)

main()
"""


def views(command, folder):
    """What each reading command gives, without the figures that depend on how an index is built."""
    found = {}
    for verb, *arguments in VIEWS:
        lines = command(verb, folder, *arguments, "--format", "jsonl").stdout.splitlines()
        rows = [json.loads(line) for line in lines]
        found[verb, *arguments] = sorted(({"url": row["url"]} for row in rows), key=str) if verb == "search" else rows
    return found


@pytest.mark.parametrize("version", RELEASES)
def test_a_released_crawl_opens_whole_and_goes_on_without_refetching(folder, new_site, database, tmp_path, version):
    released, sites = release(version, tmp_path / "release"), [new_site() for _ in range(4)]
    seed, urls = mixed_web(sites[:1], 50, words=600)
    blogs = sites[1:]
    for blog in blogs:
        post(blog, 0, "Green Heron", "Fahrenheit 9/11", "人民币汇率", day="2024-03-01")
    german = (
        '<html lang="de"><title>Vögel</title><p>Die Vögel bauen im Frühling ihre Nester und ziehen die Jungen groß.'
    )
    blogs[0].routes |= {
        "/de": german,
        "/twin": page("Twin", prose("birds", "twin")),
        "/x/twin": page("Twin", prose("birds", "twin")),
    }
    extra = [f"{blogs[0].origin}{path}" for path in ("/de", "/twin", "/x/twin")]
    seeds = [f"--seed={url}" for url in (seed, *(f"{blog.origin}/0" for blog in blogs), *extra)]
    released("crawl", folder, "--topic", BIRDS, *seeds, *QUICKLY, "--max-pages", 130)
    marks = {f"{blogs[0].origin}/0": True, urls["birds"][0]: False}
    for url, is_relevant in marks.items():
        released("mark", folder, url, "--relevant" if is_relevant else "--irrelevant")
    assert "Trained model" in released("nightly", folder).stderr
    before = views(released, folder)
    assert all(before.values())

    killed = subprocess.run([sys.executable, "-P", "-c", KILLED_MIGRATION, "status", folder])
    assert killed.returncode == -signal.SIGKILL
    assert released("export", folder, "--all").stdout.count("\n") == len(before["export", "--all"])

    for view, rows in views(thresher, folder).items():
        assert [{name: row[name] for name in before[view][0]} for row in rows] == before[view], view
    assert "newer Thresher" in released("status", folder, ok=False).stderr

    crawl(folder)
    assert all(len(site.paths) == len(set(site.paths)) for site in sites)
    thresher("nightly", folder)
    pages = stored(folder)
    assert len(pages) == sum(len(site.paths) for site in sites) - 1 > len(before["export", "--all"])
    assert {url: pages[url].relevant for url in marks} == marks
    assert {"Green Heron", "人民币汇率"} <= {line["phrase"] for line in records("phrases", folder, "--top", 1_000)}

    post(blogs[1], 0, "Purple Heron")
    let_days_pass(folder, 2)
    crawl(folder, topic="banks, loans")  # This reads the release's WARC files.
    assert len(records("search", folder, '"Green Heron"')) == 2
    assert stored(folder)[urls["money"][0]].relevant


def test_a_crawl_of_a_newer_format_is_refused_and_left_as_it_is(folder, site, database):
    crawl(folder, seeds=[site.origin], max_pages=0)
    sql(folder, "update alembic_version set version_num = '9999'")
    settings = (folder / "crawl.toml").read_text()
    for command, *flags in ("crawl", "--topic", "birds"), ("export",), ("nightly",):
        assert "newer Thresher" in thresher(command, folder, *flags, ok=False).stderr
    assert ((folder / "crawl.toml").read_text(), site.log) == (settings, [])
