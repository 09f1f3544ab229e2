"""What marks do to the default export: its F1 on the unmarked pages, before and after.

    python -m benchmarks.marks

A crawl is replayed, some of its pages are marked by the web's labels, and the scorer is fitted again. The first rows
ask for a kind of page. The others are topics that need no marks, and that a few must not harm.
"""

import numpy as np

from benchmarks.webs import load_tasks, print_table
from fitting.crawls import crawled
from fitting.relevance import figures, pages_of, sample_of, vectors_of
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.threshold import RELEVANT

KINDS = {
    "faculty": "faculty home pages",
    "course": "course home pages",
    "student": "student home pages",
    "project": "research project pages",
}
REQUESTS, DRAWS = 600, 8
# Each way of marking takes so many pages from each of some sets, given which are wanted and which are exported.
MARKING = {
    "10 of each verdict": lambda wanted, _: [(wanted, 10), (~wanted, 10)],
    "10 wanted, 10 wrongly exported": lambda wanted, exported: [(wanted, 10), (~wanted & exported, 10)],
    "20 exported": lambda _, exported: [(exported, 20)],
    "3 wrongly exported": lambda wanted, exported: [(~wanted & exported, 3)],
    "2 mistakes of each kind": lambda wanted, exported: [(wanted & ~exported, 2), (~wanted & exported, 2)],
}


def before_and_after(task, requests):
    """For each way of marking, the mean F1 on the unmarked pages without the marks, and with them."""
    with crawled(task, requests) as (_, log):
        addresses = pages_of(task, log)
    sample = sample_of(task, addresses, vectors=vectors_of(task, addresses))
    scorer, random = Scorer(topic=sample.topic, vectors=sample.vectors), np.random.default_rng(0)

    def exported(marks):
        return scorer.fit(sample.pages, marks).predict(sample.pages, marks) >= RELEVANT

    def draw(pools):
        marked = np.concatenate([random.permutation(np.flatnonzero(pool))[:count] for pool, count in pools])
        after = exported({page: bool(sample.is_wanted[page]) for page in marked.tolist()})
        return [figures(np.delete(one, marked), np.delete(sample.is_wanted, marked))[2] for one in (before, after)]

    before = exported({})
    return [np.mean([draw(way(sample.is_wanted, before)) for _ in range(DRAWS)], axis=0) for way in MARKING.values()]


def main():
    tasks = load_tasks("standard")
    campus = next(task for task in tasks if task["web"] == "universities")
    rows = {
        kind: before_and_after(campus | {"topic": topic, "label": f"^{kind}$"}, REQUESTS)
        for kind, topic in KINDS.items()
    }
    rows["the four kinds"] = np.mean(list(rows.values()), axis=0)
    for web, own in ("encyclopedia", tasks), ("sites", load_tasks("sites")):
        chosen = [task for task in own if task["web"] == web][:4]
        rows[f"topics in {web}"] = np.mean([before_and_after(task, 2 * task["size"]) for task in chosen], axis=0)
    print_table(
        ["Wanted", *MARKING],
        ([name, *(f"{before:.2f} → {after:.2f}" for before, after in row)] for name, row in rows.items()),
    )


if __name__ == "__main__":
    main()
