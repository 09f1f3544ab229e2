"""The steps from parsed responses to ranked links. A round, a change of topic and the benchmarks all take them."""

from typing import NamedTuple

from thresher.models.ranking.strategies import strategy_of
from thresher.storage.crawl import Crawl
from thresher.tasks.round.evaluate import Evaluation, evaluate_links
from thresher.tasks.round.parse import Parsed
from thresher.tasks.round.prune import FrontierChanges, prune_tunnels
from thresher.tasks.round.score import Scored, score


class Ranked(NamedTuple):
    """What each step gave."""

    scored: Scored
    evaluation: Evaluation
    changes: FrontierChanges


def rank(crawl: Crawl, parsed: list[Parsed]) -> Ranked:
    """Score the pages, evaluate their links and prune tunnels. The caller holds the ranking lock."""
    strategy = strategy_of(crawl.settings)
    scored = score(crawl, parsed)
    evaluation = evaluate_links(crawl, strategy, scored)
    return Ranked(scored, evaluation, prune_tunnels(strategy, evaluation))
