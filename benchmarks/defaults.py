"""Default fits, pruning included, beside J48, C5.0 and scikit-learn."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import corpus, flights, random_table
from benchmarks.timing import THREADS, print_pair, timed, warm_timed
from plaintree import AutoTreeClassifier, C45Classifier, CARTClassifier

C50 = """
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
seconds <- system.time(tree <- C50::C5.0(rows[-ncol(rows)], factor(rows[[ncol(rows)]])))[["elapsed"]]
cat(seconds, tree$size)
"""


def j48(X, y, folder):
    """Seconds by Weka's own clock, and leaves. Set WEKA_JAR if it is not where Debian puts it."""
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    if not (jar.exists() and shutil.which("java")):
        return None, None
    header = "".join(f"@attribute x{index} numeric\n" for index in range(X.shape[1]))
    rows = pd.DataFrame(X).assign(y=y).to_csv(header=False, index=False)
    (folder / "rows.arff").write_text(f"@relation rows\n{header}@attribute y {{0,1}}\n@data\n{rows}")
    command = [
        "java",
        "-Xmx8g",
        "-cp",
        jar,
        "weka.classifiers.trees.J48",
        "-t",
        folder / "rows.arff",
        "-no-cv",
    ]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.search(r"build model: (\S+)", text)[1]), int(re.search(r"Leaves\s*:\s*(\d+)", text)[1])


def c50(X, y, folder):
    """Seconds by R's own clock, and leaves. Needs Rscript on the PATH, with the package C50."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(C50)"], capture_output=True).returncode
    ):
        return None, None
    X.assign(late=y).to_csv(folder / "rows.csv", index=False)
    (folder / "fit.R").write_text(C50)
    seconds, leaves = subprocess.run(
        ["Rscript", folder / "fit.R", folder / "rows.csv"], capture_output=True, check=True
    ).stdout.split()
    return float(seconds), int(leaves)


def compare(case, estimator, X, y, peer, result):
    seconds, model = warm_timed(lambda: estimator(n_jobs=THREADS).fit(X, y), 3)
    n_filled = int((model.tree_.is_leaf & (model.tree_.nodes["n_rows"] > 0)).sum())
    print_pair(case, seconds, peer, result[0], leaves=(n_filled, result[1]))


def run(quick):
    n_rows = 20_000 if quick else 200_000
    X, y = random_table(n_rows, 20)
    seconds, tree = timed(lambda: DecisionTreeClassifier().fit(X, y))
    for estimator in (CARTClassifier, AutoTreeClassifier):
        compare(
            f"{estimator.__name__}(), {n_rows:,} × 20",
            estimator,
            X,
            y,
            "one unpruned fit",
            (seconds, tree.get_n_leaves()),
        )
    with tempfile.TemporaryDirectory() as folder:
        X, y = X[: n_rows // 2], y[: n_rows // 2]
        compare(f"C45Classifier(), {len(X):,} × 20", C45Classifier, X, y, "J48", j48(X, y, Path(folder)))
        X, y = (part[:: 10 if quick else 1] for part in flights())
        compare(f"C45Classifier(), {len(X):,} flights", C45Classifier, X, y, "C5.0", c50(X, y, Path(folder)))
    if source := corpus():
        X, y = source.load("credit-g")
        one_hot = pd.get_dummies(X)
        alphas = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(one_hot, y).ccp_alphas
        search = GridSearchCV(
            DecisionTreeClassifier(random_state=0), {"ccp_alpha": alphas[:: len(alphas) // 20][-20:]}, cv=5
        )
        seconds, _ = timed(lambda: search.fit(one_hot, y))
        compare(
            "AutoTreeClassifier(), credit-g",
            AutoTreeClassifier,
            X,
            y,
            "GridSearchCV",
            (seconds, search.best_estimator_.get_n_leaves()),
        )
