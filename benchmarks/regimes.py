"""Each task's harvest through the real command, and in replays with other limits.

python -m benchmarks.regimes [standard|sites]
"""

import statistics
import sys
from multiprocessing import Pool

from benchmarks.measure import LOOPBACK, THRESHER
from benchmarks.pace import real_latency
from benchmarks.replay import replayed
from benchmarks.webs import load_tasks, print_table, testweb

COMMAND = " ".join([THRESHER, "crawl {dir} --topic {topic} --seeds {seeds} --max-pages {budget} --delay 0", *LOOPBACK])


def replays(task):
    def harvest(budget, **options):
        with replayed(task, budget, stop_after=task["size"], **options) as (_, log):
            return testweb.grade(log, testweb.wanted_pages(task), task["size"])["harvest"]

    own = 3 * task["size"]
    return harvest(own), harvest(own, delay=1, latency=real_latency(0)), harvest(25_000)


def main(name="standard"):
    tasks = load_tasks(name)
    real = [testweb.run_task(task, COMMAND) for task in tasks]
    with Pool(2) as pool:
        others = pool.map(replays, tasks, chunksize=1)
    rows = [[one["recall"], one["harvest"], *other] for one, other in zip(real, others, strict=True)]
    print_table(
        ["Task", "Recall", "Harvest", "Replayed", "With the default delay", "With a budget of 25,000"],
        [
            *([task["name"], *row] for task, row in zip(tasks, rows, strict=True)),
            ["Mean", *(f"{statistics.mean(column):.3f}" for column in zip(*rows, strict=True))],
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
