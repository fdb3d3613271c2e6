"""Finds each column's best split of a node, and chooses among them."""

import math

from plaintree.kernels.histogram import bins_vary, is_counted, terms_of
from plaintree.kernels.impurity import (
    count_known,
    count_rows,
    end_of_run,
    is_large_enough,
    merit,
    same_value,
    subtract,
    sum_weights,
    two_way_merit,
    xlogx,
)
from plaintree.kernels.layout import (
    GAPS,
    KNOWN,
    LEARNED_SIDE,
    LEFT,
    OWN_BRANCH,
    ROWS,
    SUMS,
    WEIGHT,
    Array,
    Bins,
    Cells,
    Groups,
    Medians,
    Problem,
    Record,
    Rows,
    Rules,
    Scratch,
    Shoot,
    Terms,
)
from plaintree.kernels.medians import scan_medians
from plaintree.kernels.runtime import helper, inlined
from plaintree.kernels.scan import allowed_cuts, count_cuts, scan_class_sums, scan_single_sum
from plaintree.kernels.subsets import best_subset

SLACK = 1 - 1e-9  # Fractions of rows that add up to a limit can fall short of it by rounding.
MEAN_GAIN_MARGIN = 1e-3
_MODULUS = 2**31 - 1


@inlined
def next_random(state: int) -> int:
    """A generator whose steps fit 64 bits, so that it gives the same numbers compiled or not."""
    state = (int(state) * 48271 + 11) % _MODULUS
    return ((state ^ (state >> 15)) * 69621) % _MODULUS


@inlined
def draw_columns(rules: Rules, bins: Bins, rows: Rows, site: Record, candidates: Array) -> None:
    """Let `max_features` of the columns that vary in the node compete."""
    n_left = 0
    for column in range(len(candidates)):
        if is_counted(bins, site, column):
            varies = bins_vary(bins, rows.origin[site["start"] : site["stop"]], column)
        else:
            varies = not same_value(rows.words[column, site["start"]], rows.words[column, site["stop"] - 1])
        candidates[column]["is_drawn"] = varies
        n_left += varies
    n_wanted, state = rules.max_features, int(site["seed"])
    for column in range(len(candidates)):
        if candidates[column]["is_drawn"]:
            state = next_random(state)
            candidates[column]["is_drawn"] = state % n_left < n_wanted
            n_wanted -= candidates[column]["is_drawn"]
            n_left -= 1


@inlined
def least_side_weight(rules: Rules, known_weight: float) -> float:
    """C4.5 asks more of a threshold's sides in larger nodes."""
    if not rules.by_gain_ratio:
        return rules.min_leaf_weight
    return max(rules.min_leaf_weight, min(0.1 * known_weight / rules.n_declared_classes, 25.0) * SLACK)


@helper
def _score_levels(
    rules: Rules,
    table: Array,
    terms: Terms,
    focus: Record,
    total: Array,
    whole: Array,
    branch: Array,
    words: Array,
    candidate: Record,
) -> None:
    """Score the split with a branch for each level in `words`. `whole` is their tally."""
    gain = -merit(rules.criterion, table, focus, whole, whole)
    information = xlogx(table, total[WEIGHT]) - xlogx(table, total[WEIGHT] - whole[WEIGHT])
    position = n_branches = n_large = 0
    while position < len(words):
        stop = end_of_run(words, position)
        count_rows(branch, focus["width"], words[position:stop], terms)
        gain += merit(rules.criterion, table, focus, branch, whole)
        information -= xlogx(table, branch[WEIGHT])
        n_large += is_large_enough(rules, branch[ROWS], branch[WEIGHT])
        position, n_branches = stop, n_branches + 1
    if n_large >= 2 and (rules.by_gain_ratio or n_large == n_branches):
        candidate["gain"] = max(gain, 0.0)
        candidate["split_information"] = information


@helper
def _cut_information(table: Array, mass: Array, low_words: Array, known: float, total: float) -> float:
    low = sum_weights(mass, low_words)
    return xlogx(table, total) - xlogx(table, low) - xlogx(table, known - low) - xlogx(table, total - known)


@inlined
def search_columns(
    rules: Rules,
    problem: Problem,
    bins: Bins,
    rows: Rows,
    shoot: Shoot,
    scratch: Scratch,
    cells: Cells,
    groups: Groups | None,
    medians: Medians | None,
    first_column: int,
    stop_column: int,
) -> None:
    """Fill in these columns' candidates. One that cannot beat an earlier one may be left at -inf."""
    focus, total, table, tallies = shoot.focus[0], shoot.total, problem.xlogx, scratch.tallies
    site, width, criterion = shoot.sites[focus["node"]], focus["width"], rules.criterion
    left, known, gaps = tallies[LEFT], tallies[KNOWN], tallies[GAPS]
    leader = -math.inf
    for column in range(first_column, stop_column):
        candidate = shoot.candidates[column]
        candidate["gain"] = -math.inf
        if leader >= focus["loss"] - focus["tolerance"] / 2 or not candidate["is_drawn"]:
            continue
        terms, words = terms_of(rules, bins, rows, site, focus, cells, column)
        if same_value(words[0], words[len(words) - 1]):
            continue
        candidate["penalty"] = 0.0
        n_known = count_known(words)
        gap_words = words[n_known:]
        whole = total
        if len(gap_words):
            count_rows(gaps, width, gap_words, terms)
            if rules.gaps != LEARNED_SIDE and not (rules.gaps == OWN_BRANCH and problem.n_levels[column]):
                subtract(known, total, gaps, width)
                words, whole = words[:n_known], known

        if problem.n_levels[column]:
            if groups is None:
                _score_levels(rules, table, terms, focus, total, whole, left, words, candidate)
            else:
                candidate["gain"] = best_subset(
                    rules, table, rows, site, focus, scratch, groups, medians, terms, words
                )
        else:
            # What a branch for the gaps gains comes on top of what a cut gains among the known rows.
            bonus, best = 0.0, leader
            if len(gap_words) and rules.gaps == OWN_BRANCH:
                if not is_large_enough(rules, gaps[ROWS], gaps[WEIGHT]):
                    continue
                bonus = two_way_merit(criterion, table, focus, known, total, tallies)
                bonus -= merit(criterion, table, focus, total, total)
                best = 0.0
                if is_large_enough(rules, known[ROWS], known[WEIGHT]):
                    candidate["gain"], candidate["cut"] = bonus, n_known
            direction = problem.directions[column] * focus["sign"]
            min_weight = least_side_weight(rules, whole[WEIGHT])
            # The gaps sort last, so the first round has them high. The second tries them low.
            for gaps_go_low in range(2 if len(gap_words) and rules.gaps == LEARNED_SIDE else 1):
                extra_rows = extra_weight = extra_amounts = 0.0
                if gaps_go_low:
                    words = words[:n_known]
                    extra_rows, extra_weight, extra_amounts = gaps[ROWS], gaps[WEIGHT], gaps[SUMS]
                first, last = allowed_cuts(rules, terms, words, min_weight, extra_rows, extra_weight)
                if first > last:
                    continue
                if rules.by_gain_ratio:
                    candidate["penalty"] = math.log2(max(count_cuts(words, first, last), 1))
                    best = -math.inf if rules.thorough else candidate["penalty"]
                if medians is not None:
                    extra = gap_words[: int(extra_rows)]
                    best, cut = scan_medians(
                        rows, site, focus, medians, words, extra, first, last, direction, best
                    )
                elif width == 1:
                    # A cell sums many rows, so the largest row's amount does not bound it.
                    largest = math.inf if focus["largest"] and len(terms.n_rows) else focus["largest"]
                    best, cut = scan_single_sum(
                        criterion, table, focus, terms.amount, terms.mass, rows.flags, largest,
                        words[: last + 1], first, extra_weight, extra_amounts, whole, direction, best,
                    )  # fmt: skip
                else:
                    for index in range(SUMS + width):
                        left[index] = gaps[index] if gaps_go_low else 0.0
                    best, cut = scan_class_sums(
                        criterion, table, focus, terms.slot, terms.amount, words[: last + 1], first,
                        left, whole, tallies, best,
                    )  # fmt: skip
                if cut:
                    candidate["gain"], candidate["cut"] = best + bonus, cut
                    candidate["gaps_go_low"] = gaps_go_low
                    if rules.by_gain_ratio:
                        candidate["split_information"] = _cut_information(
                            table, terms.mass, words[:cut], whole[WEIGHT], total[WEIGHT]
                        )
        if not (rules.by_gain_ratio or rules.thorough) and candidate["gain"] > leader + focus["tolerance"]:
            leader = candidate["gain"]


@inlined
def choose_by_gain(candidates: Array, focus: Record) -> int:
    """The first column with the highest gain, or -1."""
    winner, best = -1, -math.inf
    for column in range(len(candidates)):
        if candidates[column]["gain"] > best + focus["tolerance"]:
            winner, best = column, candidates[column]["gain"]
    return winner


@inlined
def is_ratio_candidate(candidate: Record, n_levels: int, tolerance: float) -> bool:
    """A category competes even with no gain; a threshold must keep some after the MDL correction."""
    return candidate["gain"] - candidate["penalty"] > (-math.inf if n_levels else tolerance)


@helper
def choose_by_ratio(problem: Problem, candidates: Array, focus: Record, weight: float) -> int:
    """The first column with the highest gain ratio among those of at least average gain, or -1."""
    tolerance = focus["tolerance"]
    gains, count = 0.0, 0
    for column in range(len(candidates)):
        candidate = candidates[column]
        if problem.in_mean_gain[column] and is_ratio_candidate(
            candidate, problem.n_levels[column], tolerance
        ):
            gains += candidate["gain"] - candidate["penalty"]
            count += 1
    focus["mean_gain"] = gains / count if count else math.inf
    winner, best = -1, 0.0
    for column in range(len(candidates)):
        candidate = candidates[column]
        gain = candidate["gain"] - candidate["penalty"]
        if gain < focus["mean_gain"] - MEAN_GAIN_MARGIN * weight:
            continue
        if gain > best * candidate["split_information"] + 4 * tolerance:
            winner, best = column, gain / candidate["split_information"]
    return winner
