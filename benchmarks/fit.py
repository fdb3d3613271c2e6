"""An unpruned fit on random numbers, beside four peers."""

from benchmarks.datasets import random_table
from benchmarks.peers import PEERS, compare, print_header


def run(quick):
    print_header()
    for n_rows in [50_000] if quick else [200_000, 1_000_000]:
        X, y = random_table(n_rows, 20)
        for depth in (8, None):
            one_thread = {"  on one thread": (X, {"n_jobs": 1})}
            compare(
                f"{n_rows:,} × 20, depth {depth or 'unlimited'}",
                X,
                y,
                "gini",
                PEERS,
                one_thread,
                max_depth=depth,
            )
