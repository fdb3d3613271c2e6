"""Round numbers for axes and bins."""

import math


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, or of their fractions, that is at least this."""
    power = 10.0 ** math.floor(math.log10(max(least, 1e-300)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
