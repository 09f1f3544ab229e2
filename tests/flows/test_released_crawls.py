"""Every change of the schema, the tokeniser or a packed record must pass these."""

import json
import re
import signal
import subprocess
import sys

import pytest

import thresher as library
from tests.flows.test_nightly import post
from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.releases import RELEASES, in_turn, release
from tests.support.running import QUICKLY, crawl, let_days_pass, outcomes, sql, stored, thresher
from tests.support.web import page
from thresher.models.links import shark
from thresher.models.links.evidence import unpack_evidence
from thresher.models.parsing.markdown import text_as_markdown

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
WALL = page("Just a moment...", "Prove that you are human. Enable JavaScript and cookies to continue.")
# What a new reading must leave as it is.
HISTORY = (
    "select urls.url, changed_at, fetched_at, edits, pages.round, hub, published, due_at, revisit_every, etag "
    "from pages join urls on id = url_id where urls.url like :site order by 1"
)


def viewing(folder):
    return [(verb, folder, *arguments, "--format", "jsonl") for verb, *arguments in VIEWS]


def views(outputs):
    """What each reading command gave, without the figures that depend on how an index is built."""
    found = {}
    for view, output in zip(VIEWS, outputs[-len(VIEWS) :], strict=True):
        rows = [json.loads(line) for line in output.splitlines()]
        found[view] = sorted(({"url": row["url"]} for row in rows), key=str) if view[0] == "search" else rows
    return found


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    return release(request.param, tmp_path_factory.mktemp("release"))


def test_a_released_crawl_opens_whole_goes_on_without_refetching_and_is_read_again(
    folder, new_site, database, released
):
    sites = [new_site() for _ in range(4)]
    seed, urls = mixed_web(sites[:1], 50, words=600)
    blogs = sites[1:]
    for blog in blogs:
        post(blog, 0, "Green Heron", "Fahrenheit 9/11", "人民币汇率", day="2024-03-01")
    german = (
        '<html lang="de"><title>Vögel</title><p>Die Vögel bauen im Frühling ihre Nester und ziehen die Jungen groß.'
    )
    blogs[0].routes |= {
        "/de": german,
        "/wall": WALL,
        "/marked-up": page("Marked up", f"{prose('birds', 'one')}<h2>More</h2><p>{prose('birds', 'two')}"),
        "/twin": page("Twin", prose("birds", "twin")),
        "/x/twin": page("Twin", prose("birds", "twin")),
    }
    extra = [f"{blogs[0].origin}{path}" for path in ("/de", "/wall", "/marked-up", "/twin", "/x/twin")]
    seeds = [f"--seed={url}" for url in (seed, *(f"{blog.origin}/0" for blog in blogs), *extra)]
    marks = {f"{blogs[0].origin}/0": True, urls["birds"][0]: False}
    outputs, said = released(
        [
            ("crawl", folder, "--topic", BIRDS, *seeds, *QUICKLY, "--max-pages", 130),
            *(("mark", folder, url, "--relevant" if verdict else "--irrelevant") for url, verdict in marks.items()),
            ("nightly", folder),
            *viewing(folder),
        ]
    )
    assert "Trained model" in said
    before = views(outputs)
    assert all(before.values())

    killed = subprocess.run([sys.executable, "-P", "-c", KILLED_MIGRATION, "status", folder])
    assert killed.returncode == -signal.SIGKILL
    assert released([("export", folder, "--all")])[0][0].count("\n") == len(before["export", "--all"])

    outputs, _ = in_turn([("status", folder), *viewing(folder)])
    now = views(outputs)
    for view, rows in now.items():
        assert [{name: row[name] for name in before[view][0]} for row in rows] == before[view], view
    assert all(row["markdown"] == text_as_markdown(row["text"]) for row in now["export", "--all"])
    assert re.search(rf"read {len(before['export', '--all']) + 1} stored pages.*`thresher reread {folder}`", outputs[0])
    assert "newer Thresher" in released([("status", folder)], ok=False)[1]

    evidence = unpack_evidence(
        [bytes(record) for (record,) in sql(folder, "select evidence from urls where not is_seed")]
    )
    assert (evidence["hops"].min(), evidence["depth"].max(), evidence["is_entry"].any()) == (1, shark.DEPTH, False)
    assert ((evidence["relevance"] <= evidence["weight"]) & (evidence["weight"] >= 1)).all()

    crawl(folder)
    wall, marked_up = extra[1:3]
    history, half_new = sql(folder, HISTORY, site=f"{blogs[0].origin}/%"), stored(folder)
    assert (wall in half_new, "## More" in half_new[marked_up].markdown) == (True, False)
    assert "reread: Read " in library.nightly(folder)
    assert all(len(site.paths) == len(set(site.paths)) for site in sites)
    pages = stored(folder)
    assert len(pages) == sum(len(site.paths) for site in sites) - 2 > len(before["export", "--all"])
    assert (half_new.keys() - pages.keys(), outcomes(folder)[wall], library.status(folder).outdated) == (
        {wall},
        "wall",
        0,
    )
    assert sql(folder, HISTORY, site=f"{blogs[0].origin}/%") == history
    assert "## More" in pages[marked_up].markdown
    assert {url: pages[url].relevant for url in marks} == marks
    assert {"Green Heron", "人民币汇率"} <= {line.phrase for line in library.phrases(folder, top=1_000)}

    post(blogs[1], 0, "Purple Heron")
    let_days_pass(folder, 2)
    crawl(folder, topic="banks, loans")  # This reads the release's WARC files.
    assert len(library.search(folder, '"Green Heron"')) == 2
    assert stored(folder)[urls["money"][0]].relevant


def test_a_crawl_of_a_newer_format_is_refused_and_left_as_it_is(folder, site, database):
    crawl(folder, seeds=[site.origin], max_pages=0)
    sql(folder, "update alembic_version set version_num = '9999'")
    settings = (folder / "crawl.toml").read_text()
    for command, *flags in ("crawl", "--topic", "birds"), ("export",), ("nightly",):
        assert "newer Thresher" in thresher(command, folder, *flags, ok=False).stderr
    assert ((folder / "crawl.toml").read_text(), site.log) == (settings, [])
