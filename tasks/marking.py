"""Let the scorer and the link ranking learn from a person's verdict on a page."""

import numpy as np

from thresher.models.errors import ThresherError
from thresher.models.links.clusters import FOLDER, NESTED, TEMPLATE
from thresher.models.links.evidence import parent_groups
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.yields import Yields
from thresher.models.outcomes import Outcome, State
from thresher.models.web.urls import url_id
from thresher.storage import Connection
from thresher.storage.corpus import addresses, pages, scores
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, redirects, seeds, yields
from thresher.tasks.rules import scope_of
from thresher.tasks.scoring import refit, rescore

# Enough that a mark shows at once in what is exported first. The nightly run does the rest.
_RESCORED = 10_000
# In the correction of a folder's links, a person's verdict counts for this many of the scorer's.
_MARK_WEIGHT = 3.0


def mark(crawl: Crawl, url: str, *, is_relevant: bool) -> bool:
    """Record a verdict, and let the scorer and the link ranking learn from it. Returns whether the page is stored."""
    identity = url_id(url)
    with crawl.database.writing() as connection:
        if not (page := addresses.of_pages(connection, [identity])):
            identity = [identity, *redirects.targets(connection, identity)][-1]
            page = addresses.of_pages(connection, [identity])
        identity = next((address.id for address in page.values() if address.copy_of is None), identity)
        known, before = frontier.known(connection, [identity]), pages.relevance_of(connection, [identity]).get(identity)
        if not known and not is_relevant:
            raise ThresherError(f"The crawl has not met {url}. To keep it away from such URLs, use --skip.")
        if before is None and is_relevant and (refusal := scope_of(crawl, connection).refusal(url)):
            raise ThresherError(f"{url} cannot be fetched. {refusal.advice}")
        is_new_verdict = scores.verdicts(connection).get(identity) != is_relevant
        for address in page or [identity]:
            scores.mark(connection, address, is_relevant=is_relevant)
        scores.overrule(connection, page, is_relevant=is_relevant)
        if before is None and is_relevant:
            seeds.plant(connection, {identity: url}, ask_again=True)
        elif before is None:
            frontier.move(connection, [identity], State.SKIPPED, frontier.IS_OPEN, outcome=Outcome.MARKED_IRRELEVANT)
        elif is_new_verdict:
            _correct_yields(connection, UrlBatch(known), verdict=float(is_relevant), before=before)
    if before is not None:
        refit(crawl)
        rescore(crawl, _RESCORED)
    return before is not None


def _correct_yields(connection: Connection, url: UrlBatch, *, verdict: float, before: float) -> None:
    """Put a verdict in place of the scorer's, in the URL's clusters and in the pages and blocks that led to it."""
    sources = (own[url.evidence["parents"] != 0] for own in parent_groups(url.evidence))
    groups = np.concatenate([url.clusters[0, [*NESTED, TEMPLATE]], *sources])
    sums = {
        "total": verdict - before,
        "brought": _MARK_WEIGHT * verdict - before**2,
        "expected": (_MARK_WEIGHT - 1) * before,
    }
    change = Yields.of(groups, **{name: np.full(len(groups), value) for name, value in sums.items()})
    yields.add(connection, change, url.cluster_names(FOLDER))
