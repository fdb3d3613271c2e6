"""Grows a tree on sorted rows, sharing the work among threads.

Near the root, threads take blocks of a node's columns. Below, each takes whole subtrees. A node's split
depends only on its own rows, so the tree is the same however the work is shared.
"""

import heapq
from dataclasses import replace
from functools import cached_property

import numpy as np

from plaintree.data.table import Array
from plaintree.data.training import TrainingSet
from plaintree.grow.binning import NO_BINS, bin_columns
from plaintree.grow.costs import weigh_by_costs
from plaintree.grow.monotonic import make_monotonic, without_flat_splits
from plaintree.grow.refill import refill
from plaintree.grow.rules import make_problem, make_rules
from plaintree.grow.sorting import select_rows, sort_rows
from plaintree.grow.task import Engine, Task, site_sizes
from plaintree.grow.thresholds import set_thresholds
from plaintree.kernels import layout
from plaintree.kernels.advance import DIVIDE, OPEN, PARTITION, SEARCH, WHOLE_NODE, WHOLE_SUBTREES
from plaintree.kernels.layout import Bins, Rows
from plaintree.kernels.search import next_random
from plaintree.prune.error_based import prune_by_estimate
from plaintree.prune.held_out import HeldOut, node_losses
from plaintree.prune.pruned import Pruned
from plaintree.settings import Settings
from plaintree.tree.surgery import side_by_side
from plaintree.tree.tree import Tree, starts_of
from plaintree.workers import Workers

_TASKS_PER_THREAD = 3
_CELLS_PER_BLOCK = 1 << 24  # Keeps one call short enough for Ctrl-C.
_SMALL_NODE_CELLS = 10_000  # Such a subtree costs less to grow than to step through from Python.
_VALUES_PER_TASK = 1 << 23
_NARROW = 25
_TESTS_PER_TASK = 1 << 15
COLLAPSE_MARGIN = 1e-3


class Grower:
    """Grows trees on a training set or on parts of it, and sorts only once."""

    def __init__(self, data: TrainingSet, settings: Settings, workers: Workers) -> None:
        self.data = data
        self.settings = settings
        self.workers = workers
        self.weighted = weigh_by_costs(data)
        self.problem = make_problem(data, settings)
        # Sharing a gap row among branches needs weights, and room for the copies.
        self.shares_gaps = settings.missing == "fractional" and any(
            column.is_missing().any() for column in data.table.columns
        )
        self._sorted: Rows | None = None

    @cached_property
    def bins(self) -> Bins:
        """Surrogates and medians need every column's rows in order."""
        if self.settings.missing == "surrogate" or self.settings.criterion == "absolute_error":
            return NO_BINS
        return bin_columns(self.data.table, self.data.target.outcome.n_classes, self.workers)

    def sorted_rows(self, is_wanted: Array | None = None) -> Rows:
        """Rows for one tree to rearrange. All of them can be had without a copy, so ask for those last."""
        rows, data, binned = self._sorted, self.weighted, self.bins.columns.tolist()
        if rows is None:
            if self.shares_gaps and data.weights is None:
                data = replace(data, weights=np.ones(data.table.n_rows))
            rows = sort_rows(data, self.workers, self.settings.criterion == "absolute_error", binned)
        self._sorted = None if is_wanted is None else rows
        return rows if is_wanted is None else select_rows(rows, is_wanted, self.workers, binned)

    def engine_for(self, rows: Rows) -> Engine:
        n_rows = len(rows.origin)
        weight = float(rows.weight.sum()) if len(rows.weight) else n_rows
        rules = make_rules(self.data, self.settings, self.problem, n_rows, weight)
        return Engine(rules, self.problem, n_rows, self.bins)

    def grow(self, is_wanted: Array | None = None, activity: str = "Growing", collapses: bool = True) -> Tree:
        data, settings = self.weighted, self.settings
        tasks = self._growth(is_wanted, activity).run()
        tree = _join(tasks, data, settings.missing == "surrogate")
        if collapses and settings.preset.collapses:
            tree = tree.cut(collapsed_nodes(tree))
        self._set_thresholds(tree.tests, is_wanted)
        return self.settle(tree, is_wanted)

    def settle(self, tree: Tree, is_wanted: Array | None = None) -> Tree:
        """Undo the weighting by costs, and make the predictions obey any monotonic constraints."""
        data = self.data
        if data is not self.weighted:
            tree = self._refill(tree, data if is_wanted is None else data.take(np.flatnonzero(is_wanted)))
            tree.nodes["chosen_by"][~tree.is_leaf] = layout.WITH_COSTS
        return tree if data.directions is None else without_flat_splits(make_monotonic(tree, data.directions))

    # These alone read the table's cells, so they are what a grower on a cluster does in its own way.

    def node_losses(self, tree: Tree, held: HeldOut) -> Array:
        return node_losses(tree, held, self.settings.criterion)

    def prune_by_estimate(self, tree: Tree) -> Pruned:
        return prune_by_estimate(tree, self.weighted, self.settings, self.workers)

    def _growth(self, is_wanted: Array | None, activity: str) -> "Growth":
        return Growth(self, self.sorted_rows(is_wanted), activity)

    def _set_thresholds(self, tests: Array, is_wanted: Array | None) -> None:
        table, to_data_values = self.data.table, self.settings.preset.threshold_is_data_value
        # Finding data values sorts whole columns, so it is done only once.
        is_whole = to_data_values or len(tests) < _TESTS_PER_TASK
        self.workers.map(
            lambda part: set_thresholds(tests[slice(*part)], table, to_data_values, is_wanted),
            [(0, len(tests))] if is_whole else self.workers.ranges(len(tests), _TESTS_PER_TASK),
        )

    def _refill(self, tree: Tree, data: TrainingSet) -> Tree:
        return refill(tree, data, self.settings)


def collapsed_nodes(tree: Tree) -> Array:
    """A mask of the splits whose subtrees mend no training error."""
    return ~tree.is_leaf & (tree.sum_over_leaves(tree.errors) >= tree.errors - COLLAPSE_MARGIN)


class Growth:
    """The growing of one tree."""

    def __init__(self, grower: Grower, rows: Rows, activity: str) -> None:
        self.grower = grower
        self.workers = grower.workers
        self.engine = grower.engine_for(rows)
        self.activity = activity
        self.tasks: list[Task] = []
        self.weight = float(rows.weight.sum()) if len(rows.weight) else len(rows.origin)
        self.settled_weight = 0.0
        self.large = self._most_rows_of_small_node()
        root = np.zeros(1, layout.SITE)
        root["stop"], root["n_counted"] = len(rows.origin), len(self.engine.bins.columns)
        root["seed"] = next_random((grower.settings.random_state or 0) % 2**31)
        self._add_task(rows, root)

    def run(self) -> list[Task]:
        if self.grower.settings.max_leaf_nodes is None:
            self._grow_all()
        else:
            self._grow_best_first(self.grower.settings.max_leaf_nodes)
        return self.tasks

    def _most_rows_of_small_node(self) -> int:
        if self.grower.settings.max_leaf_nodes is not None:
            return _SMALL_NODE_CELLS // self.engine.n_columns
        n_tasks = 1 if self.workers.count == 1 else _TASKS_PER_THREAD * self.workers.count
        return min(self.engine.n_rows // n_tasks, _CELLS_PER_BLOCK // self.engine.n_columns)

    def _is_large(self, task: Task) -> bool:
        return task.n_rows > self.large and len(task.seeds) == 1

    def _add_task(self, rows: Rows, seeds: Array) -> Task:
        n_rows = int(site_sizes(seeds).sum())
        is_large = n_rows > self.large and len(seeds) == 1
        owns_rows = self.grower.shares_gaps and (not is_large or seeds["gap_stop"][0] > 0)
        # Memory is taken only as it is touched, so room for the largest likely tree costs nothing.
        most_nodes = min(
            2 << min(self.engine.rules.max_depth, 30), _VALUES_PER_TASK // self.engine.tally_size
        )
        capacity = 0 if is_large else min(2 * n_rows, most_nodes)
        self.tasks.append(Task(self.engine, rows, seeds, capacity + self.engine.n_parts, bool(owns_rows)))
        return self.tasks[-1]

    def _child_tasks(self, task: Task) -> list[Task]:
        """A task for each large child of a node. Small siblings share one."""
        children = task.children_of(0)
        batches: list[list[int]] = []
        room = -1
        for child, size in zip(
            children.tolist(), site_sizes(task.shoot.sites[children]).tolist(), strict=True
        ):
            if size > room:
                batches.append([])
                room = self.large
            batches[-1].append(child)
            room -= size
        tasks = [self._add_task(task.rows, task.shoot.sites[batch]) for batch in batches]
        for child_task, batch in zip(tasks, batches, strict=True):
            child_task.parent = task, np.array(batch)
        task.release_rows()
        return tasks

    def _run_to_end(self, task: Task, stages: int) -> None:
        while not task.run(stages) and not self.workers.is_cancelled:
            self._report(task)

    def _report(self, task: Task) -> None:
        self.settled_weight += task.focus["settled_weight"]
        task.focus["settled_weight"] = 0
        self.workers.progress(self.activity, self.settled_weight / self.weight)

    def _finish(self, task: Task) -> None:
        self._run_to_end(task, WHOLE_SUBTREES)
        task.release_rows()
        task.shoot = task.shoot._replace(sites=task.seeds.copy())
        self._report(task)

    def _finish_all(self, tasks: list[Task]) -> None:
        self.workers.map(self._finish, sorted(tasks, key=lambda task: -task.n_rows))

    def _split(self, tasks: list[Task]) -> None:
        """Split each task's one large node."""
        tasks = sorted(tasks, key=lambda task: -task.n_rows)
        if len(tasks) > 1 and all(map(_is_narrow, tasks)):
            self.workers.map(lambda task: self._run_to_end(task, WHOLE_NODE), tasks)
        else:
            self._split_by_columns(tasks)
        for task in tasks:
            task.focus["settled_weight"] = task.shoot.nodes["weight"][0] * (not len(task.children_of(0)))
            self._report(task)

    def _split_by_columns(self, tasks: list[Task]) -> None:
        workers = self.workers
        workers.map(lambda task: self._run_to_end(task, OPEN), tasks)
        blocks = [
            (task, columns)
            for task in tasks
            if task.shoot.sites["why_leaf"][0] == layout.SPLIT
            for columns in column_blocks(task, workers)
        ]
        workers.map(lambda block: block[0].run(SEARCH, block[1]), blocks)
        workers.map(lambda task: task.run(DIVIDE), tasks)
        workers.map(lambda block: block[0].run(PARTITION, block[1]), blocks)

    def _grow_all(self) -> None:
        """Rows that are shared among branches are copied, so only a table's worth is taken up at a time."""
        large: list[Task] = []
        small: list[Task] = []
        new = list(self.tasks)
        while True:
            for task in new:
                (large if self._is_large(task) else small).append(task)
            if not large or sum(task.n_rows for task in small) >= self.engine.n_rows:
                self._finish_all(small)
                small.clear()
            if not large:
                return
            batch = [large.pop()]
            while large and sum(task.n_rows for task in batch) + large[-1].n_rows <= self.engine.n_rows:
                batch.append(large.pop())
            self._split(batch)
            new = [child for task in batch for child in self._child_tasks(task)]

    def _grow_best_first(self, max_leaves: int) -> None:
        """Keep the splits with the highest total gain, searching no large node that cannot be reached."""
        waiting: list[tuple[float, int, Task, int]] = []
        n_offered = 0

        def offer(task: Task, nodes: list[int]) -> None:
            nonlocal n_offered
            for index in nodes:
                node = task.shoot.nodes[index]
                if node["n_children"]:
                    n_offered += 1
                    priority = float(
                        f"{node['gain'] * node['weight']:.12g}"
                    )  # So that rounding breaks no tie.
                    heapq.heappush(waiting, (-priority, n_offered, task, index))

        def start(tasks: list[Task]) -> None:
            self._split([task for task in tasks if self._is_large(task)])
            for task in tasks:
                if not self._is_large(task):
                    self._finish_all([task])
                offer(task, list(range(len(task.seeds))))

        start(list(self.tasks))
        n_leaves = 1
        while waiting:
            _, _, task, index = heapq.heappop(waiting)
            children = task.children_of(index)
            if n_leaves + len(children) - 1 > max_leaves:
                task.shoot.nodes["n_children"][index] = 0
                continue
            n_leaves += len(children) - 1
            if self._is_large(task):
                start(self._child_tasks(task))
            else:
                offer(task, children.tolist())


def _is_narrow(task: Task) -> bool:
    """Whether its columns are too little work to share. A sorted one is worth four that are counted."""
    return 4 * task.engine.n_columns - 3 * task.seeds["n_counted"][0] < _NARROW


def column_blocks(task: Task, workers: Workers) -> list[tuple[int, int]]:
    """The ranges of a large node's columns that threads take."""
    n_columns = task.engine.n_columns
    if task.n_rows * n_columns < 20 * _SMALL_NODE_CELLS:
        return [(0, n_columns)]
    return workers.ranges(n_columns, _CELLS_PER_BLOCK // task.n_rows)


def _join(tasks: list[Task], data: TrainingSet, has_surrogates: bool) -> Tree:
    """The tasks' pieces as one tree, in which each seed stands in for its original.

    The list is emptied on the way, so that at most two copies of a large tree exist at once.
    """
    shared = data.table.features, data.target.outcome
    flags = data.table.is_named, data.weights is not None, has_surrogates
    pieces = [Tree(*shared, *task.grown(), *flags) for task in tasks]
    if len(tasks) == 1:
        tasks.clear()
        return pieces[0].renumbered()[0]
    stand_ins = _stand_ins(tasks, [piece.n_nodes for piece in pieces])
    tasks.clear()
    whole, _ = side_by_side(pieces)
    del pieces
    return whole.renumbered(stand_ins)[0]


def _stand_ins(tasks: list[Task], sizes: list[int]) -> Array:
    first_nodes = dict(zip(tasks, starts_of(np.array(sizes)).tolist(), strict=True))
    stand_ins = np.arange(sum(sizes))
    for task in tasks:
        if task.parent is not None:
            parent, originals = task.parent
            stand_ins[first_nodes[parent] + originals] = first_nodes[task] + np.arange(len(originals))
    return stand_ins
