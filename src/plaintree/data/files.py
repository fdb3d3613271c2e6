"""A file's rows as a model's features."""

from collections.abc import Sequence
from pathlib import Path

from plaintree.data.table import Feature, Table
from plaintree.files.options import ReadOptions
from plaintree.files.reading import read_as


def read_table(path: Path, features: Sequence[Feature]) -> Table:
    return read_as(path, features, Feature("\0"), ReadOptions(), needs_target=False)
