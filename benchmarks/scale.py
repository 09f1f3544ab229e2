"""The cost of a page, the nightly run and the quick commands, at a tenth of a crawl's size and at its whole.

python -m benchmarks.scale [PAGES] [FOLDER]
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import generated_web
from benchmarks.measure import LOOPBACK, THRESHER, measure
from benchmarks.webs import print_table

SAMPLE = 0.05  # Of the pages: the stretch over which the cost of a page is taken.
NIGHT = 2_000  # The new pages of an ordinary night.
TABLES = {
    "URLs": ["urls", "yields"],
    "search": ["search_data"],
    "words": ["words"],
    "text": ["texts"],
    "profiles and links": ["features"],
    "candidates and phrases": ["candidates", "phrases", "mentions"],
}


def run(*arguments):
    return measure([THRESHER, *arguments], stderr=subprocess.DEVNULL)


def seconds_of(*arguments):
    started = time.perf_counter()
    subprocess.run([THRESHER, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def query(folder, statement):
    with closing(sqlite3.connect(folder / "crawl.db")) as database:
        return database.execute(statement).fetchall()


def stage(folder, port, pages, sample):
    """Crawl more pages, and measure at the size that this reaches."""
    seed, topic = generated_web.url(48, port), generated_web.TOPIC
    flags = "--topic", topic, "--seed", seed, "--delay", 0, *LOOPBACK
    crawl = run("crawl", folder, *flags, "--max-pages", pages - NIGHT)
    # Ending short of the last page keeps the draining of the last rounds out of the figure.
    times = query(folder, "select fetched_at from fetches order by fetched_at")
    (start,), (end,) = times[-sample - sample // 5], times[-sample // 5]
    catching_up = run("nightly", folder)
    run("crawl", folder, *flags, "--max-pages", NIGHT)
    nightly = run("nightly", folder)
    ((stored, known),) = query(folder, "select count(*), (select count(*) from urls) from pages")
    found = {
        "Pages": f"{stored:,}",
        "Known URLs": f"{known:,}",
        "CPU a page (ms)": 1_000 * crawl.cpu_between(start, end) / sample,
        "Wall time a page (ms)": 1_000 * (end - start) / sample,
        "Peak memory, crawl (MB)": round(crawl.peak_mb),
        f"Nightly run after all but {NIGHT:,} pages (s)": round(catching_up.seconds),
        "Nightly run after those (s)": round(nightly.seconds),
        "Peak memory, nightly (MB)": round(max(catching_up.peak_mb, nightly.peak_mb)),
    }
    commands = {
        "--help": ["--help"],
        "status": ["status", folder],
        "search": ["search", folder, topic.partition(",")[0]],
        "phrases": ["phrases", folder],
        "phrases --trending": ["phrases", folder, "--trending"],
        "phrases --trending --as-of": ["phrases", folder, "--trending", "--as-of", "2026-03-21"],
        "explain": ["explain", folder, seed],
        "report": ["report", folder],
    }
    found |= {f"`{name}` (s)": seconds_of(*arguments) for name, arguments in commands.items()}
    export = run("export", folder, "--all")
    found |= {"`export --all` (s)": round(export.seconds), "Peak memory, export (MB)": round(export.peak_mb)}
    return found | {f"{name}, kB a page": size / stored / 1_000 for name, size in sizes(folder).items()}


def sizes(folder):
    by_table = dict(
        query(folder, "select tbl_name, sum(pgsize) from dbstat join sqlite_master using (name) group by 1")
    )
    return {
        "WARC": sum(path.stat().st_size for path in folder.glob("warc/*.gz")),
        "Database": (folder / "crawl.db").stat().st_size,
    } | {f"Of that, {name}": sum(by_table[table] for table in tables) for name, tables in TABLES.items()}


def main(pages=200_000, folder=None):
    pages = int(pages)
    with generated_web.serving() as port, tempfile.TemporaryDirectory() as scratch:
        folder = Path(folder or f"{scratch}/crawl")
        small, large = (stage(folder, port, more, int(SAMPLE * pages)) for more in (pages // 10, pages - pages // 10))
    print_table(["", "A tenth", "The whole"], [[name, small[name], large[name]] for name in small])


if __name__ == "__main__":
    main(*sys.argv[1:])
