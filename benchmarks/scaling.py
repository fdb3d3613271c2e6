"""Outputs of trees with 10,000 and 100,000 leaves. Time for each leaf should stay about the same."""

import tempfile
from pathlib import Path

from benchmarks.datasets import random_values
from benchmarks.timing import print_row, seconds_text, timed
from plaintree import CARTRegressor, load


def run(quick):
    sizes, times = [1000, 10_000] if quick else [10_000, 100_000], {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.json"
        for n_leaves in sizes:
            X, y = random_values(n_leaves, 4)
            model = CARTRegressor(pruning=None).fit(X, y)
            for name, action in outputs(model, X, y, path).items():
                times.setdefault(name, []).append(timed(action, 2, patience=1)[0])
    print_row("output", "", *(f"{size:,}" for size in sizes), "growth")
    for name, (small, large) in times.items():
        print_row(name, "", seconds_text(small), seconds_text(large), f"{large / small:.1f}×")


def outputs(model, X, y, path):
    return {
        "text": lambda: str(model.tree_),
        "save": lambda: model.save(path),
        "load": lambda: load(path),
        "rules": lambda: model.rules().to_text(len(X)),
        "reasons, a row for each leaf": lambda: model.why(X).lines(),
        "steps, of a twentieth of the nodes": lambda: str(model.steps(X, y, max_nodes=len(X) // 10)),
        "picture, unfolded": lambda: model.plot(max_nodes=2 * len(X)).save(path.with_suffix(".svg")),
        "SQL": lambda: model.export("sql", dialect="sqlite", table="t"),
        "Python": lambda: model.export("python"),
        "ONNX": lambda: model.export("onnx"),
    }
