"""Commit a round: its pages, links and frontier changes, in one transaction."""

import time
from collections.abc import Sequence

from thresher.models.links.clusters import FOLDER
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.hits import HUB
from thresher.models.outcomes import Outcome
from thresher.storage import Connection, facts
from thresher.storage.corpus import feed_titles, graph, pages, scores
from thresher.storage.corpus.pages import NewPage
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, hosts, journal, redirects, revisits, rounds, runs, yields
from thresher.storage.crawling.rounds import RoundState
from thresher.tasks.page_changes import save_changes
from thresher.tasks.round.evaluate import Evaluation
from thresher.tasks.round.prune import FrontierChanges
from thresher.tasks.round.score import Judged, Scored
from thresher.tasks.round.settle import Settlement
from thresher.tasks.rules import admission_of
from thresher.tasks.step import step


@step("commit")
def commit(
    crawl: Crawl, number: int, scored: Scored, evaluation: Evaluation, changes: FrontierChanges, settlement: Settlement
) -> None:
    """Store everything that the round found, or nothing."""
    judged, settled = scored.pages, settlement.urls
    with crawl.database.writing() as connection:
        stored = rounds.get_round(connection, number)
        if not stored or stored.state == RoundState.DONE:
            return  # An earlier try went through, and only its answer was lost.
        if scored.fitted:
            scored.fitted.save(connection)
        save_links(connection, evaluation, changes)
        hosts.adopt_sites(connection, settlement.adopted_sites)
        frontier.settle(connection, settled)
        redirects.follow(connection, settlement.hops)
        for source, target in settlement.passed_marks.items():
            scores.pass_on_mark(connection, source, target)
        titles = {url_id: title for one in judged for url_id, title in one.reading.entry_titles.items()}
        feed_titles.save(connection, titles, settlement.passed_marks)
        new = new_pages(number, judged, evaluation.visited)
        save_changes(connection, scored.changes, admission_of(crawl, connection), new, scored.version)
        pages.renew_candidates(connection, [url.id for url in settled if url.outcome is Outcome.UNCHANGED], time.time())
        save_hubs_and_dates(connection, evaluation)
        journal.record_outcomes(connection, number, settled)
        runs.count(connection, stored.run, pages=sum(one.is_harvest and not one.is_revisit for one in judged))
        rounds.update_round(connection, number, state=RoundState.DONE, error=None)


def save_links(connection: Connection, evaluation: Evaluation, changes: FrontierChanges) -> None:
    """Store what evaluating links has changed."""
    frontier.add(connection, changes.new)
    frontier.rerank(connection, changes.changed)
    yields.add(connection, evaluation.yields, evaluation.visited.cluster_names(FOLDER))
    facts.write_bytes(connection, facts.Fact.LEARNER, evaluation.signals.learner.pack())
    facts.write(connection, facts.Fact.SWEEP, evaluation.sweep)


def save_hubs_and_dates(connection: Connection, evaluation: Evaluation) -> None:
    """Store what the links say about pages, once those are stored."""
    graph.set_hubs(connection, list(evaluation.hubs), list(evaluation.hubs.values()))
    pages.date_undated(connection, evaluation.feed_dates)
    revisits.keep_visiting_hubs(connection, [url_id for url_id, hub in evaluation.hubs.items() if hub >= HUB])


def new_pages(number: int, judged: Sequence[Judged], visited: UrlBatch) -> list[NewPage]:
    """The texts to store, given the rows of their URLs in the same order."""
    return [
        NewPage(
            address=one.verdict.address,
            page=page,
            published=page.published or date_in_feed or None,
            round=number,
            relevance=one.relevance,
            links=one.reading.links.chosen_ids,
            is_new_version=one.verdict.is_new_version,
        )
        for one, date_in_feed in zip(judged, visited.evidence["published"].tolist(), strict=True)
        if (page := one.reading.page) and one.verdict.address and one.verdict.has_new_text
    ]
