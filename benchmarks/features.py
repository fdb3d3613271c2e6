"""Each feature through each interface, on a small and a large mixed table.

The peer is one unpruned scikit-learn fit on the rows as numbers, alone and as a whole process.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import customers
from benchmarks.files import PEER_FIT, measure
from benchmarks.timing import THREADS, print_row, seconds_text, timed, warm_timed
from plaintree import AutoTreeClassifier, C45Classifier, CARTClassifier

UNPRUNED = "--algorithm cart --pruning none"
WIDTHS = (28, 8, 10, 10, 10, 13)

# By name: the call on a fitted C4.5 model and its rows, and the command.
FEATURES = {
    "CART, unpruned": (
        lambda _, X, y: CARTClassifier(pruning=None, n_jobs=THREADS).fit(X, y),
        f"fit rows.csv {UNPRUNED}",
    ),
    "C4.5": (
        lambda _, X, y: C45Classifier(n_jobs=THREADS).fit(X, y),
        "fit rows.csv --algorithm c4.5 -o model.json",
    ),
    "CART, cross-validated": (
        lambda _, X, y: CARTClassifier(n_jobs=THREADS).fit(X, y),
        "fit rows.csv --algorithm cart",
    ),
    "the search": (lambda _, X, y: AutoTreeClassifier(n_jobs=THREADS).fit(X, y), "fit rows.csv"),
    "predict": (lambda model, X, y: model.predict(X), "predict model.json rows.csv"),
    "reasons": (lambda model, X, y: model.why(X).lines(), "predict model.json rows.csv --why"),
    "steps": (lambda model, X, y: str(model.steps(X, y)), "steps rows.csv --algorithm c4.5"),
    "report": (
        lambda model, X, y: model.report(X, y)._repr_html_(),
        "report rows.csv --algorithm c4.5 -o report.html",
    ),
}


def as_numbers(X):
    texts = {name: X[name].factorize()[0] for name in ("plan", "town")}
    return X.assign(**texts, joined=X["joined"].astype(np.int64)).to_numpy(float)


def run(quick):
    print_row("feature", "rows", "array", "pandas", "polars", "command line", widths=WIDTHS)
    for n_rows in (1000, 20_000 if quick else 200_000):
        with tempfile.TemporaryDirectory() as folder:
            run_size(n_rows, Path(folder))


def run_size(n_rows, folder):
    X, y = customers(n_rows)
    X.assign(status=y).to_csv(folder / "rows.csv", index=False)
    forms = [(as_numbers(X), y.to_numpy(str)), (X, y), (pl.from_pandas(X), pl.from_pandas(y))]
    models = [C45Classifier(n_jobs=THREADS).fit(*form) for form in forms]
    for name, (call, command) in FEATURES.items():
        times = [
            warm_timed(lambda model=model, form=form, call=call: call(model, *form), 2)[0]
            for model, form in zip(models, forms, strict=True)
        ]
        times.append(measure(folder, "-m", "plaintree", *command.split(), patience=0)[0])
        print_row(name, f"{n_rows:,}", *map(seconds_text, times), widths=WIDTHS)
    peer = timed(lambda: DecisionTreeClassifier().fit(*forms[0]))[0]
    process = measure(folder, "-c", PEER_FIT, "rows.csv", "model.pickle", 10**6, patience=0)[0]
    print_row(
        "scikit-learn, unpruned",
        f"{n_rows:,}",
        seconds_text(peer),
        "",
        "",
        seconds_text(process),
        widths=WIDTHS,
    )
