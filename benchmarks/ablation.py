"""The harvest of the default strategy with each part of its score held at its average.

python -m benchmarks.ablation FOLDER    with the arrays of `fitting.ranking --folds`
"""

import statistics
import sys
from dataclasses import replace
from multiprocessing import Pool

import numpy as np

from benchmarks.held_out import arrays_for, harvest
from benchmarks.webs import load_tasks, print_table
from thresher.models.ranking.parts import SIGNALS

OPENS = "pages it opens up"


def without(folds, task, part):
    arrays = arrays_for(folds, task)
    model = arrays["model"]
    scale = np.where(np.isin(model.signals, SIGNALS.get(part, [])), np.inf, model.scale)
    opens = np.append(np.zeros(len(scale)), -20) if part == OPENS else model.opens
    return harvest(task, arrays | {"model": replace(model, scale=scale, opens=opens)})


def main(folds):
    def mean(name, part):
        return statistics.mean(pool.starmap(without, [(folds, task, part) for task in load_tasks(name)], chunksize=1))

    with Pool(2) as pool:
        print_table(
            ["Without", "Blogs", "Standard"],
            (
                [part, *(f"{mean(name, part):.3f}" for name in ("sites", "standard"))]
                for part in ["nothing", *SIGNALS, OPENS]
            ),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
