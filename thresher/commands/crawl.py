"""`thresher crawl`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import thresher
from thresher.commands.arguments import EXIT_INTERRUPTED, Folder, ScorerOption, with_flags
from thresher.models.settings import Definition, Limits
from thresher.models.text.counting import counted
from thresher.terminal import say

_FAILURES_SHOWN = 3


@with_flags(Definition, Limits)
def crawl(
    folder: Folder,
    scorer: ScorerOption = None,
    rescore: Annotated[bool, typer.Option("--rescore", help="Have --scorer score the stored pages again.")] = False,
    **flags: Any,
) -> None:
    """Create or continue a crawl. Later runs need only DIR.

    Seeds and examples add to those that the crawl has. Other options replace their saved values.
    """
    summary = thresher.crawl(folder, scorer=scorer, rescore=rescore, show_progress=True, **flags)
    summarise(folder, summary)
    if summary.was_interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)


def summarise(folder: Path, status: "thresher.Summary") -> None:
    """Say how the crawl stands, why it stopped and what to run next."""
    name = shlex.quote(str(folder))
    say(f"The crawl stopped because {status.stop_reason or 'it was interrupted'}.")
    found = (
        "" if status.watches_sites else f", of which {status.relevant:,} are relevant (harvest {status.harvest:.0%})"
    )
    say(
        f"Over all runs it has {counted(status.pages, 'page')} from {counted(status.sites, 'site')} "
        f"and {counted(status.requests, 'request')}{found}."
    )
    for number, cause in status.failed_rounds[-_FAILURES_SHOWN:]:
        say(f"Round {number} failed: {cause}")
    for line in status.advice:
        say(line)
    steps = {
        f"export {name}": "the relevant pages, best first",
        f"report {name}": "an HTML report",
        f"nightly {name}": "find phrases, and retrain",
    }
    if status.has_run_dry:
        steps[f"crawl {name}"] = "revisit, and follow what is new"
    elif status.waiting:
        steps[f"crawl {name}"] = f"continue; {counted(status.waiting, 'link')} waiting"
    say("\n".join(["Next:", *(f"  thresher {command:{len(name) + 11}}{why}" for command, why in steps.items())]))
