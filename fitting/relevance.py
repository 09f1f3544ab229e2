"""Fit the calibration of relevance on samples of replayed crawls.

A crawl is a task with its requests in order. It gives samples at its start, middle and end. Some also give a sample of
their wanted pages alone, and some set their topic against the pages of another web.
"""

import warnings
import zlib
from dataclasses import dataclass
from functools import cache as remember
from pathlib import Path
from random import Random

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from benchmarks.webs import print_table, testweb, url_of
from fitting import cache
from thresher.models.relevance import calibration
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.calibration import Calibration, Stage
from thresher.models.relevance.comparison import Comparison
from thresher.models.relevance.corpus import train_on_texts
from thresher.models.relevance.extension import Extension
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.scorer import Scorer
from thresher.models.relevance.threshold import RELEVANT
from thresher.models.relevance.topic import Topic
from thresher.models.relevance.topical import TopicalVectors
from thresher.models.relevance.word_match import WordMatch
from thresher.tasks.nightly.retrain import FIRST_EPOCHS, FIRST_PAGES

PATH = Path(calibration.__file__).with_name(calibration.FILE)
FOLDS = 3
_ROWS_PER_SAMPLE = 60
# The share of crawls that give a sample with everything on topic, and that give one with nothing.
_EXTREME_SHARE = 0.3
# Training takes about a second, so only this many crawls get vectors.
_TRAINED_CRAWLS = 100
# Missing a wanted page costs a little more than keeping another, also because authors leave some posts untagged.
_WANTED_WEIGHT = 1.25
# Features run from 0 to 1 or less. One scale for all, as standardising would blow up those that a web lacks.
_SCALE = 4.0


@dataclass(frozen=True)
class Sample:
    """Pages that a scorer might be fitted on."""

    topic: Topic
    pages: Profiles
    hosts: np.ndarray
    is_wanted: np.ndarray
    vectors: TopicalVectors | None = None


@dataclass(frozen=True)
class Collected:
    """Labelled documents, with their features for each stage."""

    hosts: np.ndarray
    is_wanted: np.ndarray
    weights: np.ndarray
    words: np.ndarray
    extended: np.ndarray
    topical: np.ndarray
    has_vectors: np.ndarray


def collect(crawls):
    """The samples' features. The first stage, fitted on all hosts, chooses each sample's extension."""
    samples, random = list(_samples(crawls)), np.random.default_rng(0)
    # Listings are never labelled as wanted, whatever they are about.
    chosen = [random.permutation(np.flatnonzero(~one.pages.is_listing))[:_ROWS_PER_SAMPLE] for one in samples]

    def rows(arrays):
        return np.concatenate([array[own] for array, own in zip(arrays, chosen, strict=True)])

    sizes = np.array(list(map(len, chosen)))
    is_wanted = rows(one.is_wanted for one in samples)
    weights = np.where(is_wanted, _WANTED_WEIGHT, 1) * np.sqrt(_ROWS_PER_SAMPLE / np.repeat(sizes, sizes))
    matches = (WordMatch(one.topic, one.pages) for one in samples)
    words = rows(match.features(match.rarity())[0] for match in matches)
    first = Calibration(_linear(Stage.WORDS, words, is_wanted, weights))
    extended, topical = map(rows, zip(*(_features(one, first) for one in samples), strict=True))
    has_vectors = np.repeat([one.vectors is not None for one in samples], sizes)
    return Collected(rows(one.hosts for one in samples), is_wanted, weights, words, extended, topical, has_vectors)


def fit(rows, without=lambda host: False):
    """The calibration's arrays, from all pages but those on some hosts."""
    kept = ~np.isin(rows.hosts, list(filter(without, set(rows.hosts.tolist()))))
    arrays = _linear(Stage.WORDS, rows.words[kept], rows.is_wanted[kept], rows.weights[kept])
    arrays |= _network(Stage.EXTENDED, rows.extended[kept], rows.is_wanted[kept], rows.weights[kept])
    kept &= rows.has_vectors
    topical = np.column_stack([Calibration(arrays).odds(Stage.EXTENDED, rows.extended[kept]), rows.topical[kept]])
    arrays |= _linear(Stage.TOPICAL, topical, rows.is_wanted[kept], rows.weights[kept])
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def fold_of(host):
    """The part of the sites that a host is left out with."""
    return zlib.crc32(host.encode()) % FOLDS


def sample_of(task, addresses, *, web=None, vectors=None):
    """The pages at some addresses, of the task's own web unless another is given."""
    wanted = _labelled(task["web"], task["label"])
    pages = Profiles(range(len(addresses)), [_profile(web or task["web"], address) for address in addresses])
    hosts, is_wanted = [host for host, _ in addresses], [address in wanted for address in addresses]
    return Sample(Topic(task["topic"]), pages, np.array(hosts), np.array(is_wanted), vectors)


def pages_of(task, requests):
    """The requests that gave a page with a text of its own."""
    pages = {address: cache.page(task["web"], url_of(address)) for address in map(tuple, requests)}
    return list({page.text: address for address, page in reversed(pages.items()) if page}.values())[::-1]


def vectors_of(task, addresses):
    """The vectors of a crawl's first training, if it has enough text."""
    pages = [cache.page(task["web"], url_of(address)) for address in addresses[:FIRST_PAGES]]
    return train_on_texts([(page.text, page.language) for page in pages], np.zeros(0, np.int64), epochs=FIRST_EPOCHS)


def verdicts(sample, arrays_for):
    """Which pages are relevant, each by the arrays that `arrays_for` gives for its host."""
    is_relevant = np.zeros(len(sample.pages), bool)
    by_host = {host: arrays_for(host) for host in set(sample.hosts.tolist())}
    for arrays in {id(arrays): arrays for arrays in by_host.values()}.values():
        scorer = Scorer(topic=sample.topic, vectors=sample.vectors, calibration=Calibration(arrays))
        own = np.array([by_host[host] is arrays for host in sample.hosts.tolist()])
        is_relevant |= own & (scorer.fit(sample.pages, {}).predict(sample.pages, {}) >= RELEVANT)
    return is_relevant


def figures(is_relevant, is_wanted):
    """Precision, recall and F1."""
    right, kept, wanted = (is_relevant & is_wanted).sum(), is_relevant.sum(), is_wanted.sum()
    return right / max(kept, 1), right / max(wanted, 1), 2 * right / max(kept + wanted, 1)


def validate(crawls, rows):
    """Print the verdicts at the end of each web's crawls, from fits without that web, and without the page's site."""
    folds = [fit(rows, lambda host, fold=fold: fold_of(host) == fold) for fold in range(FOLDS)]
    table = []
    for web in sorted({task["web"] for task, _ in crawls}):
        own = [(task, pages_of(task, requests)) for task, requests in crawls if task["web"] == web]
        samples = [one for task, pages in own if pages and (one := sample_of(task, pages)).is_wanted.any()]
        arrays = fit(rows, {host for host, _ in cache.addresses(web)}.__contains__)
        for name, arrays_for in (("the web", lambda _, own=arrays: own), ("the site", lambda h: folds[fold_of(h)])):
            table.append(
                [web, name, *np.mean([figures(verdicts(one, arrays_for), one.is_wanted) for one in samples], axis=0)]
            )
    print_table(["Web", "Fitted without", "Precision", "Recall", "F1"], table)


def _samples(crawls):
    random, trained = Random(0), 0
    crawls = [(task, pages) for task, requests in crawls if len(pages := pages_of(task, requests)) > 1]
    random.shuffle(crawls)
    for task, pages in crawls:
        vectors = vectors_of(task, pages) if trained < _TRAINED_CRAWLS else None
        trained += vectors is not None
        yield sample_of(task, pages[: random.randint(1, 12)])
        yield sample_of(task, pages[: random.randint(12, 30)])
        yield sample_of(task, pages[: len(pages) // 2], vectors=vectors)
        yield sample_of(task, pages, vectors=vectors)
        wanted = [address for address in pages if address in _labelled(task["web"], task["label"])]
        if wanted and random.random() < _EXTREME_SHARE:
            yield sample_of(task, wanted, vectors=vectors)
        strangers = [other for other, _ in crawls if other["web"] != task["web"]]
        if strangers and random.random() < _EXTREME_SHARE:
            yield sample_of(random.choice(strangers), pages, web=task["web"], vectors=vectors)


def _features(sample, first):
    compared = Comparison(sample.topic, sample.pages, first, vectors=sample.vectors)
    return compared.features(Extension.of(sample.pages, compared.topical, compared.anchored))


def _linear(stage, features, is_wanted, weights):
    model = LogisticRegression(C=0.01, max_iter=500).fit(_SCALE * features, is_wanted, sample_weight=weights)
    return {f"{stage}.output": _SCALE * model.coef_[0], f"{stage}.output.bias": model.intercept_}


def _network(stage, features, is_wanted, weights):
    """Its few passes are deliberate: with more, it learns to tell the webs apart."""
    model = MLPClassifier((32,), alpha=3, batch_size=512, learning_rate_init=0.003, max_iter=20, random_state=0)
    means = features.mean(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(_SCALE * (features - means), is_wanted, sample_weight=weights)
    hidden = _SCALE * model.coefs_[0]
    return {
        f"{stage}.hidden": hidden,
        f"{stage}.hidden.bias": model.intercepts_[0] - means @ hidden,
        f"{stage}.output": model.coefs_[1][:, 0],
        f"{stage}.output.bias": model.intercepts_[1],
    }


_labelled = remember(testweb.labelled)


@remember
def _profile(web, address):
    page = cache.page(web, url_of(address))
    return Profile.unpack(page.profile, is_listing=page.is_listing)
