"""`thresher nightly`, `archive`, `rerun` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

from thresher.commands.arguments import Folder, reading
from thresher.models.errors import ThresherError
from thresher.terminal import say


def nightly(folder: Folder) -> None:
    """Promote and clean phrases, retrain the topic vectors, and archive."""
    from thresher.running import flows_ready

    with reading(folder) as (crawl, _):
        path = str(crawl.folder)
    with flows_ready():
        from thresher.flows.nightly import nightly_flow

        say(nightly_flow(path))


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
) -> None:
    """Redo failed rounds. Nothing that they had stored is fetched again."""
    from thresher.running import flows_ready
    from thresher.storage.crawl import CRAWL_LOCK
    from thresher.storage.crawling import rounds, runs

    with reading(folder) as (crawl, connection):
        failed = [
            stored
            for stored in rounds.rounds_in(connection, rounds.RoundState.FAILED)
            if number in {None, stored.number}
        ]
        limits = {stored.number: runs.limits_of(connection, stored.run) for stored in failed}
        if number is not None and not rounds.get_round(connection, number):
            raise ThresherError(f"{folder} has no round {number}.")
        if not failed:
            say(
                "No round has failed."
                if number is None
                else f"Round {number} has not failed, so there is nothing to redo."
            )
            return
        if crawl.database.is_locked(CRAWL_LOCK):
            say("Waiting for the running crawl to end.")
    with flows_ready():
        from thresher.flows.launch import rerun_round

        errors = {stored.number: rerun_round(crawl.folder, stored, limits[stored.number]) for stored in failed}
    for done in (done for done, error in errors.items() if not error):
        say(f"Round {done} is done.")
    if any(errors.values()):
        raise ThresherError(
            "\n".join(f"Round {again} failed again: {error}" for again, error in errors.items() if error)
        )


def serve(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The crawls' folders.", show_default=False)],
    port: Annotated[int, typer.Option(min=1, max=65_535, help="The port of the UI, on loopback.")] = 4200,
) -> None:
    """Start the Prefect server and UI, or use PREFECT_API_URL, and run each crawl's schedules from its crawl.toml."""
    from thresher.serving import serve_crawls

    serve_crawls(folders, port)
