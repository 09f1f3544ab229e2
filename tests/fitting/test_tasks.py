from contextlib import closing
from importlib import import_module

import pytest

from tests.support.running import needs_shared

pytestmark = needs_shared


@pytest.fixture(scope="module")
def webs():
    return import_module("benchmarks.webs")  # It exits where the test webs are absent.


@pytest.fixture(scope="module")
def generator():
    return import_module("fitting.tasks")


@pytest.fixture(scope="module")
def tasks(generator):
    return generator.generate()


def test_the_seed_decides_the_tasks(generator, tasks):
    assert generator.generate() == tasks != generator.generate(1)
    assert len({task["name"] for task in tasks}) == len(tasks) > 500


def test_sizes_are_counted_as_the_benchmarks_count_them(generator, webs):
    for task in webs.load_tasks("standard") + webs.load_tasks("sites"):
        assert len(generator.wanted(task["web"], task["label"])) == task["size"], task["name"]


def test_no_task_is_on_a_benchmark_subject(generator, webs, tasks):
    benchmarks = webs.load_tasks("standard") + webs.load_tasks("sites")
    taken = {page for task in benchmarks for page in generator.wanted(task["web"], task["label"])}
    for task in tasks:
        assert len(generator.wanted(task["web"], task["label"]) & taken) < task["size"] / 2, task["name"]


def test_seeds_exist_and_name_every_site_with_wanted_pages(generator, webs, tasks):
    pages = set()
    for web in {task["web"] for task in tasks}:
        with closing(webs.testweb.open_web(web)) as db:
            pages.update(host + path for host, path in db.execute("select host, path from page"))
    for task in tasks:
        assert set(task["seeds"]) <= pages, task["name"]
        if task["web"] != "universities":
            hosts = {host for host, _ in generator.wanted(task["web"], task["label"])}
            assert hosts <= {seed.split("/")[0] for seed in task["seeds"]}, task["name"]


def test_a_reworded_task_differs_from_its_original_only_in_words(webs):
    originals = {task["name"]: task for task in webs.load_tasks("standard") + webs.load_tasks("sites")}
    reworded = webs.load_tasks("reworded")
    assert sorted(task["of"] for task in reworded) == sorted(2 * list(originals))
    for task in reworded:
        assert {key for key, value in originals[task["of"]].items() if task[key] != value} == {"name", "topic"}
