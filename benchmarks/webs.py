"""The labelled test webs, which live beside the checkout, and the tasks on them."""

import json
import sys
from collections import defaultdict
from itertools import chain, pairwise
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

HERE = Path(__file__).parent
SHARED = HERE.parent.parent / "shared"
if not (SHARED / "testweb").is_dir():
    sys.exit(f"The benchmarks need the test webs in {SHARED / 'testweb'}.")
sys.path.append(str(SHARED / "testweb"))

import testweb  # noqa: E402

TASK_FILES = {
    "standard": SHARED / "testweb" / "tasks.json",
    "sites": SHARED / "testweb" / "tasks-sites.json",
    "reworded": HERE / "tasks-reworded.json",  # Model-written.
}
PORT = 8000

__all__ = ["HERE", "PORT", "SHARED", "address_of", "load_tasks", "print_table", "shortest_gap", "testweb"]


def load_tasks(name):
    """A set of tasks. A reworded one takes all but its name and topic from the task that it is `of`."""
    tasks = json.loads(TASK_FILES[name].read_text(encoding="utf-8"))
    if name != "reworded":
        return tasks
    originals = {task["name"]: task for task in load_tasks("standard") + load_tasks("sites")}
    return [originals[task["of"]] | task for task in tasks]


def address_of(url):
    """A URL as the test webs name their pages."""
    parts = urlsplit(url)
    return parts.hostname, unquote(parts.path)


def url_of(address):
    """The reverse of `address_of`."""
    return f"http://{address[0]}:{PORT}{quote(address[1], safe='/~:@!$&()*+,;=')}"


def shortest_gap(log):
    """The fewest seconds between two requests to one host."""
    times = defaultdict(list)
    for request in log:
        times[request.host].append(request.time)
    return min(later - earlier for own in times.values() for earlier, later in pairwise(own))


def print_table(header, rows):
    """Print a Markdown table, ready for the docs."""
    for cells in chain([header, ["---"] * len(header)], rows):
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
            flush=True,
        )
