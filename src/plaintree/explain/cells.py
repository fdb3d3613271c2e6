"""Single values of a table, as data and as text."""

from typing import Any

from plaintree.data.table import Column
from plaintree.render.wording import label_text
from plaintree.tree.times import time_text


def cell_value(column: Column, row: int) -> Any:
    """None for a gap, and text for a time."""
    feature, values = column.feature, column.values
    if feature.has_levels:
        code = values.item(row)
        return feature.levels[code] if code >= 0 else None
    if feature.is_time:
        return None if values[row] != values[row] else time_text(values[row], feature)
    value = values.item(row)
    return None if value != value or (column.gaps is not None and column.gaps[row]) else value


def cell_text(value: Any) -> str:
    if type(value) is float and not value.is_integer():
        return repr(value)
    return label_text(value)


def json_value(value: Any) -> Any:
    """JSON has no infinity."""
    return str(value) if isinstance(value, float) and value - value != 0 else value
