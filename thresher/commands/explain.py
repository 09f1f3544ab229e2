"""`thresher explain`."""

from typing import TYPE_CHECKING, Annotated

import typer

from thresher.commands.arguments import Folder
from thresher.models.errors import ThresherError
from thresher.models.outcomes import Outcome, State
from thresher.models.ranking.parts import PARTS
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.web.revisits import AT_ONCE
from thresher.models.web.urls import url_id
from thresher.terminal import local_time, show

if TYPE_CHECKING:
    from thresher.storage.views.paths import UrlStory

_BAR_WIDTH = 24


def explain(folder: Folder, url: Annotated[str, typer.Argument(metavar="URL", show_default=False)]) -> None:
    """Say why a page was fetched, skipped or scored as it was."""
    from thresher.actions import known_address
    from thresher.models.web.sites import belongs_to
    from thresher.storage.crawl import open_snapshot
    from thresher.storage.crawling import hosts
    from thresher.storage.views.paths import story_of

    url = known_address(url)
    with open_snapshot(folder) as (crawl, connection):
        story = story_of(connection, url_id(url)) or story_of(connection, url_id(url.replace("https://", "http://", 1)))
        forgotten = hosts.sites_with(connection, hosts.Standing.FORGOTTEN)
    if not story and any(belongs_to(url, site) for site in forgotten):
        raise ThresherError(f"Nothing is known of {url}. {Outcome.FORGOTTEN.advice}")
    if not story:
        raise ThresherError(f"The crawl has not met {url}: no page that it fetched links there, except with nofollow.")
    show(story.path[-1].url, *_fate(story), *_verdict(story, crawl.scorer_name), "", "Path from a seed:")
    for step in story.path:
        relevance = "    " if step.relevance is None else f"{step.relevance:.2f}"
        show(
            f"  {relevance}  {step.url}"
            + ("  (seed)" if step.is_seed else f'  via "{step.anchor}"' if step.anchor else "")
        )
    parts = PARTS[crawl.settings.ranking]
    if len(story.shares) == len(parts) and not story.path[-1].is_seed:
        largest, total = max(map(abs, story.shares)) or 1, sum(map(abs, story.shares)) or 1
        show("", f"Link score: priority {story.priority:.2f}, from")
        for name, share in sorted(zip(parts, story.shares, strict=True), key=lambda pair: -pair[1]):
            show(
                (
                    f"  {name:18}{share:+6.2f} {abs(share) / total:4.0%}  "
                    f"{('+' if share > 0 else '-') * round(abs(share) / largest * _BAR_WIDTH)}"
                ).rstrip()
            )


def _fate(story: "UrlStory") -> list[str]:
    cause = (
        f"{story.outcome}{f' ({story.detail})' if story.detail else ''}. {Outcome(story.outcome).advice}"
        if story.outcome
        else ""
    )
    lines = {
        State.WAITING: [f"Waiting in the frontier.{f' The last try: {cause}' if cause else ''}"],
        State.QUEUED: ["In the fetch queue."],
        State.SELECTED: [
            f"Fetched, and claimed by round {story.round}, which has not committed."
            if story.round
            else "Fetched, and waiting for a round."
        ],
        State.PRUNED: [
            "Pruned: it lies too deep in a tunnel of irrelevant pages. It returns if a better path reaches it."
        ],
        State.SKIPPED: [f"Skipped: {cause}"],
        State.DONE: [f"Round {story.round}: {cause}" if cause else "It has not been requested yet."],
    }[State(story.state)]
    lines += [f"Its host is backed off: {story.host_trouble}."] * bool(
        story.host_trouble and story.state == State.WAITING
    )
    lines += [f"It is a copy of {story.duplicate_of}."] * bool(story.duplicate_of)
    lines += [f"It is kept out of exports: {story.hidden}."] * bool(story.hidden and story.hidden != story.outcome)
    lines += [f"It has been gone from this URL since {local_time(story.gone_at)}."] if story.gone_at else []
    if story.due_at is not None:
        lines.append(f"Next visit: {'first in the next run' if story.due_at == AT_ONCE else local_time(story.due_at)}.")
    return lines


def _verdict(story: "UrlStory", own_scorer: str) -> list[str]:
    page = story.path[-1]
    if page.relevance is None:
        return []
    source = (
        "you said so"
        if story.mark is not None
        else f"by {own_scorer}"
        if own_scorer
        else f"topic model {story.model}"
        if story.model
        else "before the first training"
    )
    return [
        "",
        f"Title:      {page.title}",
        *[f"Author:     {story.author}"] * bool(story.author),
        f"Kind:       {story.kind}",
        f"Relevance:  {page.relevance:.2f}, "
        f"so {'relevant' if page.relevance >= RELEVANT else 'not relevant'} ({source})",
        f"Keywords:   {', '.join(story.keywords)}",
        f"Hub score:  {story.hub:.2f}",
    ]
