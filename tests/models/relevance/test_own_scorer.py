import sys
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pandas as pd
import pytest

from thresher import FetchedPage, ThresherError
from thresher.models.relevance.own_scorer import OwnScorer

BLANK = {"title": "", "text": "", "keywords": [], "language": "en", "published": None, "site": "a.test"}
PAGES = [FetchedPage(url=f"https://a.test/{n}", fetched_at=datetime.now(UTC), **BLANK) for n in range(2)]


@pytest.mark.parametrize("form", [list, tuple, iter, np.float32, pd.Series, lambda values: list(np.bool_(values))])
def test_scores_may_come_in_any_ordered_form(form):
    assert OwnScorer.of(lambda _: form([0, 1])).predict(PAGES) == [0.0, 1.0]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([1], "a list of 1 for a batch of 2"),
        (None, "returned None for a batch"),
        (0.5, "returned 0.5 for a batch"),
        ({0: 0.3, 1: 0.4}, "one number for each page"),
        ({0, 1}, "one number for each page"),
        ([0, float("nan")], "nan for https://a.test/1"),
        ([1.01, 0], "1.01 for https://a.test/0"),
        ([0, -0.1], "-0.1 for https://a.test/1"),
        ([0, "1"], "'1' for https://a.test/1"),
        (np.eye(2), r"\[1.0, 0.0\] for https://a.test/0"),
    ],
)
def test_anything_but_a_relevance_for_each_page_is_named(result, message):
    with pytest.raises(ThresherError, match=message):
        OwnScorer.of(lambda _: result).predict(PAGES)


def test_what_it_raises_keeps_its_message():
    with pytest.raises(ThresherError, match="raised ZeroDivisionError: division by zero"):
        OwnScorer.of(lambda pages: (1 / 0 for _ in pages)).predict(PAGES)
    with pytest.raises(ThresherError, match="raised SystemExit: no key"):
        OwnScorer.of(lambda _: sys.exit("no key")).predict(PAGES)


class Model:
    def __call__(self, pages):
        return [1] * len(pages)


def test_its_name_is_the_same_in_every_process():
    assert OwnScorer.of(Model()).name == OwnScorer.of(partial(Model())).name == f"{__name__}:Model"
