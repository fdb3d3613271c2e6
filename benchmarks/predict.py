"""Prediction of many rows and of one."""

import pandas as pd
import polars as pl
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import random_table
from benchmarks.timing import THREADS, print_pair, timed, warm_timed
from plaintree import CARTClassifier


def run(quick):
    X, y = random_table(100_000, 20)
    rows, _ = random_table(100_000 if quick else 1_000_000, 20, seed=1)
    names = [f"x{index}" for index in range(20)]
    forms = {
        "array": lambda X: X,
        "pandas": lambda X: pd.DataFrame(X, columns=names),
        "polars": lambda X: pl.DataFrame(X, names),
    }
    for depth in (8, None):
        for form, convert in forms.items():
            ours = CARTClassifier(max_depth=depth, pruning=None, n_jobs=THREADS).fit(convert(X), y)
            theirs = DecisionTreeClassifier(max_depth=depth).fit(
                convert(X[: 20_000 if quick else None]), y[: 20_000 if quick else None]
            )
            for data, calls in ((convert(rows), 1), (convert(rows[:1]), 300)):

                def predict(model, data=data, calls=calls):
                    return lambda: [model.predict(data) for _ in range(calls)]

                case = f"{len(data):,} row(s) from {form}, depth {depth or 'unlimited'}"
                print_pair(
                    case,
                    warm_timed(predict(ours))[0] / calls,
                    "scikit-learn",
                    timed(predict(theirs), 5)[0] / calls,
                )
