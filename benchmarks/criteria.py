"""Unpruned fits by criterion and width of float."""

import numpy as np

from benchmarks.datasets import random_values
from benchmarks.peers import compare, print_header

BOOSTERS = ("scikit-learn", "XGBoost exact", "LightGBM binned")


def run(quick):
    print_header()
    for n_rows in [50_000] if quick else [200_000, 1_000_000]:
        X, values = random_values(n_rows, 20, seed=1)
        for criterion, dtype in (
            ("gini", np.float32),
            ("entropy", np.float64),
            ("squared_error", np.float32),
            ("squared_error", np.float64),
        ):
            y = values if criterion == "squared_error" else values > 0
            for depth in (8, None):
                case = f"{n_rows:,} × 20 {dtype.__name__}, {criterion}, depth {depth or '∞'}"
                compare(
                    case, X.astype(dtype), y, criterion, BOOSTERS if depth else BOOSTERS[:1], max_depth=depth
                )
