"""Measures a node, and prepares its rows for the search.

Weights and residuals are rounded to a grid just coarse enough for all their sums to be exact. That is
as accurate as adding floats in the usual way, but the order no longer matters: two columns that part
the rows alike get the very same tallies, and so tie.
"""

import math

import numpy as np

from plaintree.kernels.impurity import clear, weight_of, xlogx
from plaintree.kernels.layout import (
    ABSOLUTE_ERROR,
    ENTROPY,
    POISSON,
    ROWS,
    SQUARED_ERROR,
    SUMS,
    WEIGHT,
    Array,
    Problem,
    Record,
    Rows,
    Rules,
)
from plaintree.kernels.runtime import helper, inlined, kernel

_TIE = 1e-13  # As a share of the node's loss.
_ROUNDING = 2.0**-50


@inlined
def _power_of_two_above(x: float) -> float:
    return math.ldexp(1.0, min(max(math.frexp(x)[1], -1000), 1023))


@helper
def round_weights(weight: Array, mass: Array, total: float) -> float:
    """Fill in `mass`, never with 0, and return its sum."""
    shift = _power_of_two_above(total)
    least = shift * 2.0**-52
    rounded_total = 0.0
    for row in range(len(weight)):
        mass[row] = max((weight[row] + shift) - shift, least)
        rounded_total += mass[row]
    return rounded_total


@inlined
def class_loss(criterion: int, table: Array, counts: Array, weight: float) -> float:
    loss = 0.0
    for label in range(len(counts)):
        if criterion == ENTROPY:
            loss -= xlogx(table, counts[label])
        else:
            loss += counts[label] * (weight - counts[label]) / weight
    return max(loss + xlogx(table, weight), 0.0) if criterion == ENTROPY else loss


@inlined
def measure_classes(
    rules: Rules, problem: Problem, rows: Rows, site: Record, node: Record, counts: Array, focus: Record
) -> bool:
    """Count the classes. Returns whether there is more than one."""
    start, stop = site["start"], site["stop"]
    origin, slot, weight = rows.origin[start:stop], rows.slot[start:stop], rows.weight[start:stop]
    n_second = 0
    for row in range(len(origin)):
        slot[row] = label = int(problem.target[np.uint64(origin[row])])
        n_second += label
    if len(counts) == 2 and not len(weight):  # A sum in memory would have to wait for the row before.
        counts[0], counts[1] = len(origin) - n_second, n_second
    else:
        for row in range(len(origin)):
            counts[np.uint64(slot[row])] += weight_of(weight, row)
    total, n_present = 0.0, 0
    for label in range(len(counts)):
        total += counts[label]
        n_present += counts[label] > 0
    node["weight"] = total
    if n_present < 2:
        return False
    focus["width"] = n_present if n_present > 2 else 1
    focus["loss"] = class_loss(rules.criterion, problem.xlogx, counts, total)
    focus["unit"] = 1.0
    node["impurity"] = focus["loss"] / total
    # Some merits are differences of terms that are far larger than the loss.
    terms = total if n_present > 2 else 0.0
    if rules.criterion == ENTROPY:
        terms = 2 * (total + abs(xlogx(problem.xlogx, total)))
    focus["tolerance"] = _TIE * focus["loss"] + _ROUNDING * terms
    return True


@inlined
def prepare_classes(
    rows: Rows, site: Record, counts: Array, focus: Record, total: Array, class_slots: Array
) -> None:
    start, stop = site["start"], site["stop"]
    slot, amount, mass = rows.slot[start:stop], rows.amount[start:stop], rows.mass[start:stop]
    rarest, n_present = -1, 0
    for label in range(len(counts)):
        if counts[label] > 0:
            class_slots[label] = n_present
            n_present += 1
            if rarest < 0 or counts[label] <= counts[rarest]:
                rarest = label
    focus["sign"] = 1.0 if rarest else -1.0
    if focus["width"] == 1:
        for row in range(len(slot)):
            slot[row] = slot[row] == rarest
            amount[row] = slot[row]
        flags = rows.flags[start:stop]
        for row in range(len(flags)):
            flags[row] = slot[row]
        amounts = 0.0 if len(mass) else counts[rarest]
        for row in range(len(mass)):
            amount[row] *= mass[row]
            amounts += amount[row]
        total[SUMS] = amounts
    else:
        for row in range(len(slot)):
            slot[row] = class_slots[np.uint64(slot[row])]
            amount[row] = weight_of(mass, row)
            total[np.uint64(SUMS + slot[row])] += amount[row]


@helper
def _weighted_median(values: Array, weight: Array, total: float) -> float:
    """Of sorted values. Where the weight parts evenly, the middle of the two neighbours."""
    below, row = weight_of(weight, 0), 0
    while 2 * below < total * (1 - _ROUNDING) and row + 1 < len(values):
        row += 1
        below += weight_of(weight, row)
    if 2 * below <= total * (1 + _ROUNDING) and row + 1 < len(values):
        return values[row] / 2 + values[row + 1] / 2
    return values[row]


@inlined
def measure_values(
    rules: Rules, problem: Problem, rows: Rows, site: Record, node: Record, value: Array, focus: Record
) -> bool:
    """Find the prediction and its loss, and leave residuals in `amount`. Returns whether targets differ."""
    start, stop = site["start"], site["stop"]
    origin, amount, weight = rows.origin[start:stop], rows.amount[start:stop], rows.weight[start:stop]
    low = high = problem.target[origin[0]]
    total = 0.0
    for row in range(len(origin)):
        amount[row] = problem.target[np.uint64(origin[row])]
        low = amount[row] if amount[row] < low else low
        high = amount[row] if amount[row] > high else high
        total += weight_of(weight, row)
    node["weight"] = total
    value[0] = low
    if low == high:
        return False

    # Residuals are scaled by a power of two to lie near 1, so that no square overflows or vanishes.
    span = _power_of_two_above(high / 2 - low / 2)
    scale = 1 / span
    mean = 0.0
    for row in range(len(origin)):
        mean += weight_of(weight, row) * (amount[row] * scale - low * scale)
    mean /= total
    value[0] = (low * scale + mean) * span
    if rules.criterion == ABSOLUTE_ERROR:
        value[0] = _weighted_median(amount, weight, total)
    prediction = value[0] * scale - low * scale
    # A short centre keeps whole targets' residuals exact. Poisson must be able to tell a sum of zeros.
    centre = 0.0 if rules.criterion == POISSON else (prediction + 2.0**32) - 2.0**32
    focus["floor"] = low * scale
    squares = loss = 0.0
    for row in range(len(origin)):
        height = amount[row] * scale - low * scale
        amount[row] = height - centre
        squares += weight_of(weight, row) * (height - mean) * (height - mean)
        if rules.criterion == ABSOLUTE_ERROR:
            loss += weight_of(weight, row) * abs(height - prediction)
        elif rules.criterion == POISSON:
            observed, ratio = height + low * scale, max((height - mean) / (mean + low * scale), -1 + 1e-16)
            loss += weight_of(weight, row) * (observed * math.log1p(ratio) - (height - mean))
    focus["width"], focus["sign"] = 1, 1.0
    focus["loss"] = squares if rules.criterion == SQUARED_ERROR else max(loss, 0.0)
    focus["unit"] = span * span if rules.criterion == SQUARED_ERROR else span
    focus["tolerance"] = _TIE * focus["loss"]
    node["impurity"] = min(focus["loss"] / total * focus["unit"], 1e308)
    node["spread"] = math.sqrt(squares / total) * span
    return True


@inlined
def prepare_values(rules: Rules, rows: Rows, site: Record, focus: Record, total: Array) -> None:
    start, stop = site["start"], site["stop"]
    amount, residual = rows.amount[start:stop], rows.residual[start:stop]
    for row in range(len(residual)):
        residual[row] = amount[row]
    size = 0.0
    for row in range(len(amount)):
        amount[row] *= weight_of(rows.mass, start + row)
        size += abs(amount[row])
    shift = 3 * _power_of_two_above(size)
    amounts, largest = 0.0, _ROUNDING
    for row in range(len(amount)):
        amount[row] = (amount[row] + shift) - shift
        amounts += amount[row]
        largest = abs(amount[row]) if abs(amount[row]) > largest else largest
    total[SUMS], focus["largest"] = amounts, largest
    if rules.criterion != SQUARED_ERROR:
        focus["tolerance"] += 8 * _ROUNDING * size


@inlined
def start_tally(rows: Rows, site: Record, node: Record, width: int, total: Array) -> None:
    start, stop = site["start"], site["stop"]
    clear(total, width)
    total[ROWS] = total[WEIGHT] = stop - start
    if len(rows.weight):
        total[WEIGHT] = round_weights(rows.weight[start:stop], rows.mass[start:stop], node["weight"])


@kernel("measures impurity")
def measure_counts(criterion: int, table: Array, counts: Array, impurities: Array) -> None:
    for index in range(len(counts)):
        weight = 0.0
        for label in range(counts.shape[1]):
            weight += counts[index, label]
        impurities[index] = class_loss(criterion, table, counts[index], weight) / weight if weight else 0.0


@kernel("measures nodes")
def measure_nodes(
    rules: Rules, problem: Problem, rows: Rows, sites: Array, nodes: Array, values: Array, focus: Array
) -> None:
    for index in range(len(sites)):
        if rules.n_classes:
            measure_classes(rules, problem, rows, sites[index], nodes[index], values[index], focus[0])
        else:
            measure_values(rules, problem, rows, sites[index], nodes[index], values[index], focus[0])
