"""Fetch a round's URLs, and record each response as soon as it is durable."""

import time

from thresher.models.fetching import FetchOrder, FetchReport, Lane
from thresher.models.links.evidence import seed_evidence
from thresher.models.links.frontier import KnownUrl
from thresher.models.links.selection import round_seconds
from thresher.models.parsing.document import Kind
from thresher.models.web.urls import origin_of, url_id
from thresher.storage import Connection
from thresher.storage.archive import warc_files
from thresher.storage.crawling import fetches, frontier, hosts, outages, revisits
from thresher.tasks.recovery import free_stranded, seal
from thresher.tasks.rules import scope_of
from thresher.tasks.session import Session
from thresher.tasks.step import step

# Until a round has ranked it.
_SITEMAP_PRIORITY = 0.01
# Time enough for all that a round selected. What is left after it goes back to the frontier.
_RERUN_SECONDS = 120


@step("fetch", retry=False)  # A second try could ask for the same pages again, past the budget.
def fetch(session: Session, number: int, lanes: list[Lane]) -> None:
    """Fetch within the round's box of time. Slow requests carry over into a later round."""
    settings = session.crawl.settings
    if not lanes and not session.busy_hosts:
        return
    # Neither a rerun nor a run's last round has a later round to leave anything to.
    is_rerun, left = session.is_rerun(number), session.ends_at - time.time()
    seconds = _RERUN_SECONDS if is_rerun else min(round_seconds(settings.delay), left)
    patience = left if is_rerun or session.is_draining else 0
    report = session.fetch(FetchOrder(settings=settings, lanes=lanes, seconds=seconds, patience=patience))
    made = sum(fetch.was_requested for fetch in report.fetches)
    session.busy_hosts = report.busy_hosts
    session.hosts_seen |= set(report.hosts)
    session.progress.requests -= len(report.returned) + len(report.postponed) + len(report.fetches) - made
    session.progress.finished += made
    session.progress.hosts = len(session.hosts_seen)
    with session.crawl.database.writing() as connection:
        _record(session, connection, number, report)
    for file in report.closed_files:
        if not file.archived_to:
            seal(session.crawl, file.name)
    if report.faults:
        raise report.faults[0]


def _record(session: Session, connection: Connection, number: int, report: FetchReport) -> None:
    crawl = session.crawl
    session.progress.urls += fetches.record(connection, number, report.fetches)
    session.progress.revisits -= frontier.give_back(connection, report.returned + report.postponed)
    revisits.put_last(connection, report.postponed)
    outages.record(
        connection,
        down={origin_of(row.url) for row in frontier.known(connection, report.postponed)},
        up={origin_of(fetch.url) for fetch in report.fetches if fetch.place},
    )
    hosts.save(connection, report.hosts.values())
    free_stranded(crawl, connection, report.lost)
    hosts.save_robots(connection, list({file.origin: file for file in report.robots}.values()))
    warc_files.record(connection, [file for file in report.closed_files if file.archived_to])
    if report.sitemaps:
        scope, evidence = scope_of(crawl, connection), seed_evidence(depth=1)
        sitemaps = [url for url in report.sitemaps if not scope.refusal(url)]
        frontier.add(
            connection,
            [KnownUrl(url_id(url), url, "", evidence, Kind.SITEMAP, priority=_SITEMAP_PRIORITY) for url in sitemaps],
        )
