"""Benchmarks. Run each from the root of the checkout, as `python -m benchmarks.NAME`."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does.
