"""SHAP values, beside shap's TreeExplainer on the very same tree."""

from importlib.util import find_spec

from explained import tree_explainer

from benchmarks.datasets import random_values
from benchmarks.timing import THREADS, print_row, seconds_text, timed, warm_timed
from plaintree import CARTClassifier, CARTRegressor


def run(quick):
    if find_spec("shap") is None:
        print("Skipped: shap is not installed.")
        return
    X, values = random_values(10_000 if quick else 100_000, 20)
    ranks = values.argsort().argsort()
    cases = [
        ("regression", CARTRegressor, values, 4, 100_000),
        ("regression", CARTRegressor, values, 8, 10_000),
        ("2 classes", CARTClassifier, ranks * 2 // len(X), 8, 10_000),
        ("10 classes", CARTClassifier, ranks * 10 // len(X), 8, 10_000),
        ("2 classes", CARTClassifier, ranks * 2 // len(X), None, 500),
    ]
    print_row("tree and rows", "program", "time", "ratio", "max diff")
    for task, learner, y, depth, n_rows in cases:
        model = learner(max_depth=depth, pruning=None).fit(X, y)
        compare(f"{task}, {model.get_n_leaves():,} leaves", model, X[: n_rows // 10 if quick else n_rows])


def compare(title, model, rows):
    explainer = tree_explainer(model.tree_)
    theirs, expected = timed(lambda: explainer.shap_values(rows, check_additivity=False))
    print_row(f"{title}, {len(rows):,} rows", "shap", seconds_text(theirs))
    for n_jobs in (1, THREADS):
        ours, found = warm_timed(lambda n_jobs=n_jobs: model.set_params(n_jobs=n_jobs).shap_values(rows), 3)
        name = f"plaintree, {n_jobs} thr."
        print_row("", name, seconds_text(ours), f"{theirs / ours:.1f}×", f"{abs(found - expected).max():.0e}")
