"""Thresholds on times, which a tree holds as nanoseconds from 1970."""

import datetime as dt
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from plaintree.data.table import NANOSECONDS, Feature, Kind


def as_datetime64(nanoseconds: int) -> np.datetime64:
    """In the coarsest unit that is exact."""
    unit = next(unit for unit, tick in NANOSECONDS.items() if nanoseconds % tick == 0)
    return np.array([nanoseconds // NANOSECONDS[unit]], f"M8[{unit}]")[0]


def time_text(moment: np.datetime64, feature: Feature) -> str:
    """ISO 8601 with a space, in the column's own zone, and no longer than it needs to be."""
    if feature.kind == Kind.DATE:
        return str(moment.astype("M8[D]"))
    seconds = moment.astype("M8[s]")
    fraction = ("." + str(moment).partition(".")[2]).rstrip("0").rstrip(".")
    text, offset = str(seconds), ""
    if feature.timezone:
        try:
            local = seconds.item().replace(tzinfo=dt.UTC).astimezone(ZoneInfo(feature.timezone)).isoformat()
            text, offset = local[:19], local[19:]
        except (ZoneInfoNotFoundError, ValueError, OSError, OverflowError, AttributeError):
            offset = "+00:00"  # A fixed offset has no name to look up.
    return (text + fraction if fraction else text.removesuffix(":00")).replace("T", " ") + offset
