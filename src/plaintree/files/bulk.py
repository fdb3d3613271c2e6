"""Whole columns of a large, regular text table, read by DuckDB on all cores."""

import csv
import os
from functools import partial
from pathlib import Path

import numpy as np

from plaintree.data.arrays import EXACT_FLOATS
from plaintree.files.database import DatabaseError, connect, fetch_array, fetch_texts, literal, path_literal
from plaintree.files.grid import Cells, Grid, Numbers, Request, Row, Texts, tidy
from plaintree.files.layout import Layout
from plaintree.files.numbers import plain_numbers
from plaintree.limits import check_shape

_MAX_COLUMNS = 2000  # DuckDB's planning grows faster than the width.
_BUFFER_BYTES = 1 << 22  # Each thread takes one at a time.
_TAIL_BYTES = 1 << 16
_NO_NULL = "'\x01'"  # If blanks were nulls, DuckDB would forgive a row that has a blank cell too many.
_NOT_PLAIN = "'inf'::DOUBLE"


def read_columns(
    path: Path, scratch: Path, separator: str, layout: Layout, grid: Grid, requests: list[Request]
) -> list[Cells | None] | None:
    """None if the file has a row that `layout` must judge: a ragged or empty one, or a footer."""
    width = len(layout.header)
    if width > _MAX_COLUMNS or len(layout.positions) == 1 or _has_footer(path, separator, layout):
        return None
    gap_texts = [_gap_texts(grid, request) for request in requests]
    has_underscores = _has_underscores(path, layout.first_number - 1)
    selected = []
    for index, ((position, decimal, _), gaps) in enumerate(zip(requests, gap_texts, strict=True)):
        cell = f"c{layout.positions[position]}"
        if decimal is not None and gaps is not None:
            has_fractions = decimal and any(
                decimal in text for text in grid.sample[position] if text not in gaps
            )
            cell = _number(cell, decimal, gaps, not has_fractions, has_underscores)
        selected.append(f"{cell} AS v{index}")
    types = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    source = (
        f"read_csv({path_literal(path, scratch)}, auto_detect = false, header = false, "
        f"columns = {{{types}}}, "
        f"skip = {layout.first_number - 1}, delim = {literal(separator)}, quote = '\"', escape = '\"', "
        f"compression = 'none', hive_partitioning = false, buffer_size = {_BUFFER_BYTES}, "
        f"max_line_size = {_BUFFER_BYTES // 4}, nullstr = {_NO_NULL})"
    )
    with connect(scratch) as connection:
        try:
            connection.sql(
                f"CREATE TABLE cells AS SELECT {', '.join(selected)}, {_is_odd(layout)} AS odd FROM {source}"
            )
        except DatabaseError:
            return None
        [(n_rows, is_odd)] = connection.sql("SELECT count(*), bool_or(odd) FROM cells").fetchall()
        check_shape(n_rows, width)
        if is_odd:
            return None
        columns: list[Cells | None] = []
        for index, gaps in enumerate(gap_texts):
            if gaps is None:
                columns.append(fetch_texts(connection, f"v{index}", "cells"))
                continue
            values = fetch_array(connection, f"v{index}", "cells")
            is_plain = not (np.fmax.reduce(values) >= EXACT_FLOATS or np.fmin.reduce(values) <= -EXACT_FLOATS)
            columns.append(Numbers(values, [text for text in gaps if text.strip()]) if is_plain else None)
    return columns if all(map(_starts_alike, columns, [grid.sample[r.position] for r in requests])) else None


def _gap_texts(grid: Grid, request: Request) -> list[str] | None:
    """The marks of gaps in a column that begins with plain numbers, and None for any other column."""
    if request.decimal is None:
        return None
    texts = set(grid.sample[request.position])
    gaps = sorted(text for text in texts if text.strip() in request.gap_texts and text)
    return None if plain_numbers(list(texts.difference(gaps)), request.decimal) is None else gaps


def _number(cell: str, decimal: str, gaps: list[str], may_be_code: bool, has_underscores: bool) -> str:
    """NaN for a gap, and infinity for what is no plain number. Each test costs, so few are made."""
    odd = [f"({cell} >= '00' AND {cell} < '0:')"] if may_be_code else []
    odd += [f"contains({cell}, '_')"] if has_underscores else []  # DuckDB would take 1_0 for 10.
    odd += [f"contains({cell}, '.')"] if decimal != "." else []
    is_gap = " OR ".join(f"{cell} = {literal(text)}" for text in ["", *gaps])
    text = f"replace({cell}, ',', '.')" if decimal == "," else cell
    # Gaps come first, as a cast that fails takes five times as long.
    cases = [f"WHEN {is_gap} THEN 'nan'::DOUBLE", *(f"WHEN {test} THEN {_NOT_PLAIN}" for test in odd)]
    return f"CASE {' '.join(cases)} ELSE coalesce(TRY_CAST({text} AS DOUBLE), {_NOT_PLAIN}) END"


def _has_underscores(path: Path, n_skipped: int) -> bool:
    with path.open("rb") as file:
        for _ in range(n_skipped):
            if b"\r" in file.readline(_BUFFER_BYTES).rstrip():  # Lines do not end as these are counted.
                return True
        return any(b"_" in block for block in iter(partial(file.read, _TAIL_BYTES), b""))


def _is_odd(layout: Layout) -> str:
    cells = [f"c{position}" for position in layout.positions]
    unnamed = sorted(set(range(len(layout.header))) - set(layout.positions))
    is_blank = f"trim(concat({', '.join(cells)}), ' -=:+') = ''"
    starts_as_rule = f"({cells[0]} >= '--' AND {cells[0]} < '-.')"  # Quicker than starts_with.
    tests = [
        f"CASE WHEN {cells[0]} < '!' OR {starts_as_rule} THEN {is_blank} ELSE false END",
        f"{cells[0]} = {literal(layout.header[layout.positions[0]])}",
        *(f"c{position} <> ''" for position in unnamed),
    ]
    return f"({' OR '.join(tests)})"


def _has_footer(path: Path, separator: str, layout: Layout) -> bool:
    with path.open("rb") as file:
        file.seek(-min(_TAIL_BYTES, path.stat().st_size), os.SEEK_END)
        last = file.read().rstrip().splitlines()[-1:]
    rows = csv.reader([line.decode(errors="replace") for line in last], delimiter=separator)
    return any(layout.is_footer(row, is_after_empty=True) for row in rows)


def _starts_alike(cells: Cells | None, sample: Row) -> bool:
    """DuckDB and Python differ on what a space before a quote means, and on how to count skipped lines."""
    if isinstance(cells, Texts):
        texts = [cells.distinct[at] if at >= 0 else "" for at in cells.positions[: len(sample)].tolist()]
        return texts == list(sample) or list(map(tidy, texts)) == list(map(tidy, sample))
    return True
