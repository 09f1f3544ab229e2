"""Replay crawls of generated tasks, and record the signals of the links that each round ranked."""

from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import replay
from benchmarks.webs import address_of
from fitting import cache
from thresher.models import reading
from thresher.models.ranking.parts import SIGNALS
from thresher.models.ranking.strategies import STRATEGIES
from thresher.models.relevance.calibration import Calibration
from thresher.models.relevance.scorer import Scorer
from thresher.tasks import scoring
from thresher.tasks.nightly.retrain import FirstTraining
from thresher.tasks.round import evaluate

NAMES = [name for names in SIGNALS.values() for name in names]
# Of each round's links: the best, some of those behind them, and some of the rest.
BEST, _BEHIND, _AMONG, _OTHERS = 20, 30, 300, 30


@dataclass(frozen=True)
class Replay:
    """One crawl, and a sample of the links that it ranked."""

    task: dict
    requests: list
    addresses: list
    moments: np.ndarray  # How many requests had been made.
    places: np.ndarray  # In the order of priority.
    signals: np.ndarray  # (links, NAMES)


def exploring():
    """A strategy that needs no link model, yet trains the learner, so that every signal can be recorded."""
    return replace(STRATEGIES["improved-shark"], learns=True)


def crawl(task, strategy, requests, *, calibration=None, record=True, trains=True):
    """Crawl a task for some requests, with the cached pages in place of parsing, and perhaps other calibration arrays.

    Without `trains`, it goes without topical vectors, which take a short crawl a third of its time.
    """
    web, random, samples, log = task["web"], np.random.default_rng(0), [], []
    rank, answer, parse = evaluate.rank, replay.response_of, reading.parse_response
    scorer = partial(Scorer, calibration=Calibration(calibration)) if calibration else Scorer

    def ranking(strategy, signals, **options):
        priority, shares = rank(strategy, signals, **options)
        order = np.argsort(-priority, kind="stable")
        behind, rest = np.arange(len(order))[BEST:_AMONG], np.arange(len(order))[_AMONG:]
        places = np.concatenate(
            [np.arange(len(order))[:BEST], random.permutation(behind)[:_BEHIND], random.permutation(rest)[:_OTHERS]]
        )
        rows = [signals.urls.rows[index] for index in order[places].tolist()]
        table = signals.table(NAMES)[order[places]].astype(np.float16)
        samples.append(([address_of(row.url) for row in rows], np.full(len(rows), len(log)), places, table))
        return priority, shares

    def bodiless(web, url):
        log.append(url)
        return replace(answer(web, url), body=b"")

    def parsed(response, *_):
        return cache.document(web, response.url) or parse(answer(web, response.url), *_)

    with (
        patch.object(replay, "response_of", bodiless),
        patch.object(reading, "parse_response", parsed),
        patch.object(reading, "analyse", lambda _, url, __: cache.page(web, url)),
        patch.object(evaluate, "rank", ranking if record else rank),
        patch.object(scoring, "Scorer", scorer),
        patch.object(FirstTraining, "advance", FirstTraining.advance if trains else lambda _: None),
        patch.dict(STRATEGIES, thresher=strategy),
        replay.replayed(task, 3 * task["size"], stop_after=requests) as (_, made),
    ):
        pass
    if not samples:
        return Replay(task, made, [], np.zeros(0, int), np.zeros(0, int), np.zeros((0, len(NAMES)), np.float16))
    addresses, *columns = zip(*samples, strict=True)
    return Replay(task, made, [address for own in addresses for address in own], *map(np.concatenate, columns))
