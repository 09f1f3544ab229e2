"""The harvest of the default strategy with each signal removed in turn.

python -m benchmarks.ablation [standard|tuning|held-out]
"""

import sys
from multiprocessing import Pool
from unittest.mock import patch

import numpy as np

from benchmarks.replay import replayed
from benchmarks.webs import load_tasks, print_table, testweb
from thresher.models.ranking import strategies, weights


def without(removed):
    if removed == "residual learner":
        return patch.object(weights, "LEARNED", 0)
    table = {part: {} if part == removed else signals for part, signals in weights.WEIGHTS.items()}
    return patch.dict(strategies.STRATEGIES, thresher=strategies.weighted(table))


def figures(task, removed):
    with without(removed), replayed(task, 3 * task["size"], stop_after=task["size"]) as (_, log):
        return [testweb.grade(log, testweb.wanted_pages(task), task["size"])["harvest"]]


def main(name="standard"):
    def row(removed):
        results = pool.starmap(figures, [(task, removed) for task in load_tasks(name)], chunksize=1)
        return [removed, *(f"{value:.3f}" for value in np.mean(results, axis=0))]

    with Pool(2) as pool:
        print_table(
            ["Without", "Harvest"],
            map(row, ["nothing", *weights.WEIGHTS, "residual learner"]),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
