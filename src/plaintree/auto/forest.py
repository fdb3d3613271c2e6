"""A random forest of our own trees, which the small tree learns to imitate."""

from dataclasses import replace

import numpy as np

from plaintree.data.table import NANOSECONDS, Array, Column, Feature, Kind, Table
from plaintree.data.training import TrainingSet
from plaintree.grow.grower import Grower
from plaintree.settings import Settings
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

_SHARE_OF_ROWS = 0.6
_MOST_TREES, _FEWEST_TREES = 64, 12
_CELLS_FOR_ALL_TREES = 50_000_000
_SHRINKING = np.array([0.0, 3, 10, 30, 100])
_JUDGED_ROWS = 20_000
_ROWS_PER_LEAF_ROW = 20_000  # Leaves grow with the table, which saves time and loses nothing.


class Forest:
    def __init__(
        self, data: TrainingSet, settings: Settings, workers: Workers, random: np.random.Generator
    ) -> None:
        data = replace(data, table=_in_floats(data.table), directions=None)
        n_rows = data.table.n_rows
        # Pure leaves would ignore what weights say of whole classes, so that part is applied to the answers.
        self.class_factors = np.ones(max(data.target.outcome.n_classes, 1))
        if data.weights is not None and settings.is_classification:
            labels, n_classes = data.target.values.astype(np.intp), data.target.outcome.n_classes
            sizes = np.bincount(labels, minlength=n_classes)
            self.class_factors = np.bincount(labels, data.weights, n_classes) / np.maximum(sizes, 1)
            data = replace(data, weights=data.weights / self.class_factors[labels])
        self.weights = np.ones(n_rows) if data.weights is None else data.weights
        n_trees = max(_FEWEST_TREES, min(_MOST_TREES, _CELLS_FOR_ALL_TREES // data.n_cells))
        plain = Settings.of(
            "cart",
            settings.is_classification,
            criterion=settings.criterion,
            max_features="sqrt" if settings.is_classification else 0.5,
            min_samples_leaf=(1 if settings.is_classification else 2) + n_rows // _ROWS_PER_LEAF_ROW,
        )
        grower = Grower(data, plain, workers.for_cells(data.n_cells))
        self.workers = workers
        matrix = _matrix(data.table)
        trees, is_unseen = [], np.empty((n_trees, n_rows), bool)
        self.leaves = np.empty((n_trees, n_rows), np.int32)
        for index in range(n_trees):
            is_unseen[index] = random.random(n_rows) > _SHARE_OF_ROWS
            is_unseen[index, index % n_rows] = False
            grower.settings = replace(plain, random_state=int(random.integers(2**31)))
            trees.append(grower.grow(~is_unseen[index], f"Growing a forest, tree {index + 1} of {n_trees}"))
            self.leaves[index] = trees[-1].router.reach(trees[-1].router.as_coded(matrix), workers.count)

        # Costs put the decision in a tail of the probabilities, which shrinking would distort.
        strengths = _SHRINKING if data.target.outcome.costs is None else _SHRINKING[:1]
        # Each row is judged by the trees that did not see it, under each strength of shrinking.
        self.judged = judged = np.flatnonzero(is_unseen.any(axis=0))[:: 1 + n_rows // _JUDGED_ROWS]
        shares = is_unseen[:, judged] / is_unseen[:, judged].sum(axis=0)
        unseen = np.zeros((len(judged), len(strengths), trees[0].values.shape[1]))
        for tree, leaves, share in zip(trees, self.leaves, shares, strict=True):
            unseen += _shrunk(tree, strengths)[leaves[judged]] * share[:, None, None]
        truth = data.target.values[judged, None]
        truth = truth == np.arange(unseen.shape[2]) if settings.is_classification else truth
        best = int(np.argmin(self.weights[judged] @ np.square(unseen - truth[:, None]).sum(axis=2)))
        self.shrinking = _SHRINKING[best]
        self.trees = [
            replace(tree, estimates=_shrunk(tree, _SHRINKING[best : best + 1])[:, 0]) for tree in trees
        ]
        self.unseen_answers = unseen[:, best] * self.class_factors / self.class_factors.max()

    def answers(self, table: Table) -> Array:
        matrix = _matrix(_in_floats(table))

        def average(rows: tuple[int, int]) -> Array:
            total = np.zeros((rows[1] - rows[0], self.unseen_answers.shape[1]))
            for tree in self.trees:
                total += tree.router.answers(tree.router.as_coded(matrix[slice(*rows)]), 1)
            return total / len(self.trees)

        return np.concatenate(self.workers.map(average, self.workers.ranges(table.n_rows, 1 << 14)))


def _shrunk(tree: Tree, strengths: Array) -> Array:
    """By node and strength: answers that follow a split as far as its rows justify (Agarwal et al. 2022)."""
    rows = tree.nodes["n_rows"][tree.parents, None]
    steps = (tree.answers - tree.answers[tree.parents])[:, None] * (rows / (rows + strengths))[:, :, None]
    steps[0] = tree.answers[0]
    for layer in tree.layers():
        steps[layer] += steps[tree.parents[layer]]
    return steps


def _in_floats(table: Table) -> Table:
    """The forest only advises, so it may round times and very large whole numbers."""

    def converted(column: Column) -> Column:
        if column.feature.has_levels or column.values.dtype.kind == "f":
            return column
        values = column.values.astype(np.float64)
        if column.feature.kind != Kind.NUMBER:
            values *= NANOSECONDS[np.datetime_data(column.values.dtype)[0]]
        return Column(Feature(column.name), np.where(column.is_missing(), np.nan, values))

    return table.with_columns([converted(column) for column in table.columns])


def _matrix(table: Table) -> Array:
    if table.matrix is not None:
        return table.matrix
    return np.column_stack([np.where(column.is_missing(), np.nan, column.values) for column in table.columns])
