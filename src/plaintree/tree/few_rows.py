"""A short cut for predicting a few rows of a frame, where reading it column by column is most of the cost."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plaintree.data.arrays import EXACT_FLOATS
from plaintree.data.table import Array, Feature

_FEW_ROWS = 64


class FewRows:
    """Takes only plain numbers and exact levels. Anything else is left to the general way."""

    def __init__(self, features: Sequence[Feature], used: list[int]) -> None:
        self.names = [feature.name for feature in features]
        self.used = used
        self.codes = [
            {level: float(code) for code, level in enumerate(features[column].levels)} | {None: math.nan}
            if features[column].has_levels
            else None
            for column in used
        ]

    def matrix(self, data: Any) -> Array | None:
        """The used columns as floats, or None."""
        rows = self._rows(data)
        if not rows or not self.used:
            return None
        cells = []
        for row in rows:
            for column, codes in zip(self.used, self.codes, strict=True):
                value = row[column]
                kind = type(value)
                if codes is not None:
                    if (kind is not str and kind is not int and value is not None) or value not in codes:
                        return None
                    value = codes[value]
                elif value is None:
                    value = math.nan
                elif kind is not float and (kind is not int or abs(value) > EXACT_FLOATS):
                    return None
                cells.append(value)
        return np.array(cells, np.float64).reshape(len(rows), -1)

    def _rows(self, data: Any) -> Sequence[Sequence[Any]]:
        kind = type(data)
        if kind is list and len(data) <= _FEW_ROWS:
            if all(type(row) is dict and all(map(row.__contains__, self.names)) for row in data):
                return [[row[name] for name in self.names] for row in data]
        elif kind.__name__ == "DataFrame" and kind.__module__.startswith("polars"):
            if data.height <= _FEW_ROWS and data.columns == self.names:
                return data.rows()
        elif kind.__name__ == "DataFrame" and kind.__module__.startswith("pandas"):
            is_ours = len(data) <= _FEW_ROWS and data.columns.tolist() == self.names
            return data.to_numpy(object).tolist() if is_ours else ()
        return ()
