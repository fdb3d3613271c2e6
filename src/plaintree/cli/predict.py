"""`plaintree predict`"""

import argparse
import csv
import sys
from pathlib import Path

from plaintree.data.files import open_file, read_table
from plaintree.model_file import load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a saved model")
    parser.add_argument("data", type=Path, metavar="DATA", help="a CSV or Parquet file")


def run(arguments: argparse.Namespace) -> None:
    tree = load_model(arguments.model).tree
    predictions = tree.router.predictions(tree.router.code(read_table(arguments.data, tree.features)))
    rows = open_file(arguments.data, as_text=True)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*rows.columns, "prediction"])
    writer.writerows(
        [*row, prediction] for row, prediction in zip(rows.fetchall(), predictions.tolist(), strict=True)
    )
