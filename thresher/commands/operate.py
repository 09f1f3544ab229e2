"""`thresher nightly`, `reread`, `archive`, `rerun` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

import thresher
from thresher.commands.arguments import Folder, ScorerOption
from thresher.terminal import say


def nightly(folder: Folder) -> None:
    """Read outdated pages again, promote and clean phrases, retrain the topic vectors, and archive."""
    say(thresher.nightly(folder, show_progress=True))


def reread(folder: Folder, scorer: ScorerOption = None) -> None:
    """Read the pages that an earlier Thresher stored again, from their WARC files. Nothing is fetched.

    It can run beside a crawl, and continues where it was stopped.
    """
    say(str(thresher.reread(folder, scorer=scorer, show_progress=True)))


def archive(
    folder: Folder,
    to: Annotated[
        str | None, typer.Option(metavar="s3://BUCKET/PREFIX", help="Where to. It is saved for later runs.")
    ] = None,
) -> None:
    """Move the finished WARC files to S3, each with a CDXJ index. Endpoint and keys are as boto3 finds them."""
    from thresher.running import flows_ready
    from thresher.storage.crawl import open_crawl
    from thresher.storage.folder import remember

    with open_crawl(folder, {"archive_to": to} if to else {}) as crawl, flows_ready():
        from thresher.flows.nightly import archive_flow

        say(archive_flow(str(crawl.folder), to))
        if to:
            remember(folder, archive_to=crawl.settings.archive_to)


def rerun(
    folder: Folder,
    number: Annotated[int | None, typer.Argument(metavar="[ROUND]", help="By default, all failed rounds.")] = None,
    scorer: ScorerOption = None,
) -> None:
    """Redo failed rounds. Nothing that they had stored is fetched again."""
    from thresher.storage.crawl import CRAWL_LOCK, open_crawl

    with open_crawl(folder) as crawl:
        if crawl.database.is_locked(CRAWL_LOCK) and thresher.status(folder).failed_rounds:
            say("Waiting for the running crawl to end.")
    done = thresher.rerun(folder, number, scorer=scorer)
    nothing = (
        "No round has failed." if number is None else f"Round {number} has not failed, so there is nothing to redo."
    )
    say("\n".join(f"Round {one} is done." for one in done) or nothing)


def serve(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The crawls' folders.", show_default=False)],
    port: Annotated[int, typer.Option(min=1, max=65_535, help="The port of the UI, on loopback.")] = 4200,
) -> None:
    """Start the Prefect server and UI, or use PREFECT_API_URL, and run each crawl's schedules from its crawl.toml."""
    from thresher.serving import serve_crawls

    serve_crawls(folders, port)
