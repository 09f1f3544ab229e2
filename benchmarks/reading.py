"""Grade the reader beside trafilatura, on sites that its model was not fitted on.

python -m benchmarks.reading quality FOLDER    through import and export, with the models of `fitting.main_text --folds`
python -m benchmarks.reading cpu               in one process, and on pages of growing size
"""

import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import trafilatura
import turbohtml
from threadpoolctl import threadpool_limits

import thresher
from benchmarks.labelled import FOLDS, fold_of, pages
from benchmarks.measure import THRESHER
from benchmarks.webs import print_table, testweb
from thresher.models.parsing.block_model import FILE
from thresher.models.parsing.html import parse_html

SETS = ("mixed", "world")
SAMPLE = 100  # Pages of each site of `manuals` and `sites`.
# Where the manuals' own templates put the main text, and the menus that they put inside it.
MAIN_TEXT = "article.bd-article, div.body, #yui-main, body > div.sect1, body > div.refentry, #content, #page-content"
MENUS = "nav, .toc, #toc, #quickview, .toctree-wrapper, .toplang, .fancy_toc, .nosearch, .headerlink, .linenos, script"
PARTS = {"list items": "li, dd", "table cells": "td", "code blocks": "pre"}


def web_pages(web):
    database = testweb.open_web(web)
    for (host,) in database.execute("select distinct host from page").fetchall():
        query = "select path, labels, type, body from page where host = ? and type like 'text/html%' order by path"
        rows = database.execute(query, [host]).fetchall()
        for path, labels, kind, body in random.Random(0).sample(rows, min(SAMPLE, len(rows))):
            if path.isascii() and " " not in path:
                yield {"url": f"http://{host}{path}", "labels": labels, "type": kind, "body": body}


def exported(records, model):
    """What a copy of the package with another model exports of some pages."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copytree(Path(thresher.__file__).parent, scratch / "thresher")
        shutil.copy(model, scratch / "thresher/models/parsing" / FILE)
        pages.write_warc(records, scratch / "pages.warc.gz")
        options = {"env": os.environ | {"PYTHONPATH": name}, "check": True, "stdout": subprocess.PIPE, "cwd": scratch}
        subprocess.run([THRESHER, "import", "crawl", "pages.warc.gz"], **options)
        return list(
            map(json.loads, subprocess.run([THRESHER, "export", "crawl", "--all"], **options).stdout.splitlines())
        )


def by_trafilatura(page):
    found = trafilatura.bare_extraction(page["body"], url=page["url"], with_metadata=True)
    return {"url": page["url"]} | ({"text": found.text, "title": found.title, "published": found.date} if found else {})


def survival(manuals, records):
    """The share of each sort of part whose letters the text has, all and in order."""
    counts = Counter()
    for page in manuals:
        tree = turbohtml.parse(page["body"]).remove(MENUS)
        if page["url"] not in records:  # A copy of another.
            continue
        text = "".join(pages.words(records[page["url"]]["text"]))
        for name, selector in PARTS.items():
            for part in (tree.select_one(MAIN_TEXT) or tree).select(selector):
                linked = sum(len(link.text) for link in part.select("a[href]"))
                is_prose = name != "list items" or (len(part.text.split()) >= 5 and 2 * linked < len(part.text))
                if is_prose and pages.words(part.text) and not part.select_one("li, td, .math, sup, img"):
                    counts[name, "".join(pages.words(part.text)) in text] += 1
    return [(name, counts[name, True] + counts[name, False], counts[name, True]) for name in PARTS]


def repeated_share(group, records):
    by_site = defaultdict(list)
    for record in filter(None, (records.get(page["url"]) for page in group)):
        by_site[record["site"]].append(set(record["text"].splitlines()))
    sizes = Counter()
    for texts in by_site.values():
        for line, count in Counter(line for text in texts for line in text).items():
            sizes[4 * count > len(texts)] += count * len(line)
    return sizes[True] / sizes.total()


def quality(folder):
    sets = {name: list(pages.load(name)) for name in SETS} | {web: list(web_pages(web)) for web in ("manuals", "sites")}
    everything = [page for group in sets.values() for page in group]
    records = {
        record["url"]: record
        for fold in range(FOLDS)
        for record in exported(
            [page for page in everything if fold_of(page["url"]) == fold], Path(folder, f"{fold}.npz")
        )
    }
    for name in SETS:
        peer, held_out = (
            list(map(by_trafilatura, sets[name])),
            [page for page in sets[name] if not fold_of(page["url"])],
        )
        columns = [pages.grade(part, found) for part in (sets[name], held_out) for found in (records.values(), peer)]
        header = [name, "Thresher", "trafilatura", "Thresher, fold 0", "trafilatura, fold 0"]
        print_table(header, [(key, *(f"{column[key]:.3f}" for column in columns)) for key in columns[0]])
        print(f"Not exported: {[page['url'] for page in sets[name] if page['url'] not in records]}")
    parts = survival(sets["manuals"], records)
    print_table(["manuals", "Parts", "Kept"], [(name, count, f"{kept / count:.2%}") for name, count, kept in parts])
    print(f"Text of `sites` in lines on a quarter of a site's pages: {repeated_share(sets['sites'], records):.2%}")
    groups = {
        f"mixed, {kind}": [page for page in sets["mixed"] if page["kind"] == kind]
        for kind in sorted({page["kind"] for page in sets["mixed"]})
    }
    groups["sites, posts"] = [page for page in sets["sites"] if page["labels"]]
    groups["sites, tag pages"] = [page for page in sets["sites"] if "/tag" in page["url"] and not page["labels"]]
    kinds = {
        name: [records[page["url"]]["kind"] for page in group if page["url"] in records]
        for name, group in groups.items()
    }
    print_table(
        ["Pages", "Called listings"], [(name, found.count("listing") / len(found)) for name, found in kinds.items()]
    )


def read(page):
    return parse_html(page["body"], page["url"], page["type"])


def convert_by_trafilatura(page):
    options = {"output_format": "markdown", "with_metadata": True, "include_links": True}
    return trafilatura.extract(page["body"], url=page["url"], **options)


def milliseconds(reader, group):
    gc.collect()
    started = time.process_time()
    for page in group:
        reader(page)
    return 1e3 * (time.process_time() - started) / len(group)


def cpu():
    """Each reader gets each page once, in turns of 50, after 20 to warm up."""
    gc.set_threshold(200_000, 50, 50)  # As in the crawl's workers, and for both readers.
    rows = []
    for name in SETS:
        group = list(pages.load(name))
        turns = [group[:20], *(group[start : start + 50] for start in range(20, len(group), 50))]
        times = [[milliseconds(reader, turn) for reader in (read, convert_by_trafilatura)] for turn in turns][1:]
        ours, theirs = map(statistics.mean, zip(*times, strict=True))
        rows.append((name, ours, theirs, ours / theirs))
    print_table(["Pages", "Thresher (ms)", "trafilatura (ms)", "Ratio"], rows)
    parts = {
        "Paragraphs": "<p>Wrens sing in <b>winter</b>, and <a href=/{0}>number {0}</a> sings best.</p>",
        "Table rows": "<tr><td>Wren<td>{0}<td>A small bird",
        "Nested lists": "<ul><li><a href=/{0}>Wren</a> {0}",
    }
    rows = []
    for name, part in parts.items():
        bodies = (f"<table>{''.join(map(part.format, range(count)))}".encode() for count in (1_000, 10_000, 50_000))
        rows.append(
            (
                name,
                *(
                    milliseconds(read, [{"url": "http://a.test/", "type": "text/html", "body": body}])
                    for body in bodies
                ),
            )
        )
    print_table(["Page of (ms)", "1,000", "10,000", "50,000"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        {"quality": quality, "cpu": cpu}[sys.argv[1]](*sys.argv[2:])
