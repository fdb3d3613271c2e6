"""Extra rows near the real ones, labelled by the forest (after Breiman and Shang 1996, Buciluă et al. 2006).

A tree that grows on real rows alone soon has too few in a node to choose well. On these it never does.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plaintree.auto.forest import Forest
from plaintree.data.table import Array, Column, Kind, Table
from plaintree.data.training import TrainingSet
from plaintree.grow.costs import weigh_by_costs

_EXTRA_ROWS = 10_000
_EXTRA_ROWS_PER_ROW = 100
_EXTRA_CELLS = 2_000_000
_NEIGHBOURS = 10
_PAIRS = 2_000_000  # Of rows that are compared in looking for neighbours.
_JITTER = 0.6  # As a share of the distance between a row and its neighbour.
# The real rows' weight beside the extra rows' 1. It falls where the forest finds the labels noisy, and is
# higher in regression, where a forest's averages fall short of the extremes.
_REAL_WEIGHT, _REAL_VALUE_WEIGHT = 0.25, 0.7
_HALVING = 10
_LEAST_SHARE = 0.02  # A second class with less is left out.


class Lesson(NamedTuple):
    """Rows to grow on. One with two likely classes stands twice, weighted by their shares."""

    data: TrainingSet
    firsts: Array  # Where each distinct row begins.

    @classmethod
    def of_real_rows(cls, data: TrainingSet) -> "Lesson":
        return cls(data, np.arange(data.table.n_rows))


def unevenness(data: TrainingSet) -> float:
    """How many times noisier than equal rows the weights and costs make a mean (Kish's design effect)."""
    weights = weigh_by_costs(data).weights
    return 1.0 if weights is None else float(np.square(weights / weights.mean()).mean())


def make_lesson(data: TrainingSet, forest: Forest, random: np.random.Generator) -> Lesson:
    n_rows, columns = data.table.n_rows, data.table.columns
    n_copies = max(1, min(_EXTRA_ROWS // n_rows, _EXTRA_ROWS_PER_ROW, _EXTRA_CELLS // data.n_cells))
    bases = np.tile(np.arange(n_rows), n_copies)
    neighbours = _neighbours(forest.leaves, min(_NEIGHBOURS, n_copies), random)
    donors = neighbours[bases, random.integers(neighbours.shape[1], size=len(bases))]
    # Every value is some real row's, so a cell is given by the number of that row.
    seeds = random.spawn(len(columns))
    sources = forest.workers.map(
        lambda pair: _mix(pair[0], bases, donors, pair[1]), list(zip(columns, seeds, strict=True))
    )
    answers = forest.answers(_table_of(data.table, sources))

    real_weights = np.ones(n_rows) if data.weights is None else data.weights
    if data.target.outcome.n_classes:
        targets = np.argsort(-answers, axis=1, kind="stable")[:, :2]
        shares = np.take_along_axis(answers, targets, axis=1)
        shares[:, 1:] *= shares[:, 1:] >= _LEAST_SHARE
        shares *= forest.class_factors[targets] / shares.sum(axis=1, keepdims=True)
    else:
        targets, shares = answers, np.ones_like(answers)
    emphasis = _REAL_WEIGHT if data.target.outcome.n_classes else _REAL_VALUE_WEIGHT
    emphasis /= (1 + forest.shrinking / _HALVING) * unevenness(data)
    extra, ranks = shares.nonzero()
    extra_weights = shares[extra, ranks] * forest.weights[bases[extra]]
    lesson = replace(
        data,
        table=_table_of(data.table, [np.append(np.arange(n_rows), source[extra]) for source in sources]),
        target=replace(data.target, values=np.append(data.target.values, targets[extra, ranks])),
        weights=np.append(real_weights * n_copies * emphasis, extra_weights),
    )
    return Lesson(lesson, np.append(np.arange(n_rows), n_rows + np.flatnonzero(ranks == 0)))


def _neighbours(leaves: Array, count: int, random: np.random.Generator) -> Array:
    """For each row, the others that share most of its leaves; so no distance between values is needed.

    In a large table, rows are compared only within blocks of those that the first trees keep together.
    """
    n_rows = leaves.shape[1]
    size = min(n_rows, max(_PAIRS // n_rows, 4 * count))
    shuffled = random.permutation(n_rows)
    order = shuffled[np.lexsort(leaves[:2, shuffled])]
    blocks = np.resize(order, (-(-n_rows // size), size))
    closeness = np.zeros((*blocks.shape, size), np.int8)
    for in_tree in leaves.astype(np.min_scalar_type(leaves.max())):
        in_blocks = in_tree[blocks]
        closeness += (in_blocks[:, :, None] == in_blocks[:, None, :]).view(np.int8)
    closeness[:, np.arange(size), np.arange(size)] = -1
    # Each row settles its ties in its own way, so that no row becomes everyone's neighbour.
    turns = (np.arange(size, dtype=np.int32) - np.arange(size, dtype=np.int32)[:, None]) % size
    nearest = np.sort((turns - closeness * np.int32(size)).argpartition(min(count, size - 1))[..., :count])
    neighbours = np.empty((n_rows, nearest.shape[-1]), np.intp)
    neighbours[order] = np.take_along_axis(blocks[:, None, :], nearest, axis=2).reshape(blocks.size, -1)[
        :n_rows
    ]
    return neighbours


def _mix(column: Column, bases: Array, donors: Array, random: np.random.Generator) -> Array:
    """For each extra row, the real row whose value it takes: its base's or its donor's, or one nearby."""
    sources = np.where(random.random(len(bases), np.float32) < 0.5, donors, bases)
    if column.feature.kind == Kind.CATEGORY:
        return sources
    known = np.flatnonzero(~column.is_missing())
    if not len(known):
        return sources
    order = known[column.values[known].argsort()]
    # Equal values share their middle rank, whichever way the sort left them.
    ordered = column.values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    sizes = np.diff(starts, append=len(order))
    ranks = np.full(len(column.values), np.nan)
    ranks[order] = (starts + (sizes - 1) / 2).repeat(sizes)
    moved = ranks[sources] + random.standard_normal(len(bases), np.float32) * _JITTER * (
        ranks[bases] - ranks[donors]
    )
    return np.where(
        np.isnan(moved), sources, order.take(np.rint(np.nan_to_num(moved)).astype(np.intp), mode="clip")
    )


def _table_of(table: Table, sources: list[Array]) -> Table:
    columns = [
        column._replace(is_declared=True).take(rows)
        for column, rows in zip(table.columns, sources, strict=True)
    ]
    return Table(columns, len(sources[0]), table.is_named)
