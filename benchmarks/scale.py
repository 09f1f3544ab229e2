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


def run(*arguments):
    return measure([THRESHER, *arguments], stderr=subprocess.DEVNULL)


def seconds_of(*arguments):
    started = time.perf_counter()
    subprocess.run([THRESHER, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def stage(folder, port, pages, sample):
    """Crawl more pages, and measure at the size that this reaches."""
    seed = generated_web.url(48, port)
    crawl = run(
        "crawl", folder, "--topic", generated_web.TOPIC, "--seed", seed, "--max-pages", pages, "--delay", 0, *LOOPBACK
    )
    with closing(sqlite3.connect(folder / "crawl.db")) as database:
        stored, known = (database.execute(f"select count(*) from {table}").fetchone()[0] for table in ("pages", "urls"))
        # Ending short of the last page keeps the draining of the last rounds out of the figure.
        times = [moment for (moment,) in database.execute("select fetched_at from fetches order by fetched_at")]
        start, end = times[-sample - sample // 5], times[-sample // 5]
    nightly = run("nightly", folder)
    found = {
        "Pages": f"{stored:,}",
        "Known URLs": f"{known:,}",
        "CPU a page (ms)": 1_000 * crawl.cpu_between(start, end) / sample,
        "Wall time a page (ms)": 1_000 * (end - start) / sample,
        "Peak memory, crawl (MB)": round(crawl.peak_mb),
        "Database, kB a page": (folder / "crawl.db").stat().st_size / stored / 1_000,
        "WARC, kB a page": sum(path.stat().st_size for path in folder.glob("warc/*.gz")) / stored / 1_000,
        "Nightly run (s)": round(nightly.seconds),
        "Peak memory, nightly (MB)": round(nightly.peak_mb),
    }
    commands = (
        ["status"],
        ["search", generated_web.TOPIC.partition(",")[0]],
        ["phrases"],
        ["phrases", "--trending"],
        ["explain", seed],
        ["report"],
    )
    for name, *rest in commands:
        found[f"`{name}{' --trending' * ('--trending' in rest)}` (s)"] = seconds_of(name, folder, *rest)
    export = run("export", folder, "--all")
    return found | {"`export --all` (s)": round(export.seconds), "Peak memory, export (MB)": round(export.peak_mb)}


def main(pages=200_000, folder=None):
    pages = int(pages)
    with generated_web.serving() as port, tempfile.TemporaryDirectory() as scratch:
        folder = Path(folder or f"{scratch}/crawl")
        small, large = (stage(folder, port, more, int(SAMPLE * pages)) for more in (pages // 10, pages - pages // 10))
    print_table(["", "A tenth", "The whole"], [[name, small[name], large[name]] for name in small])


if __name__ == "__main__":
    main(*sys.argv[1:])
