"""How soon the wanted pages arrive under polite defaults and real latencies, beside a Scrapy spider as polite.

    python -m benchmarks.pace [REPEATS] [TASK]

Times count from a crawler's first request.
"""

import math
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import LOOPBACK, THRESHER, measure
from benchmarks.speed import seed_file
from benchmarks.webs import load_tasks, print_table, shortest_gap, testweb

DELAY, BUDGET = 1, 1_000
# Scrapy needs more than the default budget to find half the wanted pages.
SCRAPY_BUDGET = 3_000
ONE_HOST_REQUESTS = 60


def real_latency(seed):
    """Log-normal, with a median of 0.3 s and one reply in twenty over 1.5 s."""
    draw = random.Random(seed).lognormvariate
    sigma = math.log(1.5 / 0.3) / statistics.NormalDist().inv_cdf(0.95)
    return lambda _host: draw(math.log(0.3), sigma)


def on_wide(name):
    """A task of `manuals`, on the same pages spread over 200 hosts."""
    return next(task for task in load_tasks("standard") if task["name"] == f"manuals/{name}") | {"web": "wide"}


def command(crawler, topic, seeds, scratch):
    if crawler == "Thresher":
        return [THRESHER, "crawl", Path(scratch, "crawl"), "--topic", topic, "--seeds", seeds, *LOOPBACK]
    output = Path(scratch, "pages.jsonl")
    return [sys.executable, "-m", "benchmarks.spiders", "polite", topic, seeds, SCRAPY_BUDGET, output]


def run_once(crawler, task, seed):
    with testweb.serving("wide", latency=real_latency(seed)) as (port, log), tempfile.TemporaryDirectory() as scratch:
        usage = measure(command(crawler, task["topic"], seed_file(scratch, port), scratch), stderr=subprocess.DEVNULL)
    pages, wanted, first = [one for one in log if one.path != testweb.ROBOTS], testweb.wanted_pages(task), log[0].time
    hits = [place for place, one in enumerate(pages) if (one.host, one.path) in wanted]
    half = hits[task["size"] // 2] if len(hits) > task["size"] // 2 else None
    return (
        math.inf if half is None else pages[half].time - first,
        math.inf if half is None else half + 1,
        pages[BUDGET - 1].time - first,
        sum(place < BUDGET for place in hits),
        first - usage.started,
        shortest_gap(log),
    )


def share_of_turns():
    """Of the time that a crawl of one host takes, the share that replies and the delay account for."""
    task, draw, waits = load_tasks("standard")[0], real_latency(0), []

    def latency(host):
        waits.append(draw(host))
        return waits[-1]

    with testweb.serving(task["web"], latency=latency) as (port, log), tempfile.TemporaryDirectory() as scratch:
        (seeds := Path(scratch, "seeds")).write_text("\n".join(testweb.seed_urls(task["seeds"], port)))
        flags = "--max-pages", ONE_HOST_REQUESTS
        measure([*command("Thresher", task["topic"], seeds, scratch), *flags], stderr=subprocess.DEVNULL)
    return sum(wait + DELAY for wait in waits[:-1]) / (log[-1].time - log[0].time)


def main(repeats=3, name="linux-networking"):
    task, crawlers = on_wide(name), ["Scrapy", "Thresher"]
    runs = [{crawler: run_once(crawler, task, seed) for crawler in crawlers} for seed in range(int(repeats))]
    print_table(
        [
            "Crawler",
            "Half the wanted pages (s)",
            "Requests by then",
            f"{BUDGET:,} requests (s)",
            "Wanted pages among them",
            "Start-up (s)",
            "Shortest gap at a host (s)",
        ],
        [[crawler, *map(statistics.median, zip(*(run[crawler] for run in runs), strict=True))] for crawler in crawlers],
    )
    print(f"\nA crawl of one host uses {share_of_turns():.1%} of its turns.")


if __name__ == "__main__":
    main(*sys.argv[1:])
