"""Reading the files that commands name."""

import argparse
import logging
from pathlib import Path

import numpy as np

from plaintree.data.arrays import as_category, as_numbers
from plaintree.data.files import read_table
from plaintree.data.labelled import Labelled
from plaintree.data.table import Column, Feature, Kind, Table
from plaintree.errors import DataError
from plaintree.tree.tree import Tree

_log = logging.getLogger("plaintree")


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """The DATA argument of a command that learns, and how to read it."""
    parser.add_argument("data", type=Path, metavar="DATA", help="a CSV or Parquet file")
    group = parser.add_argument_group("columns")
    group.add_argument("--target", metavar="COL", help="the column to predict (default: the last)")
    group.add_argument(
        "--task", choices=["classification", "regression"], help="default: inferred from the target"
    )
    group.add_argument("--weight", metavar="COL", help="a column of row weights")
    group.add_argument(
        "--keep", metavar="COL", action="append", default=[], help="keep a row number or an ID"
    )


def read_training(arguments: argparse.Namespace) -> tuple[Labelled, bool]:
    """DATA as rows to learn from, and whether its target holds classes."""
    table = read_table(arguments.data)
    data = _labelled(table, arguments.target or table.names[-1], arguments.weight)
    columns = []
    for column in data.table.columns:
        if column.name not in arguments.keep and np.array_equal(
            column.values, np.arange(1, table.n_rows + 1)
        ):
            _log.info("Left out %r: it numbers the rows. Keep it with --keep.", column.name)
        else:
            columns.append(column)
    is_classification = data.y.feature.kind != Kind.NUMBER or len(np.unique(data.y.values)) <= 10
    if arguments.task:
        is_classification = arguments.task == "classification"
    y = as_category(data.y) if is_classification else data.y
    return data._replace(table=data.table.with_columns(columns), y=y), is_classification


def read_like(
    path: Path, features: tuple[Feature, ...], target: str, arguments: argparse.Namespace
) -> Labelled:
    """More rows with a target (to test or to prune on), read as these features were."""
    return _labelled(read_table(path, features), target, arguments.weight)


def read_for_model(path: Path, tree: Tree, arguments: argparse.Namespace) -> Labelled:
    return read_like(path, tree.features, arguments.target or tree.outcome.name, arguments)


def _labelled(table: Table, target: str, weight: str | None) -> Labelled:
    y: Column = table[target]
    weights = as_numbers(table[weight]).values if weight else None
    data = Labelled(
        table.with_columns([column for column in table.columns if column.name not in (target, weight)]),
        y,
        weights,
    )
    n_missing = int(y.is_missing().sum())
    if n_missing == table.n_rows:
        raise DataError(f"No row has a value for the target {target!r}.")
    if n_missing:
        _log.info("Left out %d row(s) with no %r.", n_missing, target)
    return data.take(np.flatnonzero(~y.is_missing())) if n_missing else data
