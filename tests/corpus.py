"""Reads the reference corpus: public data sets with the trees that Weka and rpart grow on them."""

import json

import numpy as np
import pandas as pd
from sklearn.base import clone

NOMINAL = ["weather.nominal", "contact-lenses", "vote", "soybean", "breast-cancer"]
CLASSIFICATION = [
    *NOMINAL,
    "weather.numeric",
    "iris",
    "labor",
    "credit-g",
    "diabetes",
    "glass",
    "ionosphere",
    "segment-challenge",
]
REGRESSION = ["cpu.with.vendor", "servo", "ozone"]
WITH_FOLDS = [
    "iris",
    "vote",
    "soybean",
    "breast-cancer",
    "credit-g",
    "diabetes",
    "glass",
    "ionosphere",
    "segment-challenge",
]
RPART = {"min_samples_split": 20, "min_samples_leaf": 7, "cp": 0.01, "missing": "surrogate", "max_depth": 30}
LOAN_COSTS = {("bad", "good"): 5, ("good", "bad"): 1}


class Corpus:
    def __init__(self, folder):
        self.folder = folder
        self.manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))

    def path(self, name):
        return self.folder / "data" / f"{name}.csv"

    def load(self, name):
        """X and y, with the declared levels and classes in their order."""
        entry = self.manifest[name]
        levels = entry["nominal"] | ({entry["target"]: entry["classes"]} if entry["classes"] else {})
        text = pd.read_csv(self.path(name), dtype=object, keep_default_na=False, na_values=[""])
        frame = pd.DataFrame(
            {
                column: pd.Categorical(values, levels[column])
                if column in levels
                else [float(v) for v in values]
                for column, values in text.items()
            }
        )
        return frame[entry["features"]], frame[entry["target"]]

    def reference(self, name, peer):
        return json.loads((self.folder / "reference" / f"{name}.{peer}.json").read_text(encoding="utf-8"))

    def folds(self, name):
        return np.array(json.loads((self.folder / "folds" / f"{name}.json").read_text())["fold"])


def cross_validated(model, X, y, folds):
    """Each row's prediction and probabilities from the model fitted without its fold, and the mean size."""
    predictions, shares, sizes = [], [], []
    for fold in np.unique(folds):
        fitted = clone(model).fit(X[folds != fold], y[folds != fold])
        predictions.append(fitted.predict(X[folds == fold]))
        shares.append(getattr(fitted, "predict_proba", fitted.predict)(X[folds == fold]))
        sizes.append(fitted.get_n_leaves())
    order = np.argsort(np.argsort(folds, kind="stable"))
    return np.concatenate(predictions)[order], np.concatenate(shares)[order], np.mean(sizes)
