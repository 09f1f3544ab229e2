"""Evaluate links: fold a round's links into the evidence, and rank the URLs that may have moved.

Those are the URLs that the round linked to, the head of the frontier, and the next stretch of a slow
sweep over all the rest. Each is bounded by the round's size, never by the frontier's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thresher.models.arrays import Booleans, Floats, Integers, find, look_up
from thresher.models.limits import URL_LENGTH
from thresher.models.links.clusters import HOST
from thresher.models.links.evidence import NewLinks, add_links, no_evidence, pack_evidence
from thresher.models.links.frontier import KnownUrl, UrlBatch
from thresher.models.links.hits import HUB, LinkAnalysis, analyse_links
from thresher.models.links.new_links import new_links
from thresher.models.links.new_yields import yields_of_feeds, yields_of_known_links, yields_of_pages, yields_of_seeds
from thresher.models.links.visits import Visits
from thresher.models.links.yields import Yields
from thresher.models.outcomes import Outcome, State
from thresher.models.parsing.document import Kind
from thresher.models.ranking.group_signals import groups_of
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.ranker import expectations, learn, rank
from thresher.models.ranking.signals import Signals
from thresher.models.ranking.strategies import Strategy
from thresher.models.ranking.wording import naming
from thresher.models.text.topic_language import has_words_in
from thresher.storage import Connection, facts
from thresher.storage.corpus import graph, pages
from thresher.storage.crawl import Crawl
from thresher.storage.crawling import frontier, yields
from thresher.tasks.round.score import Judged, Scored
from thresher.tasks.step import step

_OPEN = (State.WAITING, State.PRUNED)
# Rescored in every round, at the least: the head, and the stretch of the sweep.
_HEAD, _SWEEP = 1_500, 500
# HITS runs on the round's best pages and their parents, the crawl's best pages, and its best hubs.
_HITS_NEW, _HITS_RELEVANT, _HITS_HUBS = 150, 150, 50
# A feed or a sitemap passes on its host's yield, which starts from this.
_UNTRIED_HOST = 0.3


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    """All that a round would change in the frontier."""

    visited: UrlBatch  # The round's own URLs, in the order of its pages.
    signals: Signals  # Of the open URLs that were ranked.
    priority: Floats
    shares: Floats
    is_new: Booleans
    has_new_links: Booleans
    skipped: list[KnownUrl]
    yields: Yields
    hubs: dict[int, float]
    finders: set[int]  # The URLs that led to something new.
    feed_dates: dict[int, float]
    sweep: int


@step("evaluate links")
def evaluate_links(crawl: Crawl, strategy: Strategy, scored: Scored) -> Evaluation:
    """Update the evidence, the yields, the hubs and the learner, and rank links with them."""
    with crawl.database.reading() as connection:
        visits = _visits(connection, scored)
        ids, target = np.unique(visits.links["id"], return_inverse=True)
        swept, sweep = frontier.sweep(connection, _SWEEP)
        head = frontier.head(connection, max(_HEAD, len(scored.pages))) if strategy.adapts else ()
        stored = frontier.known(connection, {*ids.tolist(), *head, *swept})
        is_unknown = ~find(np.sort(np.array([row.id for row in stored], np.int64)), ids)[1]
        new = _new_urls(visits, ids, target, is_unknown)
        hubs, analysis = _analyse(connection, visits, scored.pages)

        waiting, skipped = (
            [row for row in new if row.state == State.WAITING],
            UrlBatch(row for row in new if row.state != State.WAITING),
        )
        urls = UrlBatch(waiting + _with_anchors([row for row in stored if row.state in _OPEN], visits))
        links = new_links(
            visits,
            is_hub=np.array([hubs.get(row.id, 0) >= HUB for row in visits.urls.rows], bool),
            is_unknown=is_unknown[target],
        )
        # A page that was visited before has had its say about the URLs that were known then.
        counts = is_unknown[target] | ~visits.is_revisit[visits.sources]
        has_new_links, _ = (_fold(batch, visits, links, counts) for batch in (urls, skipped))

        extends_chain = is_unknown[target] & (links.values["chain"] > 0)
        added = (
            yields_of_pages(
                visits, expectations(visits.urls), is_unknown=is_unknown[target], extends_chain=extends_chain
            )
            + yields_of_seeds(visits)
            + yields_of_feeds(visits, is_unknown=is_unknown[target])
            + yields_of_known_links(visits, *_worth_of_fetched(connection, visits, stored))
        )
        packed = facts.read_bytes(connection, facts.Fact.LEARNER)
        learner = learn(strategy, Learner.unpack(packed) if packed else Learner.untrained(), visits)
        known_yields = added if strategy.classic else yields.read(connection, groups_of(urls)) + added
    signals = Signals(urls, scored.scorer, learner, known_yields, analysis)
    size = max(int(learner.pages), min(crawl.settings.max_pages, 1_000))
    priority, shares = rank(strategy, signals, crawl_size=size) if len(urls) else (np.zeros(0), np.zeros((0, 1)))
    is_dated = (visits.links["published"] > 0) & ~is_unknown[target]
    return Evaluation(
        visited=visits.urls,
        signals=signals,
        priority=priority,
        shares=shares,
        is_new=np.arange(len(urls)) < len(waiting),
        has_new_links=has_new_links,
        skipped=[
            row._replace(evidence=packed)
            for row, packed in zip(skipped.rows, pack_evidence(skipped.evidence), strict=True)
        ],
        yields=added,
        hubs=hubs,
        finders=set(visits.urls.ids[visits.sources[is_unknown[target]]].tolist()),
        feed_dates=dict(
            zip(visits.links["id"][is_dated].tolist(), visits.links["published"][is_dated].tolist(), strict=True)
        ),
        sweep=sweep,
    )


def _visits(connection: Connection, scored: Scored) -> Visits:
    judged, topic = scored.pages, scored.scorer.topic
    rows = {row.id: row for row in frontier.known(connection, [one.reading.url_id for one in judged])}
    urls = UrlBatch(rows[one.reading.url_id] for one in judged)
    outcomes = [one.reading.outcome for one in judged]
    is_source = np.array([one.reading.kind is not Kind.PAGE for one in judged], bool)
    # Copies are no harvest, and must not make their cluster or their links look good.
    relevance = np.array([one.relevance * one.is_harvest for one in judged], float)
    topicality = np.array([one.topicality * one.is_harvest for one in judged], float)
    read = [one.reading.page for one in judged]
    if is_source.any():
        hosts = urls.clusters[:, HOST]
        host_yield = yields.read(connection, hosts).at(hosts).mean("total", _UNTRIED_HOST, 2)
        topicality = np.where(is_source, host_yield, topicality)
    is_revisit = np.array([one.is_revisit for one in judged], bool)
    teaches = [
        one.fetched.fetch.was_requested and outcome is not Outcome.REDIRECT and not outcome.is_transient
        for one, outcome in zip(judged, outcomes, strict=True)
    ]
    return Visits(
        urls=urls,
        relevance=relevance,
        topicality=topicality,
        closeness=np.array([one.closeness for one in judged], float),
        naming=naming(urls, [page.title if page else "" for page in read], scored.scorer),
        is_listing=is_source | np.array([bool(page and page.is_listing) for page in read], bool),
        speaks=np.array([bool(topic and page and has_words_in(topic.text, page.language)) for page in read], bool),
        outlinks=[one.reading.links for one in judged],
        is_lesson=np.array(teaches, bool) & ~is_source & ~is_revisit,
        is_revisit=is_revisit,
    )


def _new_urls(visits: Visits, ids: Integers, target: Integers, is_unknown: Booleans) -> list[KnownUrl]:
    """A row for each URL met for the first time, from the first link that has an anchor of an author's own."""
    anchors = visits.link_anchors
    refusals = [refusal for links in visits.outlinks for refusal in links.refusals]
    fresh = np.flatnonzero(is_unknown[target])
    is_poor = visits.links["navigation"][fresh] | np.array([not anchors[link] for link in fresh.tolist()], bool)
    fresh = fresh[np.argsort(is_poor, kind="stable")]
    chosen = np.sort(fresh[np.unique(target[fresh], return_index=True)[1]])
    blank = no_evidence(1).tobytes()
    columns = chosen, ids[target[chosen]], visits.links["kind"][chosen], visits.urls.ids[visits.sources[chosen]]
    return [
        KnownUrl(
            url_id,
            visits.link_urls[link][: URL_LENGTH + 1],
            anchors[link],
            blank,
            kind,
            State.SKIPPED if refusals[link] else State.WAITING,
            parent=parent,
            outcome=refusals[link],
        )
        for link, url_id, kind, parent in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _with_anchors(rows: list[KnownUrl], visits: Visits) -> list[KnownUrl]:
    """Give the URLs that have no anchor yet, such as those from a sitemap, one from the round's links."""
    if all(row.anchor for row in rows):
        return rows
    anchors = dict(zip(visits.links["id"].tolist(), visits.link_anchors, strict=True))
    return [row if row.anchor or row.id not in anchors else row._replace(anchor=anchors[row.id]) for row in rows]


def _fold(urls: UrlBatch, visits: Visits, links: NewLinks, counts: Booleans) -> Booleans:
    """Add the links that count to the evidence of a batch, and return which of its URLs got any."""
    order = np.argsort(urls.ids)
    places, found = find(urls.ids[order], visits.links["id"])
    chosen = np.flatnonzero(found & counts)
    rows = order[places[chosen]]
    add_links(urls.evidence, rows, links, chosen)
    return np.bincount(rows, minlength=len(urls)) > 0


def _worth_of_fetched(connection: Connection, visits: Visits, stored: Sequence[KnownUrl]) -> tuple[Floats, Floats]:
    """For each link, the relevance of its target if that has a page, or else NaN; and the weight of links to it."""
    closed = UrlBatch(sorted(row for row in stored if row.state not in _OPEN))
    relevance = pages.relevance_of(connection, closed.ids.tolist())
    relevance |= dict(
        zip(visits.urls.ids[visits.is_lesson].tolist(), visits.relevance[visits.is_lesson].tolist(), strict=True)
    )
    worth = np.array([relevance.get(row.id, np.nan) for row in closed.rows] + [np.nan])
    places, found = find(closed.ids, visits.links["id"])
    return worth[np.where(found, places, -1)], look_up(closed.ids, closed.field("weight"), visits.links["id"])


def _analyse(connection: Connection, visits: Visits, judged: Sequence[Judged]) -> tuple[dict[int, float], LinkAnalysis]:
    best = np.argsort(-visits.topicality)[:_HITS_NEW].tolist()
    parents = {parent for index in best if (parent := visits.urls.rows[index].parent)}
    nodes = {
        page.url_id: page for page in graph.neighbourhood(connection, parents, relevant=_HITS_RELEVANT, hubs=_HITS_HUBS)
    }
    for index in best:
        if (reading := judged[index].reading).page:
            nodes[reading.url_id] = graph.GraphPage(
                reading.url_id, reading.page.site, visits.relevance[index], reading.links.chosen_ids
            )
    if not nodes:
        return {}, LinkAnalysis(np.zeros(0), np.zeros(0, np.int64), np.zeros(0))
    ids, sites, relevance, links = zip(*nodes.values(), strict=True)
    analysis = analyse_links(np.array(ids), links, np.array(relevance), sites)
    return dict(zip(ids, analysis.hubs.tolist(), strict=True)), analysis
