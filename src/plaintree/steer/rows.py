"""A user's rows as a training set in a fitted model's own columns, levels and classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from plaintree.data.convert import as_table
from plaintree.data.table import match_levels
from plaintree.data.target import as_target
from plaintree.data.training import TrainingSet, training_set
from plaintree.errors import DataError
from plaintree.model import Model
from plaintree.tree.coder import as_feature


def rows_for(model: Model, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
    """Columns are matched as in prediction, so an unseen level is a gap."""
    tree, settings = model.tree, model.settings
    table = as_table(
        X, settings.n_jobs, {feature.name for feature in tree.features} if tree.is_named else None
    )
    columns = list(map(as_feature, tree.router.columns_of(table), tree.features))
    table = replace(table.with_columns(columns), is_named=tree.is_named)
    target = as_target(y, settings.is_classification)
    if tree.outcome.classes is not None and target.outcome.classes is not None:
        labels = target.outcome.classes.tolist()
        codes = match_levels(labels, tree.outcome.classes.tolist())
        if -1 in codes:
            raise DataError(f"The model has no class {labels[codes.index(-1)]!r}.")
        target = replace(target, values=np.array(codes, np.float64)[target.values.astype(np.intp)])
    n_declared = max(target.n_declared_classes, tree.outcome.n_classes)
    data = training_set(
        table, replace(target, outcome=tree.outcome, n_declared_classes=n_declared), sample_weight, settings
    )
    # The kinds were settled at the fit; these rows alone might suggest others.
    return replace(
        data, table=data.table.with_columns(list(map(as_feature, data.table.columns, tree.features)))
    )
