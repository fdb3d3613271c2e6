"""The grower and the pruner of a table that lies on a cluster."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from plaintree.cluster import block, routing
from plaintree.cluster.crew import Crew
from plaintree.cluster.growth import SharedGrowth
from plaintree.cluster.outline import Outline, Packed
from plaintree.cluster.training import fingerprint_on
from plaintree.data.repeats import Fingerprint
from plaintree.data.table import Array
from plaintree.data.training import TrainingSet
from plaintree.grow.binning import NO_BINS
from plaintree.grow.grower import Grower
from plaintree.grow.growth import Growth
from plaintree.prune.held_out import HeldOut
from plaintree.prune.pruned import Pruned
from plaintree.prune.pruner import Pruner
from plaintree.settings import Settings
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

Result = TypeVar("Result")


class ClusterGrower(Grower):
    bins = NO_BINS

    def __init__(self, crew: Crew, data: TrainingSet, settings: Settings) -> None:
        super().__init__(data, settings, Workers(1, 0, crew.progress))
        assert isinstance(data.table, Outline)
        self.crew, self.outline, self.owners = crew, data.table, data.table.owners

    def _fingerprint(self) -> Fingerprint:
        return fingerprint_on(self.crew, self.outline)

    def _growth(self, is_wanted: Array | None, activity: str) -> Growth:
        self.crew.progress("Sorting" if is_wanted is None else activity, 0)
        self.crew.call(block.sort_block, _packed(is_wanted), on=self.owners)
        return SharedGrowth(self, block.bare_rows(self, is_wanted), activity, self.crew, self.owners)

    def _set_thresholds(self, tests: Array, is_wanted: Array | None) -> None:
        found = self.crew.call(block.find_thresholds, tests, _packed(is_wanted), on=self.owners)
        for address, own in zip(self.owners, found, strict=True):
            tests[np.isin(tests["column"], self.outline.columns_at(address))] = own

    def _refill(self, tree: Tree, data: TrainingSet) -> Tree:
        assert isinstance(data.table, Outline)
        rows = data.table.rows
        is_wanted = (
            None if rows is None else np.bincount(rows, data.counts, self.outline.n_rows).astype(np.int64)
        )
        return self.on_coded_rows(routing.refill_tree, tree, _packed(is_wanted))

    def on_coded_rows(self, function: Callable[..., Result], tree: Tree, *arguments: Any) -> Result:
        self.crew.call(routing.code_rows, tree, on=self.owners)
        (result,) = self.crew.call(function, tree, *arguments, on=self.owners[:1])
        self.crew.call(routing.drop_rows, on=self.owners)
        return result


class ClusterPruner(Pruner):
    grower: ClusterGrower

    def node_losses(self, tree: Tree, held: HeldOut, score: str) -> Array:
        if not isinstance(held.table, Outline):
            return super().node_losses(tree, held, score)
        crew = self.grower.crew
        return np.sum(crew.call(routing.held_losses, tree, held, crew.addresses, score), axis=0)

    def by_estimate(self, tree: Tree) -> Pruned:
        self.grower.crew.progress("Pruning", 0)
        return self.grower.on_coded_rows(routing.prune_tree, tree)


def _packed(mask: Array | None) -> Packed | None:
    return None if mask is None else Packed.of(mask)
