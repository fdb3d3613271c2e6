"""Surrogate splits: other columns' best imitations of a split, for rows that lack its value."""

from plaintree.kernels.branch import add_level, set_cut, start_test
from plaintree.kernels.impurity import count_known, end_of_run, same_value, weight_of
from plaintree.kernels.layout import (
    LEVELS,
    NO_BRANCH,
    ROW_BITS,
    ROW_MASK,
    THRESHOLD,
    Array,
    Problem,
    Record,
    Rows,
    Rules,
    Shoot,
)
from plaintree.kernels.runtime import helper, inlined

_MIN_ROWS = 2  # On each side of a surrogate's threshold.


@helper
def weigh_sides(rows: Rows, words: Array) -> tuple[float, float, int]:
    """The weight that the split sends each way, and how many rows it places."""
    first = second = 0.0
    count = 0
    for position in range(len(words)):
        row = words[position] & ROW_MASK
        first += (rows.slot[row] == 0) * weight_of(rows.mass, row)
        second += (rows.slot[row] == 1) * weight_of(rows.mass, row)
        count += rows.slot[row] != NO_BRANCH
    return first, second, count


@inlined
def _imitate_by_cut(rows: Rows, words: Array) -> tuple[float, int, int]:
    """The weight on which the best cut agrees, that cut, and the branch of its low values."""
    first, second, n_placed = weigh_sides(rows, words)
    best, best_cut, low_branch = max(first, second), 0, 0
    lead, count = 0.0, 0  # How much more of the weight so far went to branch 0 than to branch 1.
    for cut in range(1, len(words)):
        row = words[cut - 1] & ROW_MASK
        lead += (int(rows.slot[row] == 0) - int(rows.slot[row] == 1)) * weight_of(rows.mass, row)
        count += rows.slot[row] != NO_BRANCH
        agreed = max(second + lead, first - lead)
        is_allowed = _MIN_ROWS <= count <= n_placed - _MIN_ROWS
        if agreed > best and is_allowed and not same_value(words[cut - 1], words[cut]):
            best, best_cut, low_branch = agreed, cut, int(first - lead > second + lead)
    return (best if best_cut else 0.0), best_cut, low_branch


@inlined
def _place_gaps(rows: Rows, words: Array, branch: int, placed: Array, start: int) -> None:
    for position in range(len(words)):
        row = words[position] & ROW_MASK
        if placed[row - start] == NO_BRANCH:
            placed[row - start] = branch


@inlined
def rate_surrogates(problem: Problem, rows: Rows, candidates: Array, site: Record, split_column: int) -> None:
    """The candidates are free again, and now hold each column's agreement."""
    for column in range(len(candidates)):
        candidate = candidates[column]
        candidate["gain"] = 0.0
        if column == split_column or problem.directions[column]:  # A stand-in could break its constraint.
            continue
        words = rows.words[column, site["start"] : site["stop"]]
        words = words[: count_known(words)]
        if not problem.n_levels[column]:
            candidate["gain"], candidate["cut"], candidate["gaps_go_low"] = _imitate_by_cut(rows, words)
            continue
        position = 0
        while position < len(words):
            end = end_of_run(words, position)
            to_first, to_second, _ = weigh_sides(rows, words[position:end])
            candidate["gain"] += max(to_first, to_second)
            position = end


@inlined
def larger_side(first: float, second: float) -> int:
    return int(second > first)


@inlined
def best_surrogate(candidates: Array, first: float, second: float) -> int:
    """The first column with the most agreement, or -1 if none beats going with the majority."""
    majority = max(first, second)
    winner, agreed = -1, majority + 1e-12 * majority
    for column in range(len(candidates)):
        if candidates[column]["gain"] > agreed:
            winner, agreed = column, candidates[column]["gain"]
    return winner


@inlined
def add_surrogate(
    problem: Problem, rows: Rows, shoot: Shoot, site: Record, placed: Array, column: int, first: float,
    second: float,
) -> None:  # fmt: skip
    """Write a rated column's test, and give a branch in `placed` to the rows that have none there."""
    focus, start = shoot.focus[0], site["start"]
    candidate, test = shoot.candidates[column], shoot.tests[focus["n_tests"]]
    start_test(test, column, LEVELS if problem.n_levels[column] else THRESHOLD, focus["n_levels"])
    test["agreement"] = candidate["gain"] / (first + second)
    test["adjusted_agreement"] = (candidate["gain"] - max(first, second)) / min(first, second)
    candidate["gain"] = 0.0
    words = rows.words[column, start : site["stop"]]
    words = words[: count_known(words)]
    if problem.n_levels[column]:
        position = 0
        while position < len(words):
            end = end_of_run(words, position)
            to_first, to_second, n_placed = weigh_sides(rows, words[position:end])
            if n_placed:
                branch = larger_side(first, second) if to_first == to_second else int(to_second > to_first)
                add_level(shoot.levels, test, words[position] >> ROW_BITS, branch)
                _place_gaps(rows, words[position:end], branch, placed, start)
            position = end
    else:
        test["low_branch"] = candidate["gaps_go_low"]
        set_cut(rows.origin, test, words, candidate["cut"])
        _place_gaps(rows, words[: candidate["cut"]], int(test["low_branch"]), placed, start)
        _place_gaps(rows, words[candidate["cut"] :], 1 - test["low_branch"], placed, start)
    focus["n_levels"] = test["level_stop"]
    focus["n_tests"] += 1


@helper
def add_surrogates(
    rules: Rules, problem: Problem, rows: Rows, shoot: Shoot, node: Record, site: Record, placed: Array
) -> None:
    """Append the best surrogates to the node's tests, and let them mark the rows that have no branch."""
    start, stop = site["start"], site["stop"]
    split_column = shoot.tests[node["first_test"]]["column"]
    first, second, _ = weigh_sides(rows, rows.words[split_column, start:stop])
    node["gap_child"] = last_resort = larger_side(first, second)
    rate_surrogates(problem, rows, shoot.candidates, site, split_column)
    for row in range(start, stop):
        placed[row - start] = rows.slot[row]
    for _ in range(rules.max_surrogates):
        winner = best_surrogate(shoot.candidates, first, second)
        if winner < 0:
            break
        add_surrogate(problem, rows, shoot, site, placed, winner, first, second)
        node["n_tests"] += 1
    for row in range(start, stop):
        rows.slot[row] = last_resort if placed[row - start] == NO_BRANCH else placed[row - start]
