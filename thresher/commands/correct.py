"""`thresher mark` and `thresher forget`."""

from typing import Annotated

import typer

from models.errors import ThresherError
from models.text.counting import counted
from models.web.urls import host_of, path_of
from thresher.commands.arguments import Folder, address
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
    from storage.crawl import open_crawl
    from storage.views import overview
    from tasks import marking

    with open_crawl(folder) as crawl:
        with crawl.database.reading() as connection:
            before = overview.status(connection).relevant
        if not marking.mark(crawl, address(url), is_relevant=is_relevant):
            say("Marked. The next run fetches it first." if is_relevant else "Marked. It will not be fetched.")
            return
        with crawl.database.reading() as connection:
            say(
                f"Marked. The crawl now has {counted(overview.status(connection).relevant, 'relevant page')}; "
                f"it had {before:,}."
            )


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
    from models.web.sites import site_of_host
    from storage.crawl import open_crawl
    from tasks import forgetting

    url = address(site)
    host, path = host_of(url), path_of(url).rstrip("/")
    if host.removeprefix("www.") == site_of_host(host):
        host = site_of_host(host)
    with open_crawl(folder) as crawl:
        dropped, archived = forgetting.forget(crawl, host + path)
    say(f"Dropped {counted(dropped, 'page')} of {host}{path}, which will not be fetched again.")
    if archived:
        say("\n  ".join(["These archived files still hold its responses:", *archived]))
