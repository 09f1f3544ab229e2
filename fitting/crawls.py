"""Replay crawls on the cached pages, and record the signals of the links that each round ranked."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import replay
from benchmarks.webs import address_of
from fitting import cache
from thresher.models import reading
from thresher.models.ranking.parts import SIGNALS
from thresher.models.ranking.strategies import STRATEGIES, fitted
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
    moments: np.ndarray  # How many responses had come.
    places: np.ndarray  # In the order of priority.
    signals: np.ndarray  # (links, NAMES)


@contextmanager
def crawled(task, requests, *, model=None, calibration=None, **flags):
    """As `replayed`, with the cached pages in place of parsing, and perhaps another link model and calibration."""
    web, answer, parse = task["web"], replay.response_of, reading.parse_response

    def parsed(response, *options):
        return cache.document(web, response.url) or parse(answer(web, response.url), *options)

    with (
        patch.object(replay, "response_of", lambda web, url: replace(answer(web, url), body=b"")),
        patch.object(reading, "parse_response", parsed),
        patch.object(reading, "analyse", lambda _, url, __: cache.page(web, url)),
        patch.object(
            scoring, "Scorer", partial(Scorer, calibration=Calibration(calibration)) if calibration else Scorer
        ),
        patch.dict(STRATEGIES, {"thresher": fitted(lambda: model)} if model else {}),
        replay.replayed(task, max(3 * task["size"], requests), stop_after=requests, **flags) as result,
    ):
        yield result


def recorded(task, requests, *, model, calibration):
    """A crawl with its links. Without a model, it follows `improved-shark`, and trains the learner for the signals.

    It goes without topical vectors, which would take a third of its time.
    """
    random, samples, answered = np.random.default_rng(0), [], []
    rank, answer = evaluate.rank, replay.response_of

    def ranking(strategy, signals, **options):
        priority, shares = rank(strategy, signals, **options)
        order, every = np.argsort(-priority, kind="stable"), np.arange(len(priority))
        behind, others = random.permutation(every[BEST:_AMONG]), random.permutation(every[_AMONG:])
        places = np.concatenate([every[:BEST], behind[:_BEHIND], others[:_OTHERS]])
        addresses = [address_of(signals.urls.rows[index].url) for index in order[places].tolist()]
        table = signals.table(NAMES)[order[places]].astype(np.float16)
        samples.append((addresses, np.full(len(places), len(answered)), places, table))
        return priority, shares

    with (
        patch.object(replay, "response_of", lambda web, url: answered.append(url) or answer(web, url)),
        patch.object(evaluate, "rank", ranking),
        patch.object(FirstTraining, "advance"),
        patch.dict(STRATEGIES, thresher=replace(STRATEGIES["improved-shark"], learns=True)),
        crawled(task, requests, model=model, calibration=calibration) as (_, made),
    ):
        addresses, *columns = zip(*samples, strict=True)
    return Replay(task, made, [address for own in addresses for address in own], *map(np.concatenate, columns))
