"""Pick up after a run that was killed or failed. The WARC files are the journal of what was fetched."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from thresher.models.fetching import Fetch, Request, WarcFile, WarcPlace
from thresher.models.web.urls import host_of, url_id
from thresher.storage import Connection
from thresher.storage.archive import warc, warc_files
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import hosts, journal, queue
from thresher.storage.folder import WARC_FOLDER


def recover(crawl: Crawl) -> None:
    """Record every stored response, and free the URLs that were in flight. The caller holds the crawl's lock."""
    with crawl.database.reading() as connection:
        sealed = {file.name for file in warc_files.finished(connection)}
    for path in sorted((crawl.folder / WARC_FOLDER).glob(f"*{warc.SUFFIX}")):
        if path.name not in sealed:
            seal(crawl, path.name)
    with crawl.database.writing() as connection:
        free_stranded(crawl, connection, [request for own in queue.leased(connection) for request in own.requests])


def free_stranded(crawl: Crawl, connection: Connection, stranded: Sequence[Request]) -> None:
    """Return to the frontier the URLs whose fetcher has gone, perhaps just after asking for them."""
    rest_hosts(crawl, connection, (request.url for request in stranded))
    queue.give_back(connection, [request.url_id for request in stranded])


def seal(crawl: Crawl, name: str) -> None:
    """Finish a WARC file that nothing writes to any more: record what the database lacks, and cut off a torn end.

    Damage in its middle stays, and so do the records after it.
    """
    path = crawl.folder / WARC_FOLDER / name
    with crawl.database.reading() as connection:
        known = warc_files.places_in(connection, name)
    found, end = [], max((offset + length for offset, length in known.items()), default=0)
    for offset, member in warc.members(path, known):
        fields, _ = warc.record_fields(member)
        if warc.IMPORTED_AS in fields:  # It is still in the file that it came from, for the next import.
            continue
        end = max(end, offset + len(member))
        if url := fields.get("WARC-Target-URI"):
            moment = datetime.fromisoformat(fields["WARC-Date"]).timestamp()
            found.append(Fetch(url_id(url), url, moment, WarcPlace(name, offset, len(member))))
    if not known and not found:
        path.unlink()
        return
    os.truncate(path, min(end, path.stat().st_size))
    with crawl.database.writing() as connection:
        journal.append(connection, found, run=None)
        rest_hosts(crawl, connection, (fetch.url for fetch in found))
        warc_files.record(connection, [WarcFile(name, end)])


def rest_hosts(crawl: Crawl, connection: Connection, urls: Iterable[str]) -> None:
    """Give a full delay to hosts that may have been asked a moment ago without the database hearing of it."""
    now, delay = time.time(), crawl.settings.delay
    known = hosts.named(connection, set(map(host_of, urls))).values()
    hosts.save(connection, [replace(host, next_at=max(host.next_at, now + host.interval(delay))) for host in known])
