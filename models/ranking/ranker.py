"""Rank a batch of open URLs with a strategy, and learn from those that were fetched."""

import numpy as np

from thresher.models.arrays import Floats, sigmoid
from thresher.models.links import languages, traps
from thresher.models.links.clusters import SERIES
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.selection import SEED_PRIORITY
from thresher.models.links.visits import Visits
from thresher.models.ranking.learner import Learner
from thresher.models.ranking.parts import ESTIMATED, PARTS
from thresher.models.ranking.signals import Signals
from thresher.models.ranking.strategies import Strategy
from thresher.models.ranking.wording import Wording


def rank(strategy: Strategy, signals: Signals, *, crawl_size: int) -> tuple[Floats, Floats]:
    """The priority of each URL, and the shares of shape (urls, parts) that it came from."""
    urls = signals.urls
    shares = np.column_stack(strategy.shares(signals))
    priority = languages.steer(strategy.priority(shares), urls.evidence)
    if strategy.holds_traps:
        in_series = signals.groups.clusters[SERIES]["count"]
        priority = traps.hold_back(
            priority, urls.field("chain"), in_series, continues=urls.field("continues"), crawl_size=crawl_size
        )
    is_seed, attempts = np.array([(row.is_seed, row.attempts) for row in urls.rows]).T
    return np.where(is_seed, SEED_PRIORITY, priority) * 0.5 ** np.minimum(attempts, 20), shares


def learn(strategy: Strategy, learner: Learner, visits: Visits) -> Learner:
    """The learner after a round's visits."""
    lessons = np.flatnonzero(visits.is_lesson)
    urls, relevance = UrlBatch(visits.urls.rows[lesson] for lesson in lessons), visits.relevance[lessons]
    learner = learner.count(relevance, visits.closeness[lessons], seeds=int(visits.is_new_seed.sum()))
    if not strategy.learns or not len(lessons):
        return learner
    learner, shares = learner.learn_wording(Wording(urls).whole, relevance), _estimated_shares(urls)
    residual = visits.certainty[lessons] - sigmoid(shares.sum(axis=1))
    was_ranked = ~np.isnan(residual)
    return learner.learn_residual(shares[was_ranked], residual[was_ranked])


def expectations(urls: UrlBatch) -> Floats:
    """The chance that the link model gave each URL when it was last ranked, or NaN."""
    return sigmoid(_estimated_shares(urls).sum(axis=1))


def _estimated_shares(urls: UrlBatch) -> Floats:
    """The stored shares of the link model's estimate. A seed has NaN, as has a URL that the model did not rank."""
    parts = len(PARTS["thresher"])
    blank = np.full(parts, np.nan, "<f2").tobytes()
    packed = (
        row.shares if row.shares and len(row.shares) == len(blank) and not row.is_seed else blank for row in urls.rows
    )
    return np.frombuffer(b"".join(packed), "<f2").reshape(-1, parts)[:, : len(ESTIMATED)].astype(np.float32)
