"""The list of commands."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from thresher.commands import (
    correct,
    crawl,
    explain,
    export,
    importing,
    operate,
    phrases,
    refetch,
    search,
    show,
    status,
)

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"thresher {version('thresher-crawler')}")
        raise typer.Exit


@app.callback()
def _(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Collect the pages on a topic with few wasted requests, and find the phrases that spread across sites."""


# Each command, with the arguments of the example in its help.
COMMANDS: dict[Callable[..., None], str] = {
    show.demo: "",
    crawl.crawl: 'birds --topic "birds, nesting, plumage" --seed https://en.wikipedia.org/wiki/Bird',
    importing.import_: 'birds crawl.warc.gz papers/ --topic "birds, nesting, plumage"',
    operate.nightly: "birds",
    operate.reread: "birds",
    operate.archive: "birds --to s3://my-bucket/crawls",
    operate.rerun: "birds 12",
    operate.serve: "birds blogs",
    status.status: "birds",
    export.export: "birds --output birds.csv",
    phrases.phrases: "blogs --trending --as-of 2026-07-31",
    search.search: """birds 'owl "nest box"'""",
    explain.explain: "birds https://en.wikipedia.org/wiki/Owl",
    correct.mark: "birds https://en.wikipedia.org/wiki/Bat --irrelevant",
    refetch.refetch: "birds '/wiki/*_owl' --outcome timeout",
    show.report: "birds --output birds.html",
    correct.forget: "birds example.org",
    show.settings: "birds",
}
for _command, _arguments in COMMANDS.items():
    _name = _command.__name__ = _command.__name__.removesuffix("_")  # A function cannot be defined as `import`.
    app.command(epilog=f"\b\nExample:\n  thresher {_name} {_arguments}".rstrip())(_command)
