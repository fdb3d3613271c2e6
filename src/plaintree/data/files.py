"""CSV and Parquet files as tables."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np

from plaintree.data.arrays import column_from_array
from plaintree.data.table import Feature, Table
from plaintree.errors import DataError


def open_file(path: Path, as_text: bool = False) -> duckdb.DuckDBPyRelation:
    path.open("rb").close()
    try:
        if path.suffix.lower() == ".parquet":
            return duckdb.read_parquet(str(path))
        types = ["VARCHAR"] if as_text else ["BIGINT", "DOUBLE", "DATE", "TIMESTAMP", "VARCHAR"]
        return duckdb.read_csv(str(path), header=True, sample_size=-1, auto_type_candidates=types)
    except duckdb.Error as error:
        raise DataError(f"{path} cannot be read: {str(error).splitlines()[0]}") from None


def read_table(path: Path, features: Sequence[Feature] = ()) -> Table:
    """Columns that a model knows as text are read as text."""
    arrays = open_file(path).fetchnumpy()
    texts = [feature.name for feature in features if feature.levels and isinstance(feature.levels[0], str)]
    if texts:
        arrays |= {
            name: values for name, values in open_file(path, True).fetchnumpy().items() if name in texts
        }
    columns = [column_from_array(name, np.asanyarray(values)) for name, values in arrays.items()]
    return Table(columns, len(columns[0].values))
