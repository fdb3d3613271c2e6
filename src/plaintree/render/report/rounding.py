"""Round numbers for axes, bins and a small file."""

import math


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, or of their fractions, that is at least this."""
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def short(amount: float) -> float:
    """To three decimals, and an integer if it is whole, to take few digits in JSON."""
    rounded = round(amount, 3)
    return int(rounded) if rounded.is_integer() and rounded < 1e15 else rounded
