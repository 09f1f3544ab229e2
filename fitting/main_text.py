"""Fit the main-text model, and write it into the package.

python -m fitting.main_text [--folds FOLDER]

With --folds, it fits one model without each quarter of the sites instead, for `benchmarks.reading` to grade.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np

from benchmarks.labelled import FOLDS, fold_of
from fitting.drills import drills
from fitting.examples import Example, labelled_pages
from fitting.templates import site_pages
from fitting.training import fit
from thresher.models.parsing.block_model import FILE

_DRILLS = 2_000


def write_model(examples: Sequence[Example], path: Path, left_out: int | None = None) -> None:
    """Fit on the sites outside a fold, and on drills made from them."""
    kept = [example for example in examples if fold_of(example.url) != left_out]
    donors = [example for example in kept if example.source in {"mixed", "sites"}]
    np.savez_compressed(path, **fit([*kept, *drills(donors, _DRILLS, random_state=0)], random_state=0))


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=Path)
    folder = parser.parse_args().folds
    examples = [
        *labelled_pages("mixed"),
        *labelled_pages("world"),
        *site_pages("manuals", documents=50, listings=0),
        *site_pages("sites", documents=20, listings=10),
    ]
    if not folder:
        write_model(examples, Path(str(resources.files("thresher.models.parsing") / FILE)))
        return
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_model, examples), [folder / f"{fold}.npz" for fold in range(FOLDS)], range(FOLDS)))


if __name__ == "__main__":
    main()
