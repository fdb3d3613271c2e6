"""Prediction: a user's rows are coded as the tree's tests expect, and sent down it."""

from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plaintree.data.arrays import as_category, as_numbers
from plaintree.data.convert import as_table
from plaintree.data.table import NANOSECONDS, Array, Column, Feature, Kind, Table
from plaintree.errors import DataError
from plaintree.kernels.layout import THRESHOLD
from plaintree.kernels.route import LANES, SHORTCUT, Routes, route, spread
from plaintree.tree.few_rows import FewRows
from plaintree.workers import Workers

if TYPE_CHECKING:
    from plaintree.tree.tree import Tree

_ROWS_PER_TASK = 1 << 16
_VISITS_PER_BATCH = 1 << 18


class Coded(NamedTuple):
    """Rows as floats, with the tree's tests restated for them."""

    matrix: Array
    routes: Routes

    def take(self, rows: Array) -> "Coded":
        return Coded(self.matrix[rows], self.routes)

    def down_to(self, node: int) -> "Coded":
        """With every node from this one on taken as a leaf."""
        nodes, shortcuts = self.routes.nodes.copy(), self.routes.shortcuts.copy()
        nodes["n_children"][node:] = 0
        shortcuts["threshold"][node:], shortcuts["first_child"][node:] = np.inf, np.arange(node, len(nodes))
        return Coded(self.matrix, self.routes._replace(nodes=nodes, shortcuts=shortcuts))


class Visits(NamedTuple):
    """Which rows reach which nodes, and with what share of themselves."""

    rows: Array
    nodes: Array
    shares: Array


class Router:
    def __init__(self, tree: "Tree") -> None:
        self.tree = tree
        self._names = {feature.name: None for feature in tree.features}
        self._used: list[int] = np.unique(tree.tests["column"]).tolist()
        self._takes_floats = not tree.tests["remainder"].any() and all(
            tree.features[column].kind == Kind.NUMBER for column in self._used
        )
        is_plain = not tree.tests["remainder"].any() and not any(
            tree.features[column].is_time for column in self._used
        )
        self._few_rows = FewRows(tree.features, self._used) if is_plain and tree.is_named else None
        self._cuts: dict[int, list[int | float]] = {}
        self._routes: dict[tuple[int, ...] | None, Routes] = {}

    def code(self, data: Any, n_jobs: int | None = None, owner: str = "the model") -> Coded:
        """Match columns by name if both sides have names, and by position otherwise."""
        tree = self.tree
        matrix = data if type(data) is np.ndarray and data.ndim == 2 and data.flags.aligned else None
        if (
            matrix is None
            and self._few_rows is not None
            and (cells := self._few_rows.matrix(data)) is not None
        ):
            return Coded(cells, self._routes_for(()))
        if matrix is None or matrix.dtype not in (np.float64, np.float32) or not self._takes_floats:
            data = as_table(data, n_jobs, self._names if tree.is_named else None)
            is_in_order = not (data.is_named and tree.is_named) or data.names == list(self._names)
            matrix = data.matrix if self._takes_floats and is_in_order else None
        if matrix is not None:
            self._check_width(matrix.shape[1], owner)
            return self.as_coded(matrix)

        columns = self.columns_of(data, owner)
        coded = np.zeros((max(len(self._used), 1), data.n_rows))

        def fill(position: int) -> bool:
            """Returns whether the column is given by ranks."""
            index = self._used[position]
            column = as_feature(columns[index], tree.features[index])
            if column.feature.has_levels:
                coded[position] = column.values
                coded[position, column.values < 0] = np.nan
            elif column.values.dtype.kind == "f" and not self._has_wide_cuts(index):
                coded[position] = column.values
            else:
                coded[position] = self._count_cuts_below(index, column)
                return True
            return False

        with Workers(n_jobs, coded.size // 4) as workers:
            are_ranked = workers.map(fill, range(len(self._used)))
        return Coded(coded.T, self._routes_for(tuple(compress(self._used, are_ranked))))

    def as_coded(self, matrix: Array) -> Coded:
        """Take a float matrix of all the columns as it is: numbers, and levels by their positions."""
        return Coded(matrix, self._routes_for(None))

    def columns_of(self, table: Table, owner: str = "the model") -> list[Column]:
        """The table's columns, in the order of the tree's features."""
        if not (self.tree.is_named and table.is_named):
            self._check_width(len(table.columns), owner)
            return table.columns
        by_name = dict(zip(table.names, table.columns, strict=True))
        absent = [name for name in self._names if name not in by_name]
        if absent:
            listed = ", ".join(map(repr, absent[:5])) + (f" and {len(absent) - 5} more" if absent[5:] else "")
            raise DataError(
                f"The data lacks the column{'s' if absent[1:] else ''} {listed}, which {owner} needs."
            )
        return [by_name[name] for name in self._names]

    def _check_width(self, n_columns: int, owner: str) -> None:
        expected = len(self.tree.features)
        if n_columns != expected:
            raise DataError(
                f"X has {n_columns} features, but {owner} is expecting {expected} features as input."
            )

    def _threshold_tests(self, column: int) -> Array:
        return np.flatnonzero((self.tree.tests["column"] == column) & (self.tree.tests["kind"] == THRESHOLD))

    def _has_wide_cuts(self, column: int) -> bool:
        return not self._takes_floats and bool(
            self.tree.tests["remainder"][self._threshold_tests(column)].any()
        )

    def _cuts_of(self, column: int) -> list[int | float]:
        if column not in self._cuts:
            self._cuts[column] = sorted({self.tree.threshold(test) for test in self._threshold_tests(column)})
        return self._cuts[column]

    def _count_cuts_below(self, index: int, column: Column) -> Array:
        """Stands in for values that floats cannot hold: it compares with the cuts' ranks as they would."""
        values, cuts = column.values, self._cuts_of(index)
        if values.dtype.kind == "M":
            tick = NANOSECONDS[np.datetime_data(values.dtype)[0]]
            values, cuts = values.view(np.int64), [cut // tick for cut in cuts]
        if values.dtype.kind in "iu":
            limits = np.iinfo(values.dtype)
            inside = [int(cut // 1) for cut in cuts if limits.min <= cut < limits.max]
            counts = np.array(inside, values.dtype).searchsorted(values) + sum(
                cut < limits.min for cut in cuts
            )
        else:
            known = np.where(column.is_missing(), 0, values).astype(object)
            counts = np.array(cuts, object).searchsorted(known)
        return np.where(column.is_missing(), np.nan, counts)

    def _routes_for(self, ranked: tuple[int, ...] | None) -> Routes:
        """Routes for the user's own matrix (None), or for one of the used columns with some ranked."""
        if ranked not in self._routes:
            tree = self.tree
            nodes, tests = np.array(tree.nodes), np.array(tree.tests)
            if ranked is not None:
                for column in ranked:
                    ranks = {cut: rank for rank, cut in enumerate(self._cuts_of(column))}
                    chosen = self._threshold_tests(column)
                    tests["threshold"][chosen] = [ranks[tree.threshold(test)] for test in chosen]
                tests["column"] = np.searchsorted(self._used, tests["column"])
            shortcuts = np.zeros(tree.n_nodes, SHORTCUT)
            shortcuts["threshold"] = np.inf
            shortcuts["first_child"] = np.where(tree.is_leaf, np.arange(tree.n_nodes), tree.first_child)
            splits = tests.take(nodes["first_test"][~tree.is_leaf])
            shortcuts["column"][~tree.is_leaf] = splits["column"]
            shortcuts["threshold"][~tree.is_leaf] = np.where(
                splits["kind"] == THRESHOLD, splits["threshold"], np.nan
            )
            self._routes[ranked] = Routes(nodes, tests, np.array(tree.levels), shortcuts)
        return self._routes[ranked]

    def reach(self, coded: Coded, n_jobs: int | None = None, starts: Array | None = None) -> Array:
        """Each row's leaf below its start, or else the node from which it takes several branches."""
        matrix, routes = coded
        reached = np.zeros(len(matrix), np.intp) if starts is None else starts.astype(np.intp)
        steps = 2 * len(matrix) * min(self.tree.depth + 1, 20)

        def run(rows: slice) -> None:
            route(matrix[rows], routes, reached[rows], np.empty(LANES, np.int64), steps=steps)

        if len(matrix) < _ROWS_PER_TASK // 4:
            run(slice(None))
        else:
            with Workers(n_jobs, 20 * len(matrix)) as workers:
                workers.map(run, [slice(*rows) for rows in workers.ranges(len(matrix), _ROWS_PER_TASK)])
        return reached

    def visits(
        self, coded: Coded, rows: Array | None = None, starts: Array | None = None
    ) -> Iterator[Visits]:
        """Every node that the rows reach, in batches of whole rows; by default all rows, from the root."""
        rows = np.arange(len(coded.matrix)) if rows is None else rows
        starts = np.zeros(len(rows), np.intp) if starts is None else starts
        steps = 4 * len(rows) * min(self.tree.depth + 1, 20)
        while len(rows):
            room = self.tree.n_nodes + min(_VISITS_PER_BATCH, len(rows) * self.tree.n_nodes)
            pairs, shares = np.empty((room, 2), np.intp), np.empty(room)
            count = spread(coded.matrix, coded.routes, rows, starts, pairs, shares, steps=steps)
            yield Visits(pairs[:count, 0], pairs[:count, 1], shares[:count])
            n_done = rows.searchsorted(pairs[count - 1, 0]) + 1
            rows, starts = rows[n_done:], starts[n_done:]

    def _shared_leaves(self, coded: Coded, reached: Array) -> Iterator[tuple[Visits, Array]]:
        """The leaves of the rows that took several branches, and where each row's begin."""
        if coded.routes.nodes["gap_child"][0] >= 0:  # Every split of a tree blends, or none does.
            return
        rows = np.flatnonzero(~self.tree.is_leaf[reached])
        for visits in self.visits(coded, rows, reached[rows]):
            at_leaf = self.tree.is_leaf[visits.nodes]
            leaves = Visits(*(values[at_leaf] for values in visits))
            yield leaves, np.flatnonzero(np.diff(leaves.rows, prepend=-1))

    def _blends(self, coded: Coded, reached: Array) -> Iterator[tuple[Array, Array]]:
        for leaves, firsts in self._shared_leaves(coded, reached):
            parts = self.tree.answers[leaves.nodes] * leaves.shares[:, None]
            yield leaves.rows[firsts], np.minimum(np.add.reduceat(parts, firsts), 1)  # Rounding can pass 1.

    def answers(self, coded: Coded, n_jobs: int | None = None) -> Array:
        """Each row's class shares, or its value in a single column."""
        reached = self.reach(coded, n_jobs)
        answers = self.tree.answers.take(reached, axis=0)
        for rows, blend in self._blends(coded, reached):
            answers[rows] = blend
        return answers

    def decisions(self, coded: Coded, n_jobs: int | None = None) -> Array:
        """Each row's class number or value."""
        reached = self.reach(coded, n_jobs)
        decisions = self.tree.decisions.take(reached)
        for rows, blend in self._blends(coded, reached):
            decisions[rows] = self.tree.decide(blend)
        return decisions

    def predictions(self, coded: Coded, n_jobs: int | None = None) -> Array:
        classes = self.tree.outcome.classes
        return (
            self.decisions(coded, n_jobs) if classes is None else classes.take(self.decisions(coded, n_jobs))
        )

    def leaves(self, coded: Coded, n_jobs: int | None = None) -> Array:
        """Each row's leaf. Of several, the one with the largest share, and the lowest number on a tie."""
        reached = self.reach(coded, n_jobs)
        for leaves, firsts in self._shared_leaves(coded, reached.copy()):
            sizes = np.diff(firsts, append=len(leaves.rows))
            largest = np.maximum.reduceat(leaves.shares, firsts).repeat(sizes)
            tied = np.where(leaves.shares >= largest * (1 - 1e-12), leaves.nodes, self.tree.n_nodes)
            reached[leaves.rows[firsts]] = np.minimum.reduceat(tied, firsts)
        return reached


def as_feature(column: Column, feature: Feature) -> Column:
    """A column read as a model's feature. A level that the feature lacks becomes a gap."""
    if feature.has_levels:
        column = as_category(column).with_levels(feature.levels)._replace(is_declared=True)
    else:
        column = _as_times(column, feature) if feature.is_time else as_numbers(column)
    return column if column.feature == feature else column._replace(feature=feature)


def _as_times(column: Column, feature: Feature) -> Column:
    if not column.feature.is_time:
        if not column.is_missing().all():
            raise DataError(f"Column {feature.name!r} should hold dates, but it holds numbers or text.")
        return Column(feature, np.full(len(column.values), "NaT", "M8[D]"))
    if (column.feature.timezone is None) != (feature.timezone is None) and not column.is_missing().all():
        had = "had a time zone" if feature.timezone else "had no time zone"
        raise DataError(
            f"Column {feature.name!r} {had} in training, so its times cannot be compared with these."
        )
    return column._replace(values=column.values.astype("M8[D]")) if feature.kind == Kind.DATE else column
