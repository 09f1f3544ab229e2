"""Pages a second beside two Scrapy spiders, from the first request until the process exits.

python -m benchmarks.speed [REPEATS]
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import LOOPBACK, THRESHER, measure
from benchmarks.webs import print_table, testweb

TOPIC, PAGES, LATENCY = "Linux kernel networking, ethernet drivers, packets, sockets", 8_000, 0.05
CRAWLERS = {"Scrapy": "stock", "Scrapy with selectolax": "selectolax", "Thresher": None}


def thresher_command(folder, seeds, *flags):
    return [THRESHER, "crawl", folder, "--topic", TOPIC, "--seeds", seeds, *LOOPBACK, *flags]


def seed_file(scratch, port):
    """The front pages of all nine manuals. No one manual leads to 8,000 pages."""
    fronts = "select host || path from page where path like '/%/index.html' and path not like '/%/%/%'"
    path = Path(scratch, "seeds.txt")
    path.write_text("\n".join(testweb.seed_urls([seed for (seed,) in testweb.open_web("wide").execute(fronts)], port)))
    return path


def run_once(spider):
    with testweb.serving("wide", latency=LATENCY) as (port, log), tempfile.TemporaryDirectory() as scratch:
        seeds = seed_file(scratch, port)
        if spider:
            command = [
                sys.executable,
                "-m",
                "benchmarks.spiders",
                spider,
                TOPIC,
                seeds,
                PAGES,
                f"{scratch}/pages.jsonl",
            ]
        else:
            command = thresher_command(f"{scratch}/crawl", seeds, "--max-pages", PAGES, "--delay", 0)
        usage = measure(command, stderr=subprocess.DEVNULL)
    pages, first = sum(request.path != "/robots.txt" for request in log), log[0].time
    return (
        pages,
        pages / (usage.ended - first),
        1_000 * usage.cpu_between(first, usage.ended) / pages,
        usage.peak_mb,
        first - usage.started,
    )


def main(repeats=3):
    runs = [{name: run_once(spider) for name, spider in CRAWLERS.items()} for _ in range(int(repeats))]
    medians = {name: list(map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in CRAWLERS}
    print_table(
        [
            "Crawler",
            "Requests",
            "Pages a second",
            "Times Scrapy",
            "CPU a page (ms)",
            "Peak memory (MB)",
            "First request (s)",
        ],
        [
            [name, round(pages), round(rate), rate / medians["Scrapy"][1], cpu, round(memory), wait]
            for name, (pages, rate, cpu, memory, wait) in medians.items()
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
