"""The six strategies and a Scrapy best-first spider on the test webs, with their harvest curves as a picture.

    python -m benchmarks.strategies FOLDER [sites|standard]    with the arrays of `fitting.ranking --folds`

One frozen scorer, which has learned nothing from any crawl, gives every crawl's average of information.
"""

import json
import subprocess
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path
from typing import get_args

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.held_out import arrays_for
from benchmarks.webs import HERE, address_of, load_tasks, print_table, testweb
from fitting.crawls import crawled
from fitting.relevance import pages_of, sample_of
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.topic import Topic
from thresher.models.settings import StrategyName
from thresher.storage.views import documents

SCRAPY = "Scrapy best-first"
POINTS = np.linspace(0.1, 3, 59)  # In multiples of a task's size.


def thresher_crawl(folds, task, strategy):
    """The requests in order, and whether the crawl kept each page as relevant."""
    with (
        crawled(task, 3 * task["size"], strategy=strategy, **arrays_for(folds, task)) as (crawl, log),
        crawl.database.reading() as connection,
    ):
        return log, {
            address_of(page.url): page.relevant for page in documents.export(connection, everything=True, since=None)
        }


def scrapy_crawl(task):
    with testweb.serving(task["web"]) as (port, log), tempfile.TemporaryDirectory() as scratch:
        seeds, output = Path(scratch, "seeds"), Path(scratch, "pages.jsonl")
        seeds.write_text("\n".join(testweb.seed_urls(task["seeds"], port)))
        subprocess.run(
            [
                sys.executable,
                "-m",
                "benchmarks.spiders",
                "focused",
                task["topic"],
                seeds,
                str(3 * task["size"]),
                output,
            ],
            check=True,
            stderr=subprocess.DEVNULL,
        )
        kept = {
            address_of(item["url"]): item["score"] >= 0.5 for item in map(json.loads, output.read_text().splitlines())
        }
    return [(request.host, request.path) for request in log if request.path != "/robots.txt"], kept


def information(task, addresses):
    if not (pages := pages_of(task, addresses)):
        return 0.0
    return Scorer(topic=Topic(task["topic"])).scores(sample_of(task, pages).pages, {}).topicality.mean()


def figures(folds, task, crawler):
    log, verdicts = scrapy_crawl(task) if crawler == SCRAPY else thresher_crawl(folds, task, crawler)
    wanted, labelled = testweb.wanted_pages(task), testweb.labelled(task["web"], task["label"])
    graded, kept = (
        testweb.grade(log, wanted, task["size"]),
        {address for address, is_kept in verdicts.items() if is_kept},
    )
    truth, said = [address in labelled for address in verdicts], list(verdicts.values())
    precision, _, f1, _ = precision_recall_fscore_support(truth, said, average="binary", zero_division=0)
    curve = [len(wanted & set(log[:requests])) / requests for requests in np.ceil(POINTS * task["size"]).astype(int)]
    return [graded["harvest"], graded["recall"], precision, information(task, kept), f1, *curve]


def main(folds, name="sites"):
    tasks, rows, figure = load_tasks(name), [], Figure(figsize=(7, 4), layout="tight")
    axes = figure.add_subplot(
        xlabel="Requests, as a multiple of the pages wanted", ylabel="Harvest so far", ylim=(0, 0.8)
    )
    for crawler in *get_args(StrategyName), SCRAPY:
        with Pool(2) as pool:
            results = np.array(pool.starmap(figures, [(folds, task, crawler) for task in tasks], chunksize=1))
        means = results.mean(axis=0)
        rows.append([crawler, *(f"{value:.3f}" for value in means[:5])])
        axes.plot(POINTS, means[5:], label=crawler, linewidth=3 if crawler == "thresher" else 1.5)
    print_table(["Crawler", "Harvest", "Recall", "Precision", "Average of information", "F1"], rows)
    axes.legend(frameon=False, ncols=2)
    if name == "sites":
        figure.savefig(HERE.parent / "docs/harvest.png", dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
