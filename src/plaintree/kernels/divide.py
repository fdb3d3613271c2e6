"""Divides a searched node: chooses its column, marks the rows' branches, and adds the children."""

from plaintree.kernels.branch import (
    branch_by_cut,
    branch_by_level,
    branch_by_subset,
    mark,
    set_cut,
    start_test,
)
from plaintree.kernels.histogram import (
    follow_cells,
    is_counted,
    terms_of,
)
from plaintree.kernels.impurity import count_known
from plaintree.kernels.layout import (
    EVERY_BRANCH,
    FRACTIONAL,
    LEARNED_SIDE,
    NO_BRANCH,
    NO_CANDIDATE,
    NO_GAIN,
    SMALL_GAIN,
    SPLIT,
    SURROGATE,
    THRESHOLD,
    TOO_DEEP,
    TOO_SMALL,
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
)
from plaintree.kernels.runtime import inlined
from plaintree.kernels.search import (
    choose_by_gain,
    choose_by_ratio,
    next_random,
)
from plaintree.kernels.subsets import best_subset
from plaintree.kernels.surrogates import add_surrogates


@inlined
def why_leaf(rules: Rules, n_rows: int, depth: int) -> int:
    if depth >= rules.max_depth:
        return TOO_DEEP
    return TOO_SMALL if n_rows < rules.min_split_rows else SPLIT


@inlined
def choose_column(rules: Rules, problem: Problem, shoot: Shoot, node: Record, site: Record) -> int:
    """The winning column. Where there is none worth taking, the node is told why."""
    focus = shoot.focus[0]
    if rules.by_gain_ratio:
        column = choose_by_ratio(problem, shoot.candidates, focus, shoot.total[WEIGHT])
    else:
        column = choose_by_gain(shoot.candidates, focus)
    if column < 0:
        site["why_leaf"] = NO_CANDIDATE
        return column
    gain = shoot.candidates[column]["gain"] - shoot.candidates[column]["penalty"]
    if rules.needs_gain and gain <= focus["tolerance"]:
        site["why_leaf"] = NO_GAIN
    elif rules.min_gain > 0 and (gain + focus["tolerance"]) * focus["unit"] < rules.min_gain:
        site["why_leaf"] = SMALL_GAIN
    elif gain > focus["tolerance"]:
        node["gain"] = min(gain / node["weight"] * focus["unit"], 1e308)
    return column


@inlined
def mark_branches(
    rules: Rules,
    problem: Problem,
    bins: Bins,
    rows: Rows,
    shoot: Shoot,
    scratch: Scratch,
    cells: Cells,
    groups: Groups | None,
    medians: Medians | None,
    placed: Array | None,
    column: int,
) -> int:
    """Write the node's tests and give every row a part. Gap rows that siblings share get the last."""
    focus, candidate = shoot.focus[0], shoot.candidates[column]
    node, site = shoot.nodes[focus["node"]], shoot.sites[focus["node"]]
    terms, words = terms_of(rules, bins, rows, site, focus, cells, column)
    has_cells = is_counted(bins, site, column)
    branches = cells.branch if has_cells else rows.slot
    n_known = count_known(words)
    test = shoot.tests[focus["n_tests"]]
    start_test(test, column, THRESHOLD, focus["n_levels"])
    n_branches, gap_branch = 0, 1 - candidate["gaps_go_low"]
    if not problem.n_levels[column]:
        n_branches = branch_by_cut(branches, test, words, candidate["cut"])
    elif groups is None:
        n_branches = branch_by_level(branches, shoot, test, words, problem.n_levels[column])
    else:
        # Only the gain was kept of each column's search, so the winner's is done again.
        searched = words if rules.gaps == LEARNED_SIDE else words[:n_known]
        best_subset(rules, problem.xlogx, rows, site, focus, scratch, groups, medians, terms, searched)
        n_branches, gap_branch = branch_by_subset(branches, shoot.levels, test, searched, groups.best_side)
    node["first_test"], node["n_tests"], node["saw_gaps"] = focus["n_tests"], 1, n_known < len(words)
    focus["n_tests"] += 1
    focus["n_levels"] = test["level_stop"]

    n_parts = n_branches
    if rules.gaps == SURROGATE:
        gap_branch = NO_BRANCH
    elif node["saw_gaps"] and (rules.gaps != LEARNED_SIDE or n_branches == 1):
        gap_branch, n_parts = n_branches, n_branches + 1
    mark(branches, words[n_known:], gap_branch)
    if has_cells:
        follow_cells(rules, bins, rows, site, cells, column)
    if test["kind"] == THRESHOLD:
        set_cut(cells.origin if has_cells else rows.origin, test, words, candidate["cut"])
    node["n_children"] = n_branches if rules.gaps == FRACTIONAL else n_parts
    node["gap_child"] = EVERY_BRANCH if rules.gaps == FRACTIONAL else gap_branch
    if placed is not None:
        add_surrogates(rules, problem, rows, shoot, node, site, placed)
    return n_parts


@inlined
def add_children(rules: Rules, problem: Problem, rows: Rows, shoot: Shoot, n_parts: int) -> None:
    focus, starts = shoot.focus[0], shoot.part_starts
    node, site = shoot.nodes[focus["node"]], shoot.sites[focus["node"]]
    n_children = node["n_children"]
    node["first_child"] = focus["n_nodes"]
    focus["n_nodes"] += n_children
    known_weight = heaviest = 0.0
    needs_words = False
    for branch in range(n_children):
        index = node["first_child"] + branch
        child, start, stop = shoot.sites[index], starts[branch], starts[branch + 1]
        child["start"], child["stop"], child["free"] = start, stop, site["free"]
        child["depth"], child["seed"], child["n_counted"] = site["depth"] + 1, 0, site["n_counted"]
        if rules.max_features < len(shoot.candidates):
            child["seed"] = next_random(next_random(site["seed"] ^ 0x2545F491) + branch)
        child["next"] = index + 1 if branch + 1 < n_children else site["next"]
        weight = float(stop - start)
        if len(rows.weight):
            weight = 0.0
            for row in range(start, stop):
                weight += rows.weight[row]
        child["share"] = weight
        known_weight += weight
        if weight * (1 - 1e-12) > heaviest:
            heaviest = weight
            if not node["saw_gaps"] and rules.gaps != FRACTIONAL:
                node["gap_child"] = branch
        if n_parts > n_children and start < stop:
            child["gap_start"], child["gap_stop"] = starts[n_children], starts[n_parts]
            needs_words = needs_words or child["depth"] < rules.max_depth
        elif not needs_words and why_leaf(rules, stop - start, child["depth"]) == SPLIT:
            row = start + 1
            while row < stop and problem.target[rows.origin[row]] == problem.target[rows.origin[start]]:
                row += 1
            needs_words = row < stop
    for branch in range(n_children):
        shoot.sites[node["first_child"] + branch]["share"] /= known_weight
    focus["n_parts"] = n_parts if needs_words else 0
