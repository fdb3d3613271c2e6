"""Unpruned fits on other shapes of table, and on small ones."""

import numpy as np

from benchmarks.datasets import random_table, random_values
from benchmarks.peers import compare, print_header


def run(quick):
    n_rows, random = 20_000 if quick else 100_000, np.random.default_rng(2)
    X, values = random_values(n_rows, 20, seed=2)
    y, size = values > 0, f"{n_rows:,} × 20"
    print_header()
    compare(f"{size}, weights", X, y, sample_weight=random.uniform(0.1, 2, n_rows))
    compare(f"{size}, 20% gaps", np.where(random.random(X.shape) < 0.2, np.nan, X), y)
    compare(f"{size}, 50 classes", X, values.argsort().argsort() * 50 // n_rows)
    compare(f"{size}, 0/1 columns", (X > 0).astype(float), y)
    compare(f"{size}, sorted columns", np.sort(X, axis=0), y[X[:, 0].argsort()], max_depth=30)
    compare(f"{size}, absolute error", X, values, "absolute_error")
    compare(f"{size}, max_leaf_nodes=32", X, y, max_leaf_nodes=32)
    for shape in [(2000, 500 if quick else 5000), (1000, 20), (150, 4)]:
        compare(f"{shape[0]:,} × {shape[1]:,}", *random_table(*shape, seed=3))
