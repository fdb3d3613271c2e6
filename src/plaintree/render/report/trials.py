"""Trees with rows that they have not seen, from which the report takes every score."""

from collections.abc import Callable
from typing import Any, NamedTuple

from plaintree.data.labelled import Labelled
from plaintree.evaluation import deal_folds
from plaintree.model import Model, learn
from plaintree.tree.tree import Tree
from plaintree.workers import Progress

MAX_ROWS_FOR_FOLDS = 100_000  # With more, one hold-out is precise enough, and ten times as quick.


class Trials(NamedTuple):
    method: str
    pairs: list[tuple[Tree, Labelled]]


def trials_of(
    model: Model, data: Labelled, folds: int | None, pruning_data: Any, progress: Progress | None
) -> Trials | None:
    """Fits the model afresh for each fold. None if no row can be held out, or no fit repeats the model."""
    if data.table.n_rows < 2 or model.is_edited:
        return None
    is_large = folds is None and data.table.n_rows > MAX_ROWS_FOR_FOLDS
    parts = deal_folds(data, model.settings, folds if folds is not None else 5 if is_large else 10)
    parts = parts[:1] if is_large else parts
    pairs: list[tuple[Tree, Labelled]] = []

    def report(activity: str, finished: float) -> None:
        if progress:
            progress("Testing on held-out rows", len(pairs) / len(parts))

    def fit(rows: Labelled) -> Model:
        return learn(rows.table, rows.y, model.settings, rows.weights, pruning_data, report)

    leaves = model.tree.n_leaves if _was_resized(model, lambda: fit(data)) else None
    for training_rows, test_rows in parts:
        trial = fit(data.take(training_rows))
        pairs.append(((trial.resized(leaves=leaves) if leaves else trial).tree, data.take(test_rows)))
    return Trials("a hold-out of 20%" if is_large else f"{len(parts)}-fold cross-validation", pairs)


def _was_resized(model: Model, refit: Callable[[], Model]) -> bool:
    """Settings do not record a later `prune`, but the scores must be those of a tree of that size."""
    table = model.pruning_table
    if table is not None:
        return table.chosen != table.row_by_rule(model.settings.cv_rule)
    return refit().tree.n_nodes != model.tree.n_nodes
