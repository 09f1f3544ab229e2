"""Fit the link models and the calibration of relevance on replayed crawls of generated tasks.

    python -m fitting.ranking                   writes the arrays that ship
    python -m fitting.ranking --folds FOLDER    also writes, for each benchmark task, arrays fitted without its sites,
                                                and grades the calibration on left-out webs and sites

Each pass crawls every subject in one of its wordings. The first follows `improved-shark`, and each later one follows
the link models that were fitted before it, so that they learn from their own mistakes (DAgger; Ross et al. 2011).
"""

import argparse
import time
from functools import cache as remember
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from benchmarks.held_out import fold_of
from benchmarks.webs import load_tasks
from fitting import cache, links, relevance
from fitting.crawls import recorded
from fitting.graphs import Graph
from fitting.tasks import generate
from thresher.models.arrays import pack_arrays
from thresher.models.ranking import link_model

WORDINGS = ("list", "word", "sentence")
# A crawl makes twice as many requests as it wants pages, within these bounds.
_FEWEST_REQUESTS, _MOST_REQUESTS = 70, 160

_graph = remember(Graph)


def tasks_of_pass(tasks, number):
    """One wording of each subject. Kinds of page are few, so all of theirs are taken."""
    subjects = list(dict.fromkeys((task["web"], task["subject"]) for task in tasks))
    turn = {subject: WORDINGS[(place + number) % len(WORDINGS)] for place, subject in enumerate(subjects)}
    return [
        task for task in tasks if task["wording"] == turn[task["web"], task["subject"]] or task["web"] == "universities"
    ]


def replay(task, model, arrays):
    """One crawl's requests, and its links as examples."""
    requests = int(np.clip(2 * task["size"], _FEWEST_REQUESTS, _MOST_REQUESTS))
    made = recorded(task, requests, model=model, calibration=arrays)
    return (task, made.requests), links.Examples.of(_graph(task["web"]), made)


def write_fold(folder, hosts, examples, rows):
    """Fit both sets of arrays without some hosts."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / link_model.FILE).write_bytes(links.fit(examples[~np.isin(examples.hosts, list(hosts))]).pack())
    (folder / relevance.PATH.name).write_bytes(pack_arrays(relevance.fit(rows, hosts.__contains__)))


def sites_of(task):
    """The hosts that a benchmark task may reach: on the blogs its seeds', and elsewhere its whole web's."""
    if task["web"] == "sites":
        return {seed.partition("/")[0] for seed in task["seeds"]}
    return {host for host, _ in cache.addresses(task["web"])}


def main():
    """Run the passes, and write the arrays."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folds", type=Path)
    folds, started = parser.parse_args().folds, time.monotonic()
    tasks, crawls, passes, model, arrays = generate(), [], [], None, None
    with Pool() as pool:
        cache.fill(pool)
        for number in range(len(WORDINGS)):
            jobs = [(task, model, arrays) for task in tasks_of_pass(tasks, number)]
            made, examples = zip(*pool.starmap(replay, jobs, chunksize=1), strict=True)
            crawls, passes = [*crawls, *made], [*passes, links.Examples.joined(examples)]
            examples = links.Examples.joined(passes[-2:])
            model = links.fit(examples)
            if number == len(WORDINGS) - 2:  # The last pass then meets the scores that will ship.
                arrays = relevance.fit(rows := relevance.collect(crawls))
            print(f"Pass {number + 1}: {len(made)} crawls, after {time.monotonic() - started:.0f} s", flush=True)
        Path(link_model.__file__).with_name(link_model.FILE).write_bytes(model.pack())
        relevance.PATH.write_bytes(pack_arrays(arrays))
        if folds:
            relevance.validate(made, rows)
            left_out = {fold_of(task): sites_of(task) for task in load_tasks("standard") + load_tasks("sites")}
            pool.starmap(write_fold, [(folds / name, hosts, examples, rows) for name, hosts in left_out.items()], 1)


if __name__ == "__main__":
    main()
