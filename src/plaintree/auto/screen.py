"""Guards against columns of many thin levels, among whose subsets some always fit the noise."""

import math
from dataclasses import replace

import numpy as np

from plaintree.data.table import Column, Kind
from plaintree.data.target import Target
from plaintree.data.training import TrainingSet

_MANY_LEVELS = 12
_AMPLE_ROWS_PER_LEVEL = 50
_STANDARD_ERRORS = 2


def without_noise_levels(data: TrainingSet) -> tuple[TrainingSet, list[str]]:
    """Blank such columns where their levels differ no more than by chance. Also returns their names."""
    columns, names = list(data.table.columns), []
    for position, column in enumerate(columns):
        if column.feature.kind == Kind.CATEGORY and _is_noise(column, data.target):
            columns[position] = column._replace(values=np.full_like(column.values, -1))
            names.append(column.name)
    return (replace(data, table=data.table.with_columns(columns)) if names else data), names


def _is_noise(column: Column, target: Target) -> bool:
    """By the share of the target's variance that lies between the levels."""
    groups = column.values.astype(np.int64) + 1
    sizes = np.bincount(groups)
    n_rows, n_levels = len(groups), int(np.count_nonzero(sizes))
    if n_levels <= _MANY_LEVELS or n_rows >= _AMPLE_ROWS_PER_LEVEL * n_levels:
        return False
    if n_classes := target.outcome.n_classes:
        labels = target.values.astype(np.int64)
        cells, counts = np.unique(groups * n_classes + labels, return_counts=True)
        pooled = np.square(np.bincount(labels)).sum() / n_rows
        between, total = (np.square(counts) / sizes[cells // n_classes]).sum() - pooled, n_rows - pooled
    else:
        residuals = target.values - target.values.mean()
        between = (np.square(np.bincount(groups, residuals)) / np.maximum(sizes, 1)).sum()
        total = np.square(residuals).sum()
    by_chance = (n_levels - 1) / (n_rows - 1)
    standard_error = math.sqrt(2 * by_chance * (1 - by_chance) / (n_rows + 1))
    return bool(between <= (by_chance + _STANDARD_ERRORS * standard_error + 1e-9) * total)
