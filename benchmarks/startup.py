"""Whole processes on small files, and the one-time compile."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.datasets import corpus, random_table
from benchmarks.timing import print_pair, print_row, seconds_text, timed

TENNIS = Path(__file__).parent.parent / "examples" / "play-tennis.csv"


def run(quick):
    with tempfile.TemporaryDirectory() as folder:

        def python(*words, cache="cache", repeats=7, kernels="auto"):
            environment = os.environ | {
                "PLAINTREE_KERNELS": kernels,
                "NUMBA_CACHE_DIR": f"{folder}/{cache}",
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": f"{folder}/bytecode",
            }
            command = [sys.executable, *map(str, words)]
            return timed(
                lambda: subprocess.run(command, env=environment, capture_output=True, check=True), repeats, 60
            )[0]

        importing = python("-c", "import sklearn.tree")
        print_pair(
            "fit play-tennis, nothing compiled",
            python("-m", "plaintree", "fit", TENNIS),
            "import sklearn",
            importing,
        )
        source = corpus()
        for algorithm in ["c4.5", "cart", "auto"] if source else []:
            words = "-m", "plaintree", "fit", source.path("credit-g"), "--algorithm", algorithm
            python(*words, repeats=1, kernels="compiled")  # So small a fit may not fill the cache by itself.
            seconds = python(*words)
            print_pair(f"fit credit-g, {algorithm}, warm cache", seconds, "import sklearn", importing)

        X, y = random_table(20_000, 10)
        pd.DataFrame(X).add_prefix("x").assign(kind=(X[:, 1] > 0).astype(str), y=y).to_csv(
            f"{folder}/table.csv", index=False
        )
        for algorithm in ["cart"] if quick else ["c4.5", "cart", "auto"]:
            words = "-m", "plaintree", "fit", f"{folder}/table.csv", "--algorithm", algorithm
            cold, warm = (python(*words, cache=algorithm, repeats=repeats) for repeats in (1, 2))
            print_row(f"one-time compile for {algorithm}", "plaintree", seconds_text(cold - warm))
