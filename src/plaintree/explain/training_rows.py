"""Takes a user's rows as a model's training data, and refuses any others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from plaintree.data.arrays import as_category, as_numbers
from plaintree.data.convert import as_table
from plaintree.data.table import Array, Column, Feature, match_levels
from plaintree.data.target import as_target
from plaintree.data.training import TrainingSet, row_weights, training_set
from plaintree.errors import DataError
from plaintree.explain.probe import Sample
from plaintree.model import Model
from plaintree.render.wording import number_text
from plaintree.tree.router import Coded, Visits
from plaintree.tree.tree import Tree

_SAME = 1e-7


def not_training_data(cause: str) -> DataError:
    return DataError(
        f"This is not the data that the model was trained on: {cause}. "
        "Pass the same X, y and sample_weight as to fit."
    )


def as_training_set(model: Model, X: Any, y: Any, sample_weight: Any) -> tuple[TrainingSet, Array]:
    """The rows in the model's own columns, levels and classes, and their positions in X."""
    tree, settings = model.tree, model.settings
    names = [feature.name for feature in tree.features]
    table = as_table(X, settings.n_jobs, set(names) if tree.is_named else None)
    columns = tree.router.columns_of(table)
    if table.names != names:
        renamed = [
            column._replace(feature=column.feature._replace(name=name))
            for column, name in zip(columns, names, strict=True)
        ]
        table = table.with_columns(renamed)
    target = as_target(y, settings.is_classification)
    data = training_set(replace(table, is_named=tree.is_named), target, sample_weight, settings)
    weights = row_weights(target, sample_weight, settings.class_weight)
    positions = np.arange(table.n_rows) if weights is None else np.flatnonzero(weights)
    values = data.target.values
    if tree.outcome.classes is not None and target.outcome.classes is not None:
        labels = target.outcome.classes.tolist()
        codes = match_levels(labels, tree.outcome.classes.tolist())
        if -1 in codes:
            raise not_training_data(f"the model has no class {labels[codes.index(-1)]!r}")
        values = np.array(codes, np.float64)[values.astype(np.intp)]
    table = data.table.with_columns(list(map(_as_feature, data.table.columns, tree.features)))
    target = replace(data.target, outcome=tree.outcome, values=values)
    return replace(data, table=table, target=target), positions


def _as_feature(column: Column, feature: Feature) -> Column:
    if column.feature == feature:
        return column
    if feature.has_levels:
        column = as_category(column)
        coded = column.with_levels(feature.levels)
        unseen = column.values[coded.is_missing() & ~column.is_missing()]
        if len(unseen):
            raise not_training_data(f"{feature.name!r} had no level {column.feature.levels[unseen[0]]!r}")
        return coded._replace(feature=feature)
    if feature.is_time and not column.feature.is_time:
        raise not_training_data(f"{feature.name!r} held dates")
    return (column if feature.is_time else as_numbers(column))._replace(feature=feature)


def check_leaves(model: Model, data: TrainingSet, coded: Coded, root: Sample) -> None:
    """The rows must fill every leaf as the training rows did."""
    tree, n_rows = model.tree, len(root.rows)
    if n_rows != tree.root.n_rows:
        raise not_training_data(f"the tree was grown on {tree.root.n_rows:,} rows, not {n_rows:,}")
    weight = n_rows if root.weights is None else float(root.weights.sum())
    if not np.isclose(weight, tree.root.weight, _SAME, 0):
        expected = number_text(tree.root.weight, 8)
        raise not_training_data(f"the rows' weights added up to {expected}, not {number_text(weight, 8)}")
    n_sums = tree.outcome.n_classes or 3
    sums = np.zeros((tree.n_nodes, n_sums))
    scales = np.maximum(tree.nodes["spread"] + 1e-6 * abs(tree.values[:, 0]), 1e-300)
    for rows, leaves, shares in _leaves_reached(tree, coded, root.rows):
        weights, targets = (
            shares if data.weights is None else shares * data.weights[rows],
            data.target.values[rows],
        )
        if tree.outcome.n_classes:
            cells = leaves * n_sums + targets.astype(np.intp)
            sums += np.bincount(cells, weights, sums.size).reshape(sums.shape)
            continue
        with np.errstate(over="ignore"):
            residuals = np.clip(
                targets / scales[leaves] - tree.values[leaves, 0] / scales[leaves], -1e99, 1e99
            )
        for index, amounts in enumerate([weights, weights * residuals, weights * residuals**2]):
            sums[:, index] += np.bincount(leaves, amounts, tree.n_nodes)
    if tree.outcome.n_classes:
        differs = ~np.isclose(sums, tree.values, _SAME, 1e-12).all(axis=1)
    else:
        means, squares = sums.T[1:] / np.maximum(sums[:, 0], 1e-300)
        differs = ~np.isclose(sums[:, 0], tree.nodes["weight"], _SAME, 0)
        differs |= ~(abs(squares - means**2 - (tree.nodes["spread"] / scales) ** 2) <= _SAME)
        # A median lies within one standard deviation of the mean.
        differs |= abs(means) > _SAME + (model.settings.criterion == "absolute_error")
    if (differs & tree.is_leaf).any():
        leaf = int((differs & tree.is_leaf).argmax())
        raise not_training_data(f"the rows that reach leaf {leaf} differ from those that it was grown on")


def _leaves_reached(tree: Tree, coded: Coded, rows: Array) -> Iterator[Visits]:
    reached = tree.router.reach(coded)[rows]
    is_whole = tree.is_leaf[reached]
    yield Visits(rows[is_whole], reached[is_whole], np.ones(np.count_nonzero(is_whole)))
    for visits in tree.router.visits(coded, rows[~is_whole], reached[~is_whole]):
        yield Visits(*(values[tree.is_leaf[visits.nodes]] for values in visits))


def samples_of(
    tree: Tree, data: TrainingSet, coded: Coded, root: Sample, is_wanted: Array
) -> dict[int, Sample]:
    """The rows of each wanted node. Rows go no further down than they must."""
    if not is_wanted.any():
        return {}
    leads_to_wanted = np.zeros(tree.n_nodes, bool)
    for layer in tree.layers(upwards=True):
        leads_to_wanted[tree.parents[layer][is_wanted[layer] | leads_to_wanted[layer]]] = True
    nodes = coded.routes.nodes.copy()
    nodes["n_children"] *= leads_to_wanted
    batches = [
        [values[is_wanted[visits.nodes]] for values in visits]
        for visits in tree.router.visits(coded._replace(routes=coded.routes._replace(nodes=nodes)), root.rows)
    ]
    rows, reached, shares = map(np.concatenate, zip(*batches, strict=True))
    wanted = np.flatnonzero(is_wanted)
    # Small integers, because NumPy sorts those in linear time.
    ranks = (is_wanted.cumsum() - 1)[reached].astype(np.min_scalar_type(len(wanted)))
    pieces = np.split(ranks.argsort(kind="stable"), np.bincount(ranks, minlength=len(wanted)).cumsum()[:-1])
    weights = shares if data.weights is None else shares * data.weights[rows]
    is_weighted = data.weights is not None or (shares < 1).any()
    return {
        node: Sample(rows[piece], weights[piece] if is_weighted else None)
        for node, piece in zip(wanted.tolist(), pieces, strict=True)
    }
