"""Parse a round's stored responses, on every core."""

from dataclasses import dataclass, replace

from thresher.models.outcomes import Outcome
from thresher.models.reading import Reading
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import imports
from thresher.storage.crawling.journal import Fetched
from thresher.tasks.rules import reading_rules
from thresher.tasks.step import step
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.local import Workers


@dataclass(frozen=True, slots=True)
class Parsed:
    """A fetch, and what it turned out to be."""

    fetched: Fetched
    reading: Reading


@step("parse")
def parse(crawl: Crawl, workers: Workers, fetched: list[Fetched]) -> list[Parsed]:
    """Read each response from its WARC file: text, keywords, candidate phrases and links."""
    imported = {one.fetch.url_id: one.fetch.fetched_at for one in fetched if one.is_imported}
    # An archive may hold a million sites, and the rules go to a worker with every few pages. The links between
    # those sites are let in when the next run applies the scope.
    own_sites = {site_of_host(host_of(one.fetch.url)) for one in fetched} if len(imported) == len(fetched) else None
    with crawl.database.reading() as connection:
        rules = reading_rules(crawl, connection, imported_among=own_sites)
        absences = imports.later_absences(connection, imported) if imported else {}
    responses = [
        StoredResponse(one.fetch.url_id, one.fetch.place, one.archived_to, one.kind, one.is_seed, one.is_reread)
        for one in fetched
        if one.fetch.place
    ]
    responses.sort(key=lambda response: (response.place.file, response.place.offset))  # So that reads are few.
    readings = {reading.url_id: reading for reading in workers.parse(responses, rules)}
    for identity, absence in absences.items():
        readings[identity] = replace(readings[identity], later_absence=absence)
    return [Parsed(one, readings.get(one.fetch.url_id) or _failure(one)) for one in fetched]


def _failure(fetched: Fetched) -> Reading:
    fetch = fetched.fetch
    return Reading(
        url_id=fetch.url_id, outcome=fetch.failure or Outcome.NETWORK_ERROR, detail=fetch.detail, kind=fetched.kind
    )
