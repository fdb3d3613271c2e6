"""Which columns only name the rows, and what kind of target a column is."""

import re

import numpy as np

from plaintree.data.table import Column, Kind

MAX_INFERRED_CLASSES = 10
PANDAS_INDEX = re.compile(r"__index_level_\d+__")

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|key)|[ru]id|row ?_?(id|no|num|number)?"
    r"|index|idx|no\.?|nr\.?|#|unnamed: \d+|번호|순번)"
    rf"|.*[a-z](Id|ID)|{PANDAS_INDEX.pattern}"
)
_MIN_ROWS = 3
_CONVINCING_ROWS = 8  # With fewer, a real column may well have a different value in each.
_GLANCE = 200
_NEARLY_ALL = 0.95


def reason_to_leave_out(column: Column, is_first: bool, is_unnamed: bool) -> str | None:
    """Why a tree could learn nothing from this column, if that is so."""
    n_rows = len(column.values)
    is_named_so = bool(_ID_NAME.fullmatch(column.name)) or (is_unnamed and is_first)
    if not column.is_declared and column.is_missing().all():
        return "it is empty"
    if n_rows < _MIN_ROWS or column.is_declared:
        return None
    if column.feature.has_levels:
        n_levels = len(column.feature.levels)
        if n_levels >= n_rows * _NEARLY_ALL and (is_named_so or n_rows >= _CONVINCING_ROWS):
            return f"{'every' if n_levels == n_rows else 'nearly every'} row has its own value"
        return None
    if column.feature.kind != Kind.NUMBER or not all(
        _are_distinct_and_whole(column, stop) for stop in (_GLANCE, None)
    ):
        return None
    low, high = column.values.min(), column.values.max()
    is_count = low in (0, 1) and high - low == n_rows - 1
    if is_count and (n_rows >= _CONVINCING_ROWS or (is_first and (np.diff(column.values) == 1).all())):
        return "it numbers the rows"
    return "it is an ID" if is_named_so else None


def _are_distinct_and_whole(column: Column, stop: int | None) -> bool:
    values = column.values[:stop]
    is_whole = values.dtype.kind != "f" or bool(
        np.isfinite(values).all() and (values == np.floor(values)).all()
    )
    return is_whole and bool(np.diff(np.sort(values)).all())


def holds_classes(target: Column) -> bool:
    """Text does, and so do two values, or a few whole numbers that recur."""
    if target.feature.kind != Kind.NUMBER:
        return True
    known = target.values[~target.is_missing()]
    if len(set(known[:_GLANCE].tolist())) > MAX_INFERRED_CLASSES:
        return False
    distinct = np.unique(known).tolist()
    is_few = len(distinct) <= min(MAX_INFERRED_CLASSES, len(known) / 2)
    return len(distinct) <= 2 or (is_few and all(value % 1 == 0 for value in distinct))
