"""Thresholds on times, as the exports write them."""

import numpy as np

from plaintree.data.table import NANOSECONDS, Feature, Kind


def moment_text(moment: np.datetime64, feature: Feature, max_digits: int = 9) -> str:
    """The day, or the time in UTC without trailing zeros, rounded down to `max_digits` of a second."""
    if feature.kind == Kind.DATE:
        return str(moment.astype("M8[D]"))
    fraction = str(moment).partition(".")[2][:max_digits].rstrip("0")
    return str(moment.astype("M8[s]")).replace("T", " ") + (f".{fraction}" if fraction else "")


def ticks(moment: np.datetime64, unit: str) -> int:
    """Whole units from 1970, rounded down. Unlike a cast, this cannot overflow."""
    own_unit = np.datetime_data(moment.dtype)[0]
    return int(moment.astype(np.int64)) * NANOSECONDS[own_unit] // NANOSECONDS[unit]
