"""A person's corrections to a crawl: marks, and sites to forget."""

from collections.abc import Iterable

import numpy as np

from models.errors import BusyError, ThresherError
from models.links.clusters import FOLDER, NESTED
from models.links.frontier import UrlBatch
from models.links.yields import Yields, link_group
from models.outcomes import Outcome, State
from models.text.lexicon import lexicon
from models.web.sites import belongs_to
from models.web.urls import url_id
from storage import Connection
from storage.archive import cdxj, warc, warc_files
from storage.corpus import pages, phrases, scores, search, texts
from storage.crawl import ARCHIVE_LOCK, CRAWL_LOCK, PHRASES_LOCK, Crawl
from storage.crawling import frontier, hosts, seeds, yields
from storage.folder import WARC_FOLDER
from tasks.nightly.score_phrases import rescore_phrases
from tasks.recovery import recover
from tasks.rules import scope_of
from tasks.scoring import refit, rescore

# Enough that a mark shows at once in what is exported first. The nightly run does the rest.
_RESCORED = 10_000
# In a cluster's yield, a person's verdict counts for this many of the scorer's.
_MARK_WEIGHT = 3.0
_BATCH = 2_000


def mark(crawl: Crawl, url: str, *, is_relevant: bool) -> bool:
    """Record a verdict, and let the scorer and the link ranking learn from it. Returns whether the page is stored."""
    identity = url_id(url)
    with crawl.database.writing() as connection:
        identity = [identity, *frontier.redirect_targets(connection, identity)][-1]
        known, before = frontier.known(connection, [identity]), pages.relevance_of(connection, [identity]).get(identity)
        if not known and not is_relevant:
            raise ThresherError(f"The crawl has not met {url}. To keep it away from such URLs, use --skip.")
        if before is None and is_relevant and (refusal := scope_of(crawl, connection).refusal(url)):
            raise ThresherError(f"{url} cannot be fetched. {refusal.advice}")
        is_new_verdict = scores.verdicts(connection).get(identity) != is_relevant
        scores.mark(connection, identity, is_relevant=is_relevant)
        if before is None and is_relevant:
            seeds.plant(connection, {identity: url}, ask_again=True)
        elif before is None:
            frontier.move(connection, [identity], State.SKIPPED, frontier.IS_OPEN, outcome=Outcome.MARKED_IRRELEVANT)
        elif is_new_verdict:
            _correct_yields(connection, UrlBatch(known), gain=_MARK_WEIGHT * is_relevant - before)
    if before is not None:
        refit(crawl)
        rescore(crawl, _RESCORED)
    return before is not None


def forget(crawl: Crawl, site: str) -> tuple[int, list[str]]:
    """Drop a site's pages, phrases and local responses, and never fetch it again.

    Returns the number of pages dropped, and the archived WARC files that still hold some of its responses.
    """
    database = crawl.database
    if database.is_locked(CRAWL_LOCK):
        raise BusyError.crawling(crawl.name)
    with database.lock(CRAWL_LOCK), database.lock(PHRASES_LOCK), database.lock(ARCHIVE_LOCK):
        recover(crawl)
        with database.writing() as connection:
            hosts.forget_site(connection, site)
            ids = [
                identity
                for identity, url in frontier.of_domain(connection, site.partition("/")[0])
                if belongs_to(url, site)
            ]
            frontier.move(connection, ids, State.SKIPPED, outcome=Outcome.FORGOTTEN, due_at=None)
            dropped = pages.remove(connection, ids)
            if dropped and database.is_sqlite:
                _rebuild_search(connection)
            holders = warc_files.offsets_of(connection, ids)
            archived = {file.name: file.archived_to for file in warc_files.finished(connection)}
        rescore_phrases(crawl)
        with database.writing() as connection:
            phrases.drop_unused(connection)
        for name, offsets in holders.items():
            if not archived.get(name):
                _rewrite_without(crawl, name, offsets)
    refit(crawl)
    return dropped, [f"{archived[name]}/{WARC_FOLDER}/{name}" for name in holders if archived.get(name)]


def _correct_yields(connection: Connection, url: UrlBatch, *, gain: float) -> None:
    """Put a verdict in place of the scorer's, in the URL's clusters and in the pages and blocks that led to it."""
    parents, blocks = url.evidence["parents"][0], url.evidence["blocks"][0]
    sources = link_group(parents)[parents != 0], link_group(parents, blocks)[parents != 0]
    groups = np.concatenate([url.clusters[0, list(NESTED)], *sources])
    change = Yields.of(groups, np.full(len(groups), gain), np.full(len(groups), _MARK_WEIGHT - 1))
    yields.add(connection, change, url.cluster_names(FOLDER))


def _rebuild_search(connection: Connection) -> None:
    search.clear(connection)
    after = 0
    while batch := list(texts.every_text(connection, after, _BATCH)):
        terms = [[lexicon(language).indexed_terms(part) for part in parts] for _, language, *parts in batch]
        search.index(connection, [page[0] for page in batch], *zip(*terms, strict=True))
        after = batch[-1][0]


def _rewrite_without(crawl: Crawl, name: str, offsets: Iterable[int]) -> None:
    old, dropped = crawl.folder / WARC_FOLDER / name, set(offsets)
    writer = warc.WarcWriter(old.parent)
    # The first record describes the old file.
    kept = (pair for pair in warc.members(old) if pair[0] and pair[0] not in dropped)
    moved = {offset: writer.append(member).offset for offset, member in kept}
    with crawl.database.writing() as connection:
        warc_files.replace_file(connection, name, writer.close(), moved)
    old.unlink()
    cdxj.path_for(old).unlink(missing_ok=True)
