"""The demo: the same commands that a user would run, one after another."""

import shlex
import tempfile
from pathlib import Path

from thresher.commands import operate, phrases, show
from thresher.creation import prepare_crawl
from thresher.demo.server import serving
from thresher.demo.web import build_web
from thresher.models.errors import ThresherError
from thresher.queries import status
from thresher.running import run_crawl
from thresher.server import prefect_server
from thresher.storage.crawl import open_snapshot
from thresher.storage.views import documents, overview
from thresher.terminal import say

_TOPIC = "signal processing, digital filter design, frequency response"
# The harvest is judged by which package a page documents, not by the crawler's own scores.
_WANTED = "scipy.signal"
_REQUESTS = 130


def run_demo(folder: Path | None) -> None:
    """Crawl with the default strategy and with breadth-first, then run the nightly flow and write the report."""
    if folder and folder.exists() and any(folder.iterdir()):
        raise ThresherError(f"{folder} is not empty. Give the demo a new folder.")
    folder = folder or Path(tempfile.mkdtemp(prefix="thresher-demo-"))
    with prefect_server() as server:
        pages = build_web()
        server.wait()
        with serving(pages) as origins:
            say(
                f"Serving {len(pages):,} pages on {len(origins)} sites, "
                "made from the docstrings of installed libraries."
            )
            say(f"The topic is {_TOPIC!r}. The only seed is a portal that never mentions it.")
            wanted = {origins[page.site] + page.path for page in pages if page.package == _WANTED}
            found = {
                strategy: _crawl(folder / strategy, strategy, f"{origins[0]}/", wanted)
                for strategy in ("thresher", "breadth-first")
            }
            crawl = folder / "thresher"
            say(f"\nPages of {_WANTED} in {_REQUESTS} requests:")
            for strategy, count in found.items():
                say(
                    f"  {strategy:14}{count:4}  harvest {count / _REQUESTS:4.0%}  {'█' * round(40 * count / _REQUESTS)}"
                )
            say("\nContinuing the first crawl, with no budget:")
            _run(crawl)
            now = status(crawl)
            say(f"It stopped after {now.requests:,} requests in all, because {now.stop_reason}.")
        say("\nThe nightly run:")
        operate.nightly(crawl)
    with open_snapshot(crawl) as (_, connection):
        say(
            "\n  ".join(
                [
                    "\nThe best pages:",
                    *(f"{page.score:.2f}  {page.title}" for page in overview.best_pages(connection, 5)),
                ]
            )
        )
    say("\nThe best phrases:")
    phrases.phrases(crawl, top=8)
    say("")
    show.report(crawl)
    say(f"Try: thresher search {shlex.quote(str(crawl))} 'stopband ripple'")


def _crawl(folder: Path, strategy: str, seed: str, wanted: set[str]) -> int:
    say(f"\nCrawling with the {strategy} strategy:")
    _run(folder, topic=_TOPIC, seeds=[seed], strategy=strategy, max_pages=_REQUESTS)
    with open_snapshot(folder) as (_, connection):
        return sum(page.url in wanted for page in documents.export(connection, everything=True, since=None))


def _run(folder: Path, **flags: object) -> None:
    if run_crawl(folder, prepare_crawl(folder, {"delay": 0, "allow_network": ["127.0.0.0/8"], **flags})):
        raise KeyboardInterrupt
