"""Peak memory that a fit needs beyond its table. Linux only."""

import subprocess
import sys

from benchmarks.timing import THREADS, print_row

FIT = """
import sys
import numpy as np
from benchmarks.datasets import random_values
from plaintree import CARTClassifier, CARTRegressor

def status(name):
    return next(1024 * int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name))

n_rows, threads, depth, task = sys.argv[1:]
X, values = random_values(int(n_rows), 20)
cart, y = (CARTRegressor, values) if task == "values" else (CARTClassifier, values > 0)
model = cart(pruning=None, n_jobs=int(threads), max_depth=int(depth) or None)
model.fit(X[:20_000], y[:20_000])
open("/proc/self/clear_refs", "w").write("5")
before = status("VmRSS")
model.fit(X, y)
print((status("VmHWM") - before) / X.size, model.get_n_leaves())
"""


def run(quick):
    if sys.platform != "linux":
        print("skipped: needs /proc")
        return
    print_row("case", "", "bytes/cell", "leaves")
    cases = [(1_000_000, depth, task) for task in ("classes", "values") for depth in (8, 0)]
    for n_rows, depth, task in cases + (
        [] if quick else [(10_000_000, 8, "classes"), (10_000_000, 0, "classes")]
    ):
        command = [sys.executable, "-c", FIT, str(n_rows), str(THREADS), str(depth), task]
        per_cell, leaves = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        print_row(
            f"{n_rows:,} × 20, {task}, depth {depth or 'unlimited'}",
            "plaintree",
            f"{float(per_cell):.1f}",
            f"{int(leaves):,}",
        )
