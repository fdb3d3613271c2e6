"""Chooses among the weakest-link sequence of trees by cross-validation."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from plaintree.data.table import Array
from plaintree.errors import SettingError
from plaintree.grow.grower import Grower
from plaintree.prune.cost_complexity import WeakestLinks
from plaintree.prune.held_out import deal_order, hold_out, node_losses
from plaintree.tree.tree import Tree

MIN_ROWS = 50  # With fewer, the folds say too little to prune by.


@dataclass(frozen=True, eq=False, repr=False)
class PruningTable:
    """Every tree of the sequence, from the largest to the root alone. Print it to see the table."""

    grown: Tree
    alphas: Array
    n_leaves: Array
    errors: Array  # The mean loss on held-out rows: the error rate, or the regression criterion.
    standard_errors: Array
    chosen: int  # The row of the model's tree.

    def __repr__(self) -> str:
        from plaintree.render.pruning import pruning_text

        return pruning_text(self)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def links(self) -> WeakestLinks:
        return WeakestLinks(self.grown)

    def tree(self, row: int) -> Tree:
        return self.links.cut(self.alphas[row])

    def row_by_rule(self, rule: str) -> int:
        """The smallest tree with the least error ("min"), or within one standard error of it ("1se")."""
        if rule not in ("min", "1se"):
            raise SettingError(f"The rule must be 'min' or '1se', not {rule!r}.")
        limit = self.errors.min() + 1e-12 * self.errors.max()
        if rule == "1se":
            limit += self.standard_errors[self.row_by_rule("min")]
        return int(np.flatnonzero(self.errors <= limit)[-1])


def cross_validate(grower: Grower) -> PruningTable:
    data, settings = grower.data, grower.settings
    n_rows = data.table.n_rows
    n_folds = min(settings.cv_folds, n_rows)
    folds = np.empty(n_rows, np.int32)
    folds[deal_order(data, settings.random_state)] = np.arange(n_rows) % n_folds
    curves = []
    for fold in range(n_folds):
        tree = grower.grow(folds != fold, f"Cross-validating, fold {fold + 1} of {n_folds}")
        links = WeakestLinks(tree)
        steps = links.steps()
        losses = node_losses(tree, hold_out(data, folds == fold), settings.criterion)
        curves.append((steps, np.array([links.totals(sums, steps) for sums in losses])))

    links = WeakestLinks(grower.grow())
    alphas = links.steps()
    # A tree is best from its own alpha up to the next, and is judged at the geometric middle.
    typical = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    weight = n_rows if data.weights is None else data.weights.sum()
    by_fold = [sums[:, steps.searchsorted(typical, "right") - 1] for steps, sums in curves]
    means, squares = np.sum(by_fold, axis=0) / weight
    standard_errors = np.sqrt(np.maximum(squares - means**2, 0) / weight)
    n_leaves = links.totals(np.ones(links.tree.n_nodes), alphas).astype(np.int64)
    table = PruningTable(links.tree, alphas, n_leaves, np.maximum(means, 0), standard_errors, 0)
    return replace(table, chosen=table.row_by_rule(settings.cv_rule))
