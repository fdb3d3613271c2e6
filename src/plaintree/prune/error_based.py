"""C4.5's pruning, which estimates errors from the training rows alone."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from plaintree.data.training import TrainingSet
from plaintree.kernels import error_pruning as kernel
from plaintree.kernels.layout import DECISION
from plaintree.prune.impurities import class_impurities
from plaintree.prune.pruned import Pruned
from plaintree.settings import Settings
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

_ROWS_PER_CALL = 1 << 23


def prune_by_estimate(tree: Tree, data: TrainingSet, settings: Settings, workers: Workers) -> Pruned:
    n_rows = data.table.n_rows
    matrix, routes = tree.router.code(data.table)
    routes, values = routes._replace(nodes=tree.nodes.copy()), tree.values.copy()
    stream = kernel.Stream(
        rows=np.arange(n_rows, dtype=np.int32),
        weights=np.ones(n_rows) if data.weights is None else data.weights.copy(),
        branches=np.empty(n_rows, np.int32),
        spare_rows=np.empty(n_rows, np.int32),
        spare_weights=np.empty(n_rows),
    )
    flows = np.zeros(tree.n_nodes, kernel.FLOW)
    flows["stop"][0] = flows["free"][0] = n_rows
    waiting = np.zeros((tree.n_nodes + 1, 2), np.int64)
    state = np.zeros(1, kernel.STATE)
    state["confidence"], state["z"] = settings.confidence, NormalDist().inv_cdf(1 - settings.confidence)
    state["n_waiting"] = 1
    labels, counts = data.target.values.astype(np.int32), np.empty(tree.outcome.n_classes)
    log = np.zeros(tree.n_nodes, DECISION)
    status = kernel.PAUSED
    while status != kernel.DONE:
        workers.progress("Pruning", min(state["n_decisions"][0] / max(tree.n_nodes - tree.n_leaves, 1), 0.99))
        status = kernel.prune_by_errors(
            matrix, routes, values, labels, stream, flows, waiting, state, counts, log, _ROWS_PER_CALL,
            steps=6 * n_rows * min(tree.depth + 1, 20),
        )  # fmt: skip
        if status == kernel.NEEDS_ROWS:
            stream = stream._replace(rows=np.tile(stream.rows, 3), weights=np.tile(stream.weights, 3))
        elif status == kernel.NEEDS_LOG:
            log = np.tile(log, 2)
    pruned, _ = replace(tree, nodes=routes.nodes, values=values, estimates=None).renumbered()
    pruned.nodes["impurity"] = class_impurities(pruned.values, settings.criterion)
    return Pruned(pruned, log[: state["n_decisions"][0]])
