"""`thresher mark` and `thresher forget`."""

from contextlib import ExitStack
from typing import Annotated

import typer

import thresher
from thresher.commands.arguments import Folder
from thresher.models.errors import ThresherError
from thresher.models.text.counting import counted
from thresher.models.web.urls import host_of, path_of
from thresher.terminal import say


def mark(
    folder: Folder,
    url: Annotated[str, typer.Argument(metavar="URL", show_default=False)],
    is_relevant: Annotated[
        bool | None, typer.Option("--relevant/--irrelevant", help="Your verdict.", show_default=False)
    ] = None,
) -> None:
    """Say whether a page is on topic. Similar pages and links move with it."""
    if is_relevant is None:
        raise ThresherError("Say which: --relevant or --irrelevant.")
    before = thresher.status(folder).relevant
    if thresher.mark(folder, url, relevant=is_relevant):
        now = thresher.status(folder).relevant
        say(f"Marked. The crawl now has {counted(now, 'relevant page')}; it had {before:,}.")
    else:
        say("Marked. The next run fetches it first." if is_relevant else "Marked. It will not be fetched.")


def forget(
    folder: Folder,
    site: Annotated[
        str,
        typer.Argument(
            metavar="SITE", help="A domain with its subdomains, or a folder such as host.org/alice.", show_default=False
        ),
    ],
) -> None:
    """Drop a site's pages, phrases and stored responses, and never fetch it again."""
    from thresher.actions import address
    from thresher.models.web.sites import site_of_host
    from thresher.running import flows_ready
    from thresher.storage.crawl import open_crawl

    url = address(site)
    host, path = host_of(url), path_of(url).rstrip("/")
    if host.removeprefix("www.") == site_of_host(host):
        host = site_of_host(host)
    site = host + path
    with open_crawl(folder) as crawl, ExitStack() as server:
        prefect_fault: Exception | None = None
        try:
            server.enter_context(flows_ready())
        except ThresherError as error:  # All else can go without it.
            prefect_fault = error
        from thresher.tasks import artifacts, forgetting  # Prefect takes its server's address as it is imported.

        dropped, left = forgetting.forget(crawl, site)
        say(f"Dropped {counted(dropped, 'page')} of {site}, which will not be fetched again.")
        if (report := crawl.folder / "report.html").exists():
            report.unlink()
            say(f"Removed {report}. `thresher report {folder}` writes it anew.")
        try:
            if not prefect_fault:
                artifacts.erase_site(crawl, site)
        except Exception as error:  # noqa: BLE001 - Whatever Prefect's client raises, the user must hear what is left.
            prefect_fault = error
    if prefect_fault:
        left.append(f"Prefect's artifacts: {prefect_fault}")
    if left:
        advice = f"{site} may still be in these places. Put that right, and run this command again to finish."
        raise ThresherError("\n  ".join([advice, *left]))
