import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from docs.reference import PATH, reference
from tests.support.prose import BIRDS, mixed_web, prose
from tests.support.running import THRESHER, crawl, records, sql, stored, thresher
from tests.support.services import chromium
from tests.support.web import Site, page
from thresher import queries
from thresher.app import COMMANDS
from thresher.models.errors import ThresherError

TITLES = [
    "=1+1",
    "中文 鸟",
    "</title><script>document.title='owned'</script><img src=x>",
    "\x1b[2J[red]bird\x1b]0;x\x07",
    "W" * 400,
]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, prefect):
    site, folder = Site("127.0.79.1"), tmp_path_factory.mktemp("commands") / "birds"
    seed, urls = mixed_web([site], 12)
    for number, title in enumerate(TITLES):
        text = prose("birds", title, 9_000 if number == 0 else 120) + " line\u2028break"
        site.routes[f"/odd/{number}"] = page(
            title.replace("<", "&lt;"), text, ["/photo.jpg", "javascript:alert(1)", "/gone"]
        )
    crawl(folder, topic=BIRDS, seeds=[seed, *(f"{site.origin}/odd/{number}" for number in range(len(TITLES)))])
    site.close()
    return folder, site.origin, urls


def test_export_gives_relevant_pages_best_first(crawled):
    lines = thresher("export", crawled[0]).stdout.splitlines()
    pages = list(map(json.loads, lines))
    assert set(pages[0]) >= {
        "url",
        "title",
        "text",
        "relevance",
        "relevant",
        "keywords",
        "language",
        "published",
        "fetched_at",
        "kind",
        "author",
        "markdown",
    }
    assert [page["relevance"] for page in pages] == sorted((page["relevance"] for page in pages), reverse=True)
    assert (len(pages), len(records("export", crawled[0], "--all"))) == (17, 42)


def test_a_lower_threshold_adds_documents_and_only_with_all_listings(crawled, tmp_path):
    folder, urls = shutil.copytree(crawled[0], tmp_path / "copy"), crawled[2]["birds"]
    sql(folder, "update pages set relevance = 0.1, is_listing = false")
    for url, score, is_listing in zip(urls, [0.9, 0.8, 0.57, 0.4, 0.3], [0, 1, 0, 1, 0], strict=False):
        sql(folder, "update pages set relevance = :a, is_listing = :b where url = :c", a=score, b=is_listing, c=url)

    def places(**options):
        return [urls.index(one.url) for one in queries.pages(folder, **options)]

    assert places() == places(min_relevance=0.5) == places(min_relevance=0.57) == [0, 1, 2]
    assert (places(min_relevance=0.85), places(min_relevance=1)) == ([0], [])
    assert places(min_relevance=0.3, everything=True) == [0, 1, 2, 3, 4]
    exported = records("export", folder, "--min-relevance", "0.3")
    assert [(urls.index(one["url"]), one["relevant"]) for one in exported] == [(0, 1), (1, 1), (2, 1), (4, 0)]


@pytest.mark.parametrize("value", [-0.1, 70, float("nan"), 10**400, "high", True, [0.5]], ids=lambda one: str(one)[:5])
def test_a_threshold_that_is_no_relevance_is_refused_at_once(crawled, value):
    with pytest.raises(ThresherError, match="is not a number from 0 to 1"):
        queries.pages(crawled[0], min_relevance=value)


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet), ("a.jsonl", lambda path: pd.read_json(path, lines=True))],
)
def test_exports_open_in_pandas_and_csv_holds_no_formula(crawled, tmp_path, name, read):
    for _ in range(2):
        thresher("export", crawled[0], "--output", tmp_path / name)
    frame = read(tmp_path / name)
    assert (len(frame), frame["relevant"].all(), "中文 鸟" in set(frame["title"])) == (17, True, True)
    assert (set(frame["kind"]), frame["markdown"].str.contains("break").sum() >= 4) == ({"document"}, True)
    if name == "a.csv":
        assert ("'=1+1" in set(frame["title"]), frame["text"].str.len().max()) == (True, 32_767)
        assert (tmp_path / name).read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_markdown_export_has_a_file_for_each_page_and_follows_the_last_export(crawled, tmp_path):
    export = "export", crawled[0], "--format", "markdown", "--output", tmp_path / "pages"
    thresher(*export, "--all")
    files = [path.read_bytes().decode().split("\n---\n\n", 1) for path in (tmp_path / "pages").iterdir()]
    found = {(fields := yaml.safe_load(front))["url"]: (fields["title"], fields["kind"], body) for front, body in files}
    assert found == {url: (one.title, one.kind, f"{one.markdown}\n") for url, one in stored(crawled[0]).items()}
    assert found[f"{crawled[1]}/"][1] == "listing"
    assert "Removed the files of 25 pages" in thresher(*export).stderr


def test_page_text_cannot_drive_a_terminal(crawled):
    folder, origin, _ = crawled
    said = "".join(
        thresher(*command).stdout
        for command in (
            ("export", folder, "--format", "table"),
            ("search", folder, "red"),
            ("explain", folder, f"{origin}/odd/3"),
        )
    )
    assert (said.count("[red]"), "\x1b" in said) == (3, False)


def test_search_tells_a_phrase_from_its_words(crawled):
    found = [
        len(records("search", crawled[0], query))
        for query in ('"line break"', '"break line"', "break lines", "鸟", '"')
    ]
    assert found == [5, 0, 5, 1, 0]


def test_explain_gives_the_path_the_shares_and_the_reason(crawled):
    folder, origin, urls = crawled
    said = thresher("explain", folder, urls["birds"][1]).stdout
    assert re.search(
        rf"(?s)so relevant.*Keywords.*{origin}/  \(seed\).*{urls['birds'][0]}.*anchor and URL +[+-]\d", said
    )
    assert "Skipped: unsupported-type" in thresher("explain", folder, f"{origin}/photo.jpg").stdout
    assert "has not met" in thresher("explain", folder, f"{origin}/unheard-of", ok=False).stderr


def test_marks_teach_the_crawl(crawled, tmp_path):
    folder, engines = shutil.copytree(crawled[0], tmp_path / "copy"), crawled[2]["engines"]
    for url in engines[:3]:
        thresher("mark", folder, url, "--relevant")
    pages = stored(folder)
    assert all(pages[url].relevant for url in engines)
    assert not any(pages[url].relevant for url in crawled[2]["money"])


@pytest.mark.parametrize("command", [("--help",), ("status",), ("search", "owl"), ("phrases",), ("export",)])
def test_quick_commands_load_neither_prefect_nor_numpy(crawled, command):
    arguments = [command[0], crawled[0], *command[1:]]
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", THRESHER, *arguments], capture_output=True, text=True, check=True
    ).stderr
    assert not re.search(r"\| +(prefect|numpy)$", imports, re.MULTILINE)


def test_the_report_is_self_contained_safe_and_fits_a_phone(crawled, tmp_path):
    thresher("report", crawled[0], "--output", tmp_path / "report.html")
    with chromium() as browser:
        tab, events = browser.new_page(viewport={"width": 360, "height": 740}, color_scheme="dark"), []
        tab.on("request", lambda request: events.append(request.url))
        tab.on("console", lambda message: events.append(message.text))
        tab.goto((tmp_path / "report.html").as_uri())
        tab.screenshot(path=Path(os.environ.get("SCREENSHOTS", tmp_path), "phone.png"), full_page=True)
        assert (tab.title(), tab.evaluate("document.documentElement.scrollWidth"), len(events)) == (
            "birds · Thresher",
            360,
            1,
        )
        tab.fill("#filter", "<script>")
        assert tab.locator("#best tbody tr:visible a").all_inner_texts() == [TITLES[2]]


def test_the_demo_beats_breadth_first_from_a_folder_with_its_own_modules(tmp_path, own_prefect):
    (tmp_path / "models").mkdir()
    for name in "tasks.py", "models/__init__.py":
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    said = thresher("demo", "out", cwd=tmp_path, env=own_prefect).stderr
    ours, theirs = map(int, re.findall(r"(\d+)  harvest", said))
    assert ours > 2 * theirs
    assert re.search(r"(?s)Promoted [1-9].*Trained model", said)
    assert int(re.search(r"after (\d+) requests in all, because its topic has run dry", said)[1]) < 700
    report = (tmp_path / "out/thresher/report.html").read_text()
    assert ("The topic has run dry" in report, "harvest is poor" in report) == (True, False)


def test_the_reference_is_current_and_has_an_example_for_each_command():
    assert PATH.read_text() == reference(), "run `make docs`"
    assert PATH.read_text().count("Example:") == len(COMMANDS)
