"""`thresher status`."""

import shlex
from dataclasses import asdict

from thresher.commands.arguments import Folder, FormatOption
from thresher.models.text.counting import counted
from thresher.records import write_records
from thresher.terminal import local_time, show

_SUGGESTIONS = 3


def status(folder: Folder, form: FormatOption = "table") -> None:
    """Show progress, harvest, failed rounds, why the last run stopped, and what to try next."""
    from thresher.advice import advice
    from thresher.storage.crawl import CRAWL_LOCK, open_snapshot
    from thresher.storage.views import overview

    with open_snapshot(folder) as (crawl, connection):
        now, settings = overview.status(connection), crawl.settings
        hubs = [] if settings.watches_sites else overview.seed_suggestions(connection, _SUGGESTIONS)
        languages = overview.languages(connection)
        is_running = now.stop_reason is None and crawl.database.is_locked(CRAWL_LOCK)
    reason = now.stop_reason or (
        None if is_running or not now.last_started else "it was killed or lost its storage; the next run continues it"
    )
    if form != "table":
        record = asdict(now) | {"harvest": now.harvest, "running": is_running, "stop_reason": reason}
        record |= {
            "failed_rounds": [number for number, _ in now.failed_rounds],
            "suggested_seeds": [hub.url for hub in hubs],
        }
        write_records([record], list(record), form)
        return
    last_run = (
        f"started {local_time(now.last_started)}, " + (f"and stopped because {reason}" if reason else "and is running")
        if now.last_started
        else "none yet"
    )
    no_topic = "none; it watches sites" if settings.watches_sites else "none"
    lines = {
        "Topic": settings.topic or ("that of its examples" if settings.examples else no_topic),
        **({"Scorer": crawl.scorer_name} if crawl.scorer else {}),
        "Requests": f"{now.requests:,} in {counted(now.rounds, 'round')}",
        "Pages": f"{now.pages:,} from {counted(now.sites, 'site')}",
        "Relevant": f"{now.relevant:,}, with a mean relevance of {now.information:.2f}",
        "Harvest": f"{now.harvest:.0%} of the {counted(now.urls, 'URL')} requested gave a relevant page",
        "Frontier": f"{counted(now.waiting, 'link')} waiting",
        "Last run": last_run,
    }
    if settings.watches_sites:
        del lines["Relevant"], lines["Harvest"]
    show(*(f"{name:10}{value}" for name, value in lines.items()))
    for number, cause in now.failed_rounds:
        show(f"Round {number} failed: {cause}")
    if hubs:
        show(
            "", "These hubs lead to many relevant pages, and would make good seeds:", *(f"  {hub.url}" for hub in hubs)
        )
    if tips := advice(settings, now, languages, shlex.quote(str(folder))):
        show("", *tips)
