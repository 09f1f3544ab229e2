"""Rank a batch of open URLs with a strategy, and learn from those that were fetched."""

import numpy as np

from thresher.models.arrays import Floats, sigmoid
from thresher.models.links import languages, traps
from thresher.models.links.clusters import SERIES
from thresher.models.links.frontier import UrlBatch
from thresher.models.links.selection import SEED_PRIORITY
from thresher.models.links.visits import PW, Visits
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
        in_series = signals.yields.at(urls.clusters[:, SERIES])["count"]
        priority = traps.hold_back(priority, urls.field("chain"), in_series, crawl_size=crawl_size)
    is_seed, attempts = np.array([(row.is_seed, row.attempts) for row in urls.rows]).T
    return np.where(is_seed, SEED_PRIORITY, priority) * 0.5 ** np.minimum(attempts, 20), shares


def learn(strategy: Strategy, learner: Learner, visits: Visits) -> Learner:
    """The learner after a round's visits."""
    lessons = np.flatnonzero(visits.is_lesson)
    if not len(lessons):
        return learner
    learner = learner.count(visits.relevance[lessons], visits.closeness[lessons], seeds=int((visits.urls.field("hops")[lessons] == 0).sum()))
    if not strategy.learns:
        return learner
    rows = [visits.urls.rows[lesson] for lesson in lessons]
    learner = learner.learn_wording(Wording(UrlBatch(rows)).whole, visits.relevance[lessons])
    size = 2 * len(strategy.parts)
    ranked = [
        (row.shares, lesson)
        for row, lesson in zip(rows, lessons, strict=True)
        if row.shares and len(row.shares) == size and not row.is_seed
    ]
    if not ranked or strategy.name != "thresher":
        return learner
    shares = np.frombuffer(b"".join(packed for packed, _ in ranked), "<f2").reshape(len(ranked), -1).astype(np.float32)
    estimated = shares[:, : len(ESTIMATED)]
    return learner.learn_residual(
        estimated, visits.relevance[[lesson for _, lesson in ranked]] ** PW[0] - sigmoid(estimated.sum(axis=1))
    )


def expectations(urls: UrlBatch) -> Floats:
    """The chance that the fitted model gave each URL when it was last ranked, or NaN."""
    size = 2 * len(PARTS["thresher"])
    blank = np.full(size // 2, np.nan, "<f2").tobytes()
    packed = b"".join(row.shares if row.shares and len(row.shares) == size else blank for row in urls.rows)
    return sigmoid(np.frombuffer(packed, "<f2").reshape(-1, size // 2)[:, : len(ESTIMATED)].sum(axis=1, dtype=float))
