"""Reads the reference corpus: public data sets with the trees that Weka and rpart grow on them."""

import json

import numpy as np
import pandas as pd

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
