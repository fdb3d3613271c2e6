"""Reduced-error pruning (Quinlan 1987): keep only the subtrees that help on separate rows."""

import numpy as np

from plaintree.data.table import Array
from plaintree.data.training import TrainingSet
from plaintree.prune.held_out import HeldOut, deal_order
from plaintree.prune.pruned import Pruned, prune_upwards
from plaintree.prune.pruner import Pruner
from plaintree.settings import Settings
from plaintree.tree.tree import Tree


def choose_pruning_rows(data: TrainingSet, settings: Settings) -> Array:
    """A mask of `pruning_fraction` of each class. The first row dealt is always left to grow on."""
    n_rows = data.table.n_rows
    is_held = np.empty(n_rows, bool)
    is_held[deal_order(data, settings.random_state)] = np.diff(
        np.arange(n_rows + 1) * settings.pruning_fraction // 1
    )
    return is_held


def prune_on(tree: Tree, held: HeldOut, pruner: Pruner) -> Pruned:
    return prune_upwards(tree, pruner.node_losses(tree, held)[0])
