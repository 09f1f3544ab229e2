"""Harvest and export, from link models and a calibration that were fitted without each task's sites.

python -m fitting.ranking --folds FOLDER
python -m benchmarks.held_out command FOLDER      the real command, with default settings
python -m benchmarks.held_out wordings FOLDER     replays of each topic in two other wordings
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path

import thresher
from benchmarks.measure import LOOPBACK, THRESHER
from benchmarks.webs import address_of, load_tasks, print_table, testweb
from fitting.crawls import crawled
from thresher.models.arrays import unpack_arrays
from thresher.models.ranking import link_model
from thresher.models.relevance import calibration

CRAWL = "crawl {dir} --topic {topic} --seeds {seeds} --max-pages {budget} --delay 0"


def fold_of(task):
    """The name of the arrays for a task. Only the blogs are left out site by site."""
    return task.get("of", task["name"]).replace("/", "-") if task["web"] == "sites" else task["web"]


def arrays_for(folds, task):
    """The link model and the calibration that never saw a task's sites, as `crawled` takes them."""
    fold = Path(folds, fold_of(task))
    return {
        "model": link_model.LinkModel.unpack((fold / link_model.FILE).read_bytes()),
        "calibration": unpack_arrays((fold / calibration.FILE).read_bytes()),
    }


def through_command(folds, task):
    """Harvest, recall, the wanted share of the export, and the share of the fetched wanted pages that it has."""
    with tempfile.TemporaryDirectory() as name:
        scratch, fold = Path(name), Path(folds, fold_of(task))
        shutil.copytree(Path(thresher.__file__).parent, scratch / "thresher")
        shutil.copy(fold / link_model.FILE, scratch / "thresher/models/ranking")
        shutil.copy(fold / calibration.FILE, scratch / "thresher/models/relevance")
        graded = testweb.run_task(task, " ".join([f"PYTHONPATH={name}", THRESHER, CRAWL, *LOOPBACK]), keep=scratch)
        export = [THRESHER, "export", scratch / task["name"].replace("/", "-")]
        lines = subprocess.check_output(export, env=os.environ | {"PYTHONPATH": name}).splitlines()
    exported = {address_of(json.loads(line)["url"]) for line in lines}
    right = len(exported & testweb.labelled(task["web"], task["label"]))
    fetched = round(graded["recall"] * task["size"])
    return graded["harvest"], graded["recall"], right / max(len(exported), 1), min(right / max(fetched, 1), 1.0)


def command(folds):
    for name in "sites", "standard":
        tasks = load_tasks(name)
        rows = [through_command(folds, task) for task in tasks]
        print_table(
            ["Task", "Harvest", "Recall", "Export: wanted", "Export: of those fetched"],
            [
                *([task["name"], *row] for task, row in zip(tasks, rows, strict=True)),
                ["Mean", *(f"{statistics.mean(column):.3f}" for column in zip(*rows, strict=True))],
            ],
        )


def harvest(task, arrays):
    with crawled(task, task["size"], **arrays) as (_, log):
        return testweb.grade(log, testweb.wanted_pages(task), task["size"])["harvest"]


def wordings(folds):
    rows = []
    for name in "sites", "standard":
        originals = load_tasks(name)
        others = [task for task in load_tasks("reworded") if task["of"] in {one["name"] for one in originals}]
        with Pool(2) as pool:
            means = [
                statistics.mean(pool.starmap(harvest, [(task, arrays_for(folds, task)) for task in tasks], chunksize=1))
                for tasks in (originals, others[::2], others[1::2])
            ]
        rows.append([name, *(f"{mean:.3f}" for mean in means)])
    print_table(["Tasks", "As listed", "In a word or two", "In a sentence"], rows)


if __name__ == "__main__":
    {"command": command, "wordings": wordings}[sys.argv[1]](sys.argv[2])
