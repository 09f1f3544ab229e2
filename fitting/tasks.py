"""Crawl tasks on the test webs, to fit link ranking and the calibration of scores on.

The topics in `topics.tsv` are model-written, each in three wordings. `python -m fitting.tasks` prints the tasks as JSON
for `testweb.py grade --tasks`.
"""

import csv
import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.webs import SHARED, load_tasks, testweb

Address = tuple[str, str]

WORDINGS = ("word", "list", "sentence")
MIN_SIZE = 10  # With fewer wanted pages, a task's figures are mostly chance.
_DRAWS = 30  # Sets of seeds to try before a wording is left out.
_MIN_POSTS = 3  # A site with fewer posts on a topic is not one that a user would name for it.
_MIN_LINKS = 30  # Three articles in ten have this many.


@dataclass(frozen=True, kw_only=True)
class Topic:
    """A row of `topics.tsv`."""

    web: str
    subject: str
    language: str
    label: str  # A pattern for a page's labels; on `sites`, for a whole tag.
    overview: str  # On `encyclopedia`, the article that a user would start from.
    word: str
    list: str
    sentence: str


def read_topics() -> list[Topic]:
    """Every topic, including those too close to a benchmark's to be used."""
    with Path(__file__).with_name("topics.tsv").open(encoding="utf-8", newline="") as file:
        return [Topic(**row) for row in csv.DictReader(file, delimiter="\t")]


@cache
def _labels(web: str) -> dict[Address, str]:
    """The labels of the pages that links lead to, one a line."""
    reachable = testweb.wanted_pages({"web": web, "label": ""})
    with closing(testweb.open_web(web)) as db:
        rows = db.execute("select host, path, labels from page where labels != ''")
        return {(host, path): labels for host, path, labels in rows if (host, path) in reachable}


@cache
def wanted(web: str, label: str) -> frozenset[Address]:
    """The pages of `testweb.wanted_pages`, without reading the web again for each task."""
    search = re.compile(label, re.MULTILINE).search
    return frozenset(address for address, labels in _labels(web).items() if search(labels))


@cache
def _benchmark_pages() -> frozenset[Address]:
    tasks = load_tasks("standard") + load_tasks("sites")
    return frozenset().union(*(wanted(task["web"], task["label"]) for task in tasks))


def _is_usable(pages: frozenset[Address]) -> bool:
    """Whether there are enough pages, and the benchmarks want under half of them."""
    return len(pages) >= MIN_SIZE and 2 * len(pages & _benchmark_pages()) < len(pages)


@cache
def _site_names(web: str) -> dict[str, str]:
    """By host, the name that begins its labels."""
    return dict(sorted({(host, labels.split("/")[0]) for (host, _), labels in _labels(web).items()}))


@cache
def _hosts_in(language: str) -> frozenset[str]:
    with (SHARED / "testweb" / "sites-credits.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return frozenset(row["address"] for row in rows if language in row["language"].split(","))


@cache
def _well_linked_articles() -> list[Address]:
    with closing(testweb.open_web("encyclopedia")) as db:
        rows = db.execute("select host, path, body from page")
        return sorted((host, path) for host, path, body in rows if body.count(b"<a href") >= _MIN_LINKS)


def _label_of(topic: Topic) -> str:
    return f"^[^/\\n]+/({topic.label})$" if topic.web == "sites" else topic.label


def _draw_sites(topic: Topic, random: Random) -> tuple[str, list[Address]]:
    """Home pages of one to three sites that have the topic, mostly among several that have none of it."""
    names, native = _site_names(topic.web), _hosts_in(topic.language)
    posts = Counter(host for host, _ in wanted(topic.web, _label_of(topic)))
    having = sorted(host for host, count in posts.items() if count >= _MIN_POSTS)
    hosts = [random.choice([host for host in having if host in native])]
    if random.random() > 0.12:
        any_language = random.random() < 0.2
        more = [host for host in having if host not in hosts and (any_language or host in native)]
        hosts += random.sample(more, min(len(more), random.randint(0, 2)))
        lacking = [host for host in names if host not in posts]
        count = random.randint(2, 7)
        alike = [host for host in lacking if host in native]
        alike = random.sample(alike, min(len(alike), (count + 1) // 2))
        hosts += alike + random.sample([host for host in lacking if host not in alike], count - len(alike))
    label = f"^({'|'.join(sorted(names[host] for host in hosts))})/({topic.label})$"
    return label, [(host, "/") for host in sorted(hosts)]


def _draw_encyclopedia(topic: Topic, random: Random) -> tuple[str, list[Address]]:
    """One article: as often on the topic as off it."""
    pages, articles = wanted(topic.web, topic.label), _well_linked_articles()
    overviews = [address for address in _labels(topic.web) if address[1] == f"/wiki/{topic.overview}"]
    if random.random() < 0.5:
        choices = [address for address in articles if address not in pages and address not in overviews]
    elif overviews and random.random() < 0.6:
        choices = overviews
    else:
        choices = [address for address in articles if address in pages] or sorted(pages)
    return topic.label, [random.choice(choices)]


def _draw_manuals(topic: Topic, random: Random) -> tuple[str, list[Address]]:
    """Every manual's index, or now and then those that have the topic and up to three more."""
    hosts = list(_site_names(topic.web))
    if random.random() < 0.3:
        having = {host for host, _ in wanted(topic.web, topic.label)}
        hosts = sorted(having.union(random.sample(hosts, random.randint(0, 3))))
    return topic.label, [(host, "/index.html") for host in hosts]


def _draw_universities(topic: Topic, random: Random) -> tuple[str, list[Address]]:
    """The four departments' home pages, from which the web's reachable pages were counted."""
    seeds = next(task["seeds"] for task in load_tasks("standard") if task["web"] == topic.web)
    return topic.label, [(seed.removesuffix("/"), "/") for seed in random.sample(seeds, len(seeds))]


def _draw_news(topic: Topic, _: Random) -> tuple[str, list[Address]]:
    return topic.label, [(host, "/") for host in _site_names(topic.web)]


_DRAW = {
    "sites": _draw_sites,
    "encyclopedia": _draw_encyclopedia,
    "manuals": _draw_manuals,
    "universities": _draw_universities,
    "chinese-news": _draw_news,
}


def _tasks_of(topic: Topic, seed: int) -> list[dict[str, Any]]:
    """A task for each wording, with seeds drawn anew for each."""
    subject = f"{topic.web}/{topic.subject}"
    random = Random(f"{seed}/{subject}")  # Editing one topic leaves the others' tasks as they were.
    tasks: list[dict[str, Any]] = []
    for wording in WORDINGS:
        for _ in range(_DRAWS):
            label, seeds = _DRAW[topic.web](topic, random)
            if _is_usable(pages := wanted(topic.web, label)):
                tasks.append(
                    {
                        "name": f"{subject}-{wording}",
                        "web": topic.web,
                        "topic": getattr(topic, wording),
                        "label": label,
                        "seeds": [host + path for host, path in seeds],
                        "size": len(pages),
                        "subject": subject,
                        "wording": wording,
                    }
                )
                break
    return tasks


def generate(seed: int = 0) -> list[dict[str, Any]]:
    """Tasks in the format of testweb's `tasks.json`, with `subject` and `wording`; none on a benchmark's subject."""
    topics = [topic for topic in read_topics() if _is_usable(wanted(topic.web, _label_of(topic)))]
    return [task for topic in topics for task in _tasks_of(topic, seed)]


if __name__ == "__main__":
    print(json.dumps(generate(), ensure_ascii=False, indent=1))
