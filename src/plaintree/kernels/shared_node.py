"""The steps of `advance`'s DIVIDE stage one at a time, for a node whose columns are on several machines.

The node is the first of its shoot.
"""

from plaintree.kernels.divide import add_children, mark_branches
from plaintree.kernels.layout import Array, Bins, Cells, Groups, Medians, Problem, Rows, Rules, Scratch, Shoot
from plaintree.kernels.partition import move_rows
from plaintree.kernels.runtime import kernel
from plaintree.kernels.surrogates import add_surrogate, rate_surrogates, weigh_sides


@kernel("marks branches", is_large=True)
def mark_node(
    rules: Rules,
    problem: Problem,
    bins: Bins,
    rows: Rows,
    shoot: Shoot,
    scratch: Scratch,
    cells: Cells,
    groups: Groups | None,
    medians: Medians | None,
    column: int,
) -> int:
    return mark_branches(rules, problem, bins, rows, shoot, scratch, cells, groups, medians, None, column)


@kernel("rates surrogates")
def rate_columns(problem: Problem, rows: Rows, shoot: Shoot, split_column: int, sides: Array) -> None:
    """Also leaves in `sides` the weight that the split sends each way."""
    site = shoot.sites[0]
    sides[0], sides[1], _ = weigh_sides(rows, rows.words[0, site["start"] : site["stop"]])
    rate_surrogates(problem, rows, shoot.candidates, site, split_column)


@kernel("adds surrogates")
def imitate_node(
    problem: Problem, rows: Rows, shoot: Shoot, placed: Array, column: int, sides: Array
) -> None:
    add_surrogate(problem, rows, shoot, shoot.sites[0], placed, column, sides[0], sides[1])


@kernel("moves rows")
def divide_node(
    rules: Rules, problem: Problem, rows: Rows, shoot: Shoot, scratch: Scratch, n_parts: int
) -> None:
    move_rows(rows, shoot.sites[0], scratch, shoot.part_starts, n_parts)
    add_children(rules, problem, rows, shoot, n_parts)
