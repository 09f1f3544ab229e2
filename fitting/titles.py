"""Fit the weights that rank a page's candidate titles: python -m fitting.titles.

It is a conditional logit, which is logistic regression among the candidates of one page. The loss is convex, so the
fit needs no seed. A quarter of the sites is held out of the shipped weights, and its figure is printed.
"""

from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.labelled import fold_of, pages
from thresher.models.arrays import Floats, pack_arrays
from thresher.models.parsing import titles
from thresher.models.parsing.head import read_head
from thresher.models.parsing.main_text import choose_main_text
from thresher.models.parsing.tree import parse_tree, visible_outline

# Cross-validation on the fitted sites is level from 1 to 4.
_PENALTY = 2.0


class Choice(NamedTuple):
    """A page's candidates, and which of them has the label's words."""

    source: str
    is_held_out: bool
    features: list[dict[str, float]]
    is_right: list[bool]


def read_choice(source: str, page: dict) -> Choice:
    """A labelled page as the reader sees it."""
    tree, _ = parse_tree(page["body"], page["url"], page["type"])
    head = read_head(tree, page["url"])
    outline = visible_outline(tree)
    candidates = titles.title_candidates(head, outline, choose_main_text(outline, head.clues))
    return Choice(
        source,
        fold_of(page["url"]) == 0,
        [candidate.features for candidate in candidates],
        [pages.words(candidate.text) == pages.words(page["title"]) for candidate in candidates],
    )


def fit(choices: list[Choice]) -> tuple[DictVectorizer, Floats]:
    """The weights under which the right candidates are likeliest."""
    vectorizer = DictVectorizer(sparse=False)
    rows = vectorizer.fit_transform([features for choice in choices for features in choice.features])
    is_right = np.concatenate([choice.is_right for choice in choices])
    page_of = np.repeat(np.arange(len(choices)), [len(choice.features) for choice in choices])

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(rows @ weights)
        chances = odds / np.bincount(page_of, odds)[page_of]
        loss = -np.log(chances[is_right]).sum() + _PENALTY * weights @ weights / 2
        return loss, rows.T @ (chances - is_right) + _PENALTY * weights

    return vectorizer, minimize(loss_and_gradient, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x


def main() -> None:
    """Write the weights, and print the share of right titles."""
    choices = [
        read_choice(source, page) for source in ("mixed", "world") for page in pages.load(source) if page["title"]
    ]
    vectorizer, weights = fit([choice for choice in choices if not choice.is_held_out and sum(choice.is_right) == 1])
    arrays = {"names": np.array(vectorizer.feature_names_), "weights": weights.round(3)}
    Path(titles.__file__).with_name(titles.FILE).write_bytes(pack_arrays(arrays))
    results = defaultdict(list)
    for choice in choices:
        is_right = bool(choice.features) and choice.is_right[(vectorizer.transform(choice.features) @ weights).argmax()]
        results[choice.source, "held out" if choice.is_held_out else "fitted"].append(is_right)
    for (source, part), hits in sorted(results.items()):
        print(f"{source}, {part}: {mean(hits):.3f} of {len(hits)}")


if __name__ == "__main__":
    main()
