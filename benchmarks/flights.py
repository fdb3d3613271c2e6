"""An unpruned fit on real data with categories and gaps, encoding included."""

import polars as pl

from benchmarks.datasets import flights
from benchmarks.peers import PEERS, compare, print_header


def run(quick):
    X, y = flights()
    print_header()
    for depth in [8] if quick else [8, None]:
        case = f"{len(X):,} × {X.shape[1]} from pandas, depth {depth or 'unlimited'}"
        compare(case, X, y, "gini", PEERS, {"  from polars": (pl.from_pandas(X), {})}, max_depth=depth)
