"""Rows that a tree was not grown on: choosing them, and measuring every node on them."""

from typing import NamedTuple

import numpy as np

from plaintree.data.table import Array, Table
from plaintree.data.training import TrainingSet
from plaintree.errors import DataError
from plaintree.tree.tree import Tree


class HeldOut(NamedTuple):
    table: Table
    target: Array  # Class numbers, with -1 for a class that the tree does not know, or values.
    weights: Array | None


def check_prunable_range(values: Array) -> None:
    """Pruning compares squared errors, and squares them again for their standard error."""
    span = float(values.max()) - float(values.min())
    if span and not 1e-70 <= span <= 1e70:
        raise DataError(f"The target spans {span:.3g}, too extreme for its errors to be summed. Rescale it.")


def deal_order(data: TrainingSet, seed: int | None) -> Array:
    """The rows shuffled within each class, so that dealing them out in turn stratifies them."""
    order = np.random.default_rng(seed or 0).permutation(data.table.n_rows)
    n_classes = data.target.outcome.n_classes
    if n_classes:
        labels = data.target.values.astype(np.min_scalar_type(n_classes))
        order = order[labels[order].argsort(kind="stable")]
    return order


def deal_folds(data: TrainingSet, n_folds: int, seed: int | None) -> Array:
    """Each row's fold."""
    folds = np.empty(data.table.n_rows, np.int32)
    folds[deal_order(data, seed)] = np.arange(len(folds)) % min(n_folds, len(folds))
    return folds


def hold_out(data: TrainingSet, is_held: Array) -> HeldOut:
    rows = np.flatnonzero(is_held)
    weights = None if data.weights is None else data.weights[rows]
    return HeldOut(data.table.take(rows), data.target.values[rows], weights)


def node_losses(tree: Tree, held: HeldOut, criterion: str) -> Array:
    """The weighted sums of the rows' losses, and of their squares, that each node would have as a leaf.

    A row that takes several branches counts in each by its share.
    """
    sums = np.zeros((2, tree.n_nodes))
    for rows, nodes, shares in tree.router.unordered_visits(tree.router.code(held.table)):
        losses = losses_of(held.target.take(rows), tree.decisions.take(nodes), criterion, tree.outcome.costs)
        weighted = losses * (shares if held.weights is None else shares * held.weights.take(rows))
        np.add.at(sums[0], nodes, weighted)
        np.add.at(sums[1], nodes, weighted * losses)
    return sums


def losses_of(actual: Array, predicted: Array, criterion: str, costs: Array | None) -> Array:
    if costs is not None:
        return costs[actual.astype(np.intp), predicted] * (actual >= 0)
    if criterion == "squared_error":
        return np.square(actual - predicted)
    if criterion == "absolute_error":
        return abs(actual - predicted)
    if criterion == "poisson":
        predicted = np.maximum(predicted, 1e-100)
        return actual * np.log(np.where(actual > 0, actual / predicted, 1)) - actual + predicted
    return actual != predicted
