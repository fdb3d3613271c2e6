"""Runs exports on real engines, and compares what they answer with the model's own answers."""

import json
import sqlite3
from typing import NamedTuple

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psycopg
import pyarrow

NO_LEVEL = "no such level"
SQL_TYPES = {
    "double": "DOUBLE PRECISION",
    "float": "REAL",
    "whole": "BIGINT",
    "unsigned": "DECIMAL(20)",
    "boolean": "BOOLEAN",
    "text": "TEXT",
    "time": "TIMESTAMP",
    "zoned": "TIMESTAMPTZ",
}


class Answers(NamedTuple):
    predictions: list
    probabilities: np.ndarray | None
    leaves: list | None


def plain_values(series):
    return series.astype(object).where(series.notna(), None).tolist()


def has_classes(model):
    return hasattr(model, "classes_")


def kind_of(series):
    dtype = series.dtype.categories.dtype if isinstance(series.dtype, pd.CategoricalDtype) else series.dtype
    if dtype.kind == "M":
        return "zoned" if getattr(dtype, "tz", None) else "time"
    if dtype == np.float32:
        return "float"
    return {"f": "double", "i": "whole", "u": "unsigned", "b": "boolean"}.get(dtype.kind, "text")


class Database:
    """Each test's rows go into the table `data`, with their positions in a first column."""

    def quoted(self, name):
        return '"' + name.replace('"', '""') + '"'

    def load(self, X, types=None):
        declared = [
            f"{self.quoted(name)} {(types or {}).get(name) or SQL_TYPES[kind_of(X[name])]}" for name in X
        ]
        self.connection.execute("DROP TABLE IF EXISTS data")
        self.connection.execute(f"CREATE TEMPORARY TABLE data (row_position INTEGER, {', '.join(declared)})")
        self.insert(X)

    def rows(self, X):
        """Every other gap among floats is a NaN, not a NULL."""
        columns = [plain_values(X[name]) for name in X]
        for values, dtype in zip(columns, X.dtypes, strict=True):
            if dtype.kind == "f":
                values[::2] = [np.nan if value is None else value for value in values[::2]]
        return list(zip(range(len(X)), *columns, strict=True))

    def select(self, sql):
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def run(self, model, X, types=None, everything=True):
        self.load(X, types)
        with_shares = everything and has_classes(model)
        sql = model.export("sql", dialect=self.dialect, probabilities=with_shares, leaf=everything)
        names, rows = self.select(sql)
        assert names[1 : X.shape[1] + 2] == [*X, "prediction"]
        rows.sort(key=lambda row: row[0])
        assert [row[0] for row in rows] == list(range(len(X)))
        results = [row[X.shape[1] + 1 :] for row in rows]
        return Answers(
            [result[0] for result in results],
            np.array([result[1:-1] for result in results], float) if with_shares else None,
            [result[-1] for result in results] if everything else None,
        )


class SQLite(Database):
    dialect = "sqlite"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def insert(self, X):
        rows = [
            [value.isoformat(" T"[row[0] % 2]) if isinstance(value, pd.Timestamp) else value for value in row]
            for row in self.rows(X)
        ]
        self.connection.executemany(f"INSERT INTO data VALUES (?{', ?' * X.shape[1]})", rows)


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("SET TimeZone = 'America/Los_Angeles'")

    def insert(self, X):
        columns = {
            f"c{index}": pyarrow.array(X[name] if X[name].dtype.kind in "Mu" else values)
            for index, (name, values) in enumerate(
                zip(X, list(zip(*self.rows(X), strict=True))[1:], strict=True)
            )
        }
        self.connection.from_arrow(pyarrow.table({"position": range(len(X)), **columns})).insert_into("data")

    def select(self, sql):
        relation = self.connection.sql(sql)
        table = relation.to_arrow_table()
        return relation.columns, list(zip(*(column.to_pylist() for column in table.columns), strict=True))


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, address):
        self.connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)
        self.connection.execute("SET TimeZone = 'America/Los_Angeles'")

    def insert(self, X):
        with self.connection.cursor().copy("COPY data FROM STDIN") as copy:
            for row in self.rows(X):
                copy.write_row(row)


def python_module(model, **options):
    namespace = {}
    exec(compile(model.export("python", **options), "exported.py", "exec"), namespace)
    return namespace


class Python:
    dialect = None

    def run(self, model, X, types=None, everything=True):
        module, rows = python_module(model), X.to_dict("records")
        return Answers(
            [module["predict"](row) for row in rows],
            np.array([module["predict_proba"](row) for row in rows]) if has_classes(model) else None,
            [module["apply"](row) for row in rows],
        )


def onnx_session(model, **options):
    content = model.export("onnx", **options)
    onnx.checker.check_model(content, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])


def onnx_feed(session, X):
    types = json.loads(session.get_modelmeta().custom_metadata_map["types"])
    optional = [input.name for input in session.get_overridable_initializers()]
    feed = {}
    for name, dtype in types.items():
        series = X[name]
        if dtype == "str":
            feed[name] = np.array(
                [NO_LEVEL if value is None else value for value in plain_values(series)], object
            )
        elif dtype.startswith("datetime64"):
            naive = series.dt.tz_convert(None) if series.dt.tz else series
            feed[name] = naive.to_numpy().astype(dtype).view(np.int64)
        else:
            gap = np.nan if dtype.startswith("float") else 0
            feed[name] = np.array([gap if value is None else value for value in plain_values(series)], dtype)
            if f"{name} is missing" in optional and series.hasnans:
                feed[f"{name} is missing"] = series.isna().to_numpy()
    return feed


class Onnx:
    dialect = None

    def run(self, model, X, types=None, everything=True, dtypes=None):
        session = onnx_session(model, types=dtypes)
        predictions, *shares = session.run(None, onnx_feed(session, X))
        assert all(values.dtype == np.float64 for values in shares or [predictions])
        return Answers(predictions.tolist(), shares[0] if shares else None, None)


def assert_agrees(engine, model, X, **options):
    answers = engine.run(model, X, **options)
    assert answers.predictions == model.predict(X).tolist()
    if answers.probabilities is not None:
        np.testing.assert_allclose(answers.probabilities, model.predict_proba(X), rtol=1e-13, atol=0)
    if answers.leaves is not None:
        assert answers.leaves == model.apply(X).tolist()
