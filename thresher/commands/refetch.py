"""`thresher refetch`."""

import shlex
from typing import Annotated

import typer

from thresher.commands.arguments import Folder
from thresher.models.errors import ThresherError
from thresher.models.outcomes import Outcome
from thresher.models.setting_values import url_pattern
from thresher.models.text.counting import counted
from thresher.terminal import say


def refetch(
    folder: Folder,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL|PATTERN]...",
            help="A whole URL, or text that URLs contain, in which * stands for anything. All, unless given.",
            show_default=False,
        ),
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        typer.Option("--outcome", metavar="NAME", help="Only URLs whose last try ended so. May be repeated."),
    ] = None,
) -> None:
    """Make URLs due, so that the next crawl requests them first, whatever the share for revisits."""
    from thresher.actions import address
    from thresher.storage.crawl import open_crawl
    from thresher.tasks import retrying

    if unknown := set(outcomes or ()) - set(Outcome):
        raise ThresherError(f"There is no outcome {unknown.pop()!r}. These are the outcomes: {', '.join(Outcome)}.")
    urls = [target for target in targets or () if "://" in target and "*" not in target]
    try:
        patterns = [url_pattern(target) for target in set(targets or ()) - set(urls)]
    except ValueError as error:
        raise ThresherError(f"{error}.") from None
    with open_crawl(folder) as crawl:
        count = retrying.refetch(crawl, list(map(address, urls)), patterns, list(map(Outcome, outcomes or ())))
    if not count:
        say("No URL that may be fetched matches, so nothing was made due.")
        return
    say(f"Made {counted(count, 'URL')} due. `thresher crawl {shlex.quote(str(folder))}` starts there.")
