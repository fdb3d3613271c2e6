"""Finds a first split that gains little by itself but much with the splits below it, as in XOR."""

from dataclasses import replace

import numpy as np

from plaintree.data.table import Array, Column
from plaintree.data.training import TrainingSet
from plaintree.grow.grower import Grower
from plaintree.prune.cost_complexity import impurity_risks
from plaintree.settings import Settings
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

_ROWS = 2000
_MOST_COLUMNS = 200  # The work grows with the square of their number.
_LEAD = 1.5  # How many times the greedy two levels' gain it must reach.
_LEAST_GAIN = 0.1  # As a share of the root's loss.


def halves_of(column: Column) -> Array:
    """A mask of the rows up to the column's median; gaps are not among them."""
    is_known = ~column.is_missing()
    values = np.sort(column.values[is_known])
    if not len(values):
        return is_known
    median = values[len(values) // 2]
    return is_known & (column.values < median if median == values[-1] else column.values <= median)


def look_ahead(
    data: TrainingSet, settings: Settings, random: np.random.Generator, is_eager: bool
) -> Array | None:
    """The halves of the column that two levels favour, if those beat the greedy two levels by far.

    With `is_eager`, they need not beat them.
    """
    if len(data.table.columns) > _MOST_COLUMNS:
        return None
    sample = (
        data
        if data.table.n_rows <= _ROWS
        else data.take(np.sort(random.choice(data.table.n_rows, _ROWS, False)))
    )
    grower = Grower(sample, replace(settings, max_depth=1), Workers(1, 0))
    losses = []
    for column in sample.table.columns:
        half = halves_of(column)
        is_split = half.any() and not half.all()
        losses.append(_loss(grower.grow(half)) + _loss(grower.grow(~half)) if is_split else np.inf)
    grower.settings = replace(settings, max_depth=2)
    greedy = grower.grow()
    whole = impurity_risks(greedy)[0] * greedy.root.weight
    if whole - min(losses) <= max(_LEAD * (not is_eager) * (whole - _loss(greedy)), _LEAST_GAIN * whole):
        return None
    return halves_of(data.table.columns[int(np.argmin(losses))])


def _loss(tree: Tree) -> float:
    return impurity_risks(tree)[tree.is_leaf].sum() * tree.root.weight
