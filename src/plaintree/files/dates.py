"""Dates and times as people write them."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plaintree.data.arrays import times
from plaintree.data.table import NANOSECONDS, Array, Column

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_SHAPES = [
    re.compile(date + _TIME, re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<y>\d{4})(?P<mark>[-/.]) ?(?P<m>\d\d?)(?P=mark) ?(?P<d>\d\d?)\.?",
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)(?P=mark) ?(?P<last>\d{4})",
        r"(?P<first>\d\d?)(?P<mark>/)(?P<middle>\d\d?)/(?P<last>\d\d)",
        r"(?P<first>\d\d)(?P<mark>[-.])(?P<middle>\d\d)(?P=mark)(?P<last>\d\d)",  # But 1.2.10 is a version.
        rf"{_DAY}[-/. ]{{0,2}}(?P<m>[a-z]{{3,9}})[-/., ]{{0,2}}(?P<y>\d{{4}}|\d\d)",
        rf"(?P<m>[a-z]{{3,9}})\.?[- ]{_DAY},?[- ](?P<y>\d{{4}})",
        r"(?P<y>\d{4})[년年] ?(?P<m>\d\d?)[월月] ?(?P<d>\d\d?)[일日]",
    )
]
_IS_PLAIN = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", re.ASCII).fullmatch
_EPOCH = dt.datetime(1970, 1, 1)
_CENTURY_TURN = 69  # As POSIX reads a year of two digits.


class Moment(NamedTuple):
    nanoseconds: int  # From 1970; in UTC if it is zoned.
    is_zoned: bool


def _match(text: str) -> re.Match[str] | None:
    return (
        next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None) if 5 < len(text) < 50 else None
    )


def needs_order(text: str) -> bool:
    found = _match(text)
    return found is not None and "first" in found.re.groupindex


def parse_moment(text: str, order: str) -> Moment | None:
    """`order` counts only where neither a long year in front nor a month's name settles it."""
    found = _match(text)
    if found is None:
        return None
    parts = found.groupdict("")
    if "first" in parts:
        parts.update(zip(order, (parts["first"], parts["middle"], parts["last"]), strict=True))
        if len(parts["y"]) == 1:
            return None
    year, hour = int(parts["y"]), int(parts["hour"] or 0)
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_TURN else 1900
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    try:
        month = _MONTHS.get(parts["m"].lower()) or int(parts["m"])
        local = dt.datetime(
            year, month, int(parts["d"]), hour, int(parts["minute"] or 0), int(parts["second"] or 0)
        )
    except ValueError:
        return None
    seconds, zone = (local - _EPOCH) // dt.timedelta(seconds=1), parts["zone"]
    if zone[:1] in ("+", "-"):
        seconds -= int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[3:].lstrip(":") or 0) * 60)
    return Moment(seconds * 10**9 + int(parts["fraction"].ljust(9, "0")), bool(zone))


def plain_moments(texts: Sequence[str]) -> Array | None:
    """The quick way, for ISO 8601 with no zone."""
    try:
        return np.array(texts, "M8") if texts and all(map(_IS_PLAIN, texts)) else None
    except ValueError:
        return None


def moments_column(name: str, moments: Sequence[Moment | None]) -> Column:
    """In the coarsest unit that is exact. Nanoseconds reach only from 1678 to 2262."""
    known = [moment.nanoseconds for moment in moments if moment]
    unit = next(unit for unit, tick in NANOSECONDS.items() if not any(value % tick for value in known))
    if unit == "ns" and max(map(abs, known)) >= 2**63:
        unit = "us"
    ticks = [moment.nanoseconds // NANOSECONDS[unit] if moment else None for moment in moments]
    is_zoned = any(moment and moment.is_zoned for moment in moments)
    return times(name, np.array(ticks, f"M8[{unit}]"), "UTC" if is_zoned else None)
