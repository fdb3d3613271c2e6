"""Impurities of nodes whose rows have changed since they were grown."""

import numpy as np

from plaintree.data.table import Array
from plaintree.grow.rules import CRITERIA
from plaintree.kernels.describe import measure_counts


def class_impurities(counts: Array, criterion: str) -> Array:
    """One for each row of class weights."""
    impurities = np.empty(len(counts))
    measure_counts(
        CRITERIA[criterion], np.zeros(1), np.array(counts, np.float64), impurities, steps=2 * counts.size
    )
    return impurities
