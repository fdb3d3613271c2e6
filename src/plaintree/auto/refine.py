"""Chooses each split again, given the subtrees below it (Carreira-Perpiñán and Tavallali 2018)."""

from dataclasses import replace

import numpy as np

from plaintree.auto.lesson import Lesson
from plaintree.data.table import Array
from plaintree.data.target import Outcome, Target
from plaintree.data.training import TrainingSet
from plaintree.grow.grower import Grower
from plaintree.grow.task import Engine
from plaintree.kernels.layout import MISTAKES, REFINED, Rows
from plaintree.prune.held_out import losses_of
from plaintree.settings import Settings
from plaintree.tree.surgery import resplit
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

_SIDES = Outcome("side", np.arange(2), (0, 1))
_STUMP = Settings.of("cart", True, max_depth=1)
_MOST_ROWS = 20_000  # A split is proposed on so many, and judged on all.
_WORTH_A_CHANGE = 0.1  # As a share of the price of a leaf.


class _Mender(Grower):
    def engine_for(self, rows: Rows) -> Engine:
        engine = super().engine_for(rows)
        engine.rules = engine.rules._replace(criterion=MISTAKES)
        return engine


def stump_for(data: TrainingSet, rows: Array, sides: Array, weights: Array | None, workers: Workers) -> Tree:
    """The one split that best sends these rows to their wanted sides."""
    target = Target(_SIDES, sides.astype(np.float64), 2)
    weights = None if weights is None else weights / weights.mean()
    wishes = TrainingSet(data.take(rows).table, target, weights)
    stump = _Mender(wishes, _STUMP, workers.for_cells(wishes.n_cells // 2)).grow()
    return replace(
        stump,
        outcome=data.target.outcome,
        values=np.zeros((stump.n_nodes, max(data.target.outcome.n_classes, 1))),
    )


def refine(tree: Tree, lesson: Lesson, criterion: str, price: float, workers: Workers) -> Tree:
    """One pass from the root down. `price` is the loss that a leaf must save. Counts are left stale."""
    data, firsts = lesson
    distinct = data.take(firsts)
    owners = np.arange(len(firsts)).repeat(np.diff(firsts, append=data.table.n_rows))
    weights = 1.0 if data.weights is None else data.weights
    tree = replace(tree, estimates=tree.answers)
    depth = 0
    while depth < tree.depth:
        workers.progress("Refining", depth / tree.depth)
        coded = tree.router.code(distinct.table)
        at = tree.router.reach(coded.down_to(tree.depth_starts[depth]), workers.count)
        below = tree.router.reach(coded.down_to(tree.depth_starts[depth + 1]), workers.count, at)
        losses = []
        for branch in (0, 1):
            leaves = tree.router.reach(
                coded, workers.count, np.where(tree.is_leaf[at], at, tree.first_child[at] + branch)
            )
            row_losses = losses_of(
                data.target.values, tree.decisions[leaves][owners], criterion, tree.outcome.costs
            )
            losses.append(np.add.reduceat(row_losses * weights, firsts))
        nodes = np.arange(*tree.depth_starts[depth : depth + 2])
        tree = _mend(
            tree, nodes[~tree.is_leaf[nodes]], distinct, at, below, losses[1] - losses[0], price, workers
        )
        depth += 1
    return tree


def _mend(
    tree: Tree,
    nodes: Array,
    data: TrainingSet,
    at: Array,
    below: Array,
    stakes: Array,
    price: float,
    workers: Workers,
) -> Tree:
    """Give each of these splits a better test, or its place to a child, where that pays.

    A row's stake is what it loses by going from its node (`at`) to the second branch instead of the first.
    """
    n_leaves = tree.sum_over_leaves(np.ones(tree.n_nodes))
    caring = np.flatnonzero(stakes)
    caring = caring[at[caring].astype(np.min_scalar_type(tree.n_nodes)).argsort(kind="stable")]
    bounds = at[caring].searchsorted([nodes, nodes + 1]).T.tolist()
    stumps, stand_ins = {}, {}

    def mend(index: int) -> None:
        node, rows = int(nodes[index]), caring[slice(*bounds[index])]
        first, stake = tree.first_child[node], stakes[rows]
        loss, whole = stake[below[rows] != first].sum(), stake.sum()
        if (
            loss - stake[stake < 0].sum() > _WORTH_A_CHANGE * price
            and (stake < 0).any()
            and (stake > 0).any()
        ):
            some = slice(None, None, 1 + len(rows) // _MOST_ROWS)
            stump = stump_for(data, rows[some], stake[some] < 0, abs(stake[some]), Workers(1, 0))
            stump.nodes["chosen_by"][0] = REFINED
            second = stake[stump.router.reach(stump.router.code(data.table, 1).take(rows), 1) == 2].sum()
            if stump.n_leaves > 1 and min(second, whole - second) < loss - _WORTH_A_CHANGE * price:
                stumps[node], loss = (stump, whole - second < second), min(second, whole - second)
        alone = [-price * n_leaves[first + 1], whole - price * n_leaves[first]]
        if min(alone) <= loss:
            stumps.pop(node, None)
            stand_ins[node] = first + int(np.argmin(alone))

    workers.for_cells(len(caring) * len(data.table.columns)).map(mend, range(len(nodes)))
    return resplit(tree, stumps, stand_ins)
