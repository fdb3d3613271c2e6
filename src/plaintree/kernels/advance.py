"""The grower's loop: open a node, search its columns, divide it, part its words."""

from plaintree.kernels.branch import (
    branch_by_cut,
    branch_by_level,
    branch_by_subset,
    mark,
    set_cut,
    start_test,
)
from plaintree.kernels.describe import (
    measure_classes,
    measure_values,
    prepare_classes,
    prepare_values,
    start_tally,
)
from plaintree.kernels.histogram import (
    fill_cells,
    follow_cells,
    is_counted,
    sort_wide_columns,
    terms_of,
)
from plaintree.kernels.impurity import count_known
from plaintree.kernels.layout import (
    EMPTY,
    EVERY_BRANCH,
    FRACTIONAL,
    LEARNED_SIDE,
    MAX_EMPTY_BRANCHES,
    NO_BRANCH,
    NO_CANDIDATE,
    NO_GAIN,
    PURE,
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
from plaintree.kernels.partition import gather_rows, gather_words, move_rows, partition_columns
from plaintree.kernels.runtime import inlined, kernel
from plaintree.kernels.search import (
    choose_by_gain,
    choose_by_ratio,
    draw_columns,
    next_random,
    search_columns,
)
from plaintree.kernels.subsets import best_subset
from plaintree.kernels.surrogates import add_surrogates

# The stages of a node's work. Threads share a large node by running one stage at a time.
OPEN, SEARCH, DIVIDE, PARTITION = 1, 2, 4, 8
WHOLE_NODE = OPEN | SEARCH | DIVIDE | PARTITION
WHOLE_SUBTREES = WHOLE_NODE | 16

DONE, PAUSED, NEEDS_NODES, NEEDS_ROWS = range(4)


@inlined
def _why_leaf(rules: Rules, n_rows: int, depth: int) -> int:
    if depth >= rules.max_depth:
        return TOO_DEEP
    return TOO_SMALL if n_rows < rules.min_split_rows else SPLIT


@inlined
def _open(
    rules: Rules,
    problem: Problem,
    bins: Bins,
    source: Rows,
    rows: Rows,
    shoot: Shoot,
    scratch: Scratch,
    cells: Cells,
    gathers: bool,
) -> None:
    """Measure the node, and unless it is a leaf already, get it ready for the search."""
    focus = shoot.focus[0]
    node, site, value = shoot.nodes[focus["node"]], shoot.sites[focus["node"]], shoot.values[focus["node"]]
    start, stop = site["start"], site["stop"]
    if gathers:
        gather_rows(source, rows, site)
        site["start"] = site["free"]
        site["stop"] = site["free"] = site["free"] + (stop - start) + (site["gap_stop"] - site["gap_start"])
    node["n_rows"] = site["stop"] - site["start"]
    if start == stop:
        site["why_leaf"] = EMPTY
        return
    if rules.n_classes:
        is_mixed = measure_classes(rules, problem, rows, site, node, value, focus)
    else:
        is_mixed = measure_values(rules, problem, rows, site, node, value, focus)
    site["why_leaf"] = _why_leaf(rules, node["n_rows"], site["depth"]) if is_mixed else PURE
    if site["why_leaf"] == SPLIT and node["weight"] < 2 * rules.min_leaf_weight:
        site["why_leaf"] = TOO_SMALL
    if site["why_leaf"] != SPLIT:
        return
    if gathers:
        gather_words(bins, source.words, rows.words, start, stop, site)
    sort_wide_columns(rules, bins, rows, site, focus, cells.words)
    start_tally(rows, site, node, focus["width"], shoot.total)
    if rules.n_classes:
        prepare_classes(rows, site, value, focus, shoot.total, scratch.class_slots)
    else:
        prepare_values(rules, rows, site, focus, shoot.total)
    if rules.max_features < len(shoot.candidates):
        draw_columns(rules, bins, rows, site, shoot.candidates)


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
        elif not needs_words and _why_leaf(rules, stop - start, child["depth"]) == SPLIT:
            row = start + 1
            while row < stop and problem.target[rows.origin[row]] == problem.target[rows.origin[start]]:
                row += 1
            needs_words = row < stop
    for branch in range(n_children):
        shoot.sites[node["first_child"] + branch]["share"] /= known_weight
    focus["n_parts"] = n_parts if needs_words else 0


@inlined
def _lacks_nodes(rules: Rules, shoot: Shoot, n_rows: int) -> bool:
    focus = shoot.focus[0]
    n_branches = min(rules.max_levels, n_rows + MAX_EMPTY_BRANCHES) + 3
    n_tests = 1 + rules.max_surrogates
    return (
        focus["n_nodes"] + (n_branches if rules.multiway else 2) > len(shoot.nodes)
        or focus["n_tests"] + n_tests > len(shoot.tests)
        or focus["n_levels"] + n_tests * n_branches > len(shoot.levels)
    )


@kernel("grows trees", is_large=True)
def advance(
    rules: Rules,
    problem: Problem,
    bins: Bins,
    source: Rows,
    rows: Rows,
    shoot: Shoot,
    scratch: Scratch,
    cells: Cells,
    groups: Groups | None,
    medians: Medians | None,
    placed: Array | None,
    stages: int,
    first_column: int,
    stop_column: int,
    gathers_seeds: bool,
    budget: int,
) -> int:
    """Run some stages on the node in hand or, for `WHOLE_SUBTREES`, grow depth first.

    With `gathers_seeds`, the seeds' rows are copied from `source`. A call that returns before it is
    done (after `budget` rows, or for lack of room) can be made again.
    """
    focus = shoot.focus[0]
    while focus["node"] >= 0:
        node, site = shoot.nodes[focus["node"]], shoot.sites[focus["node"]]
        if stages & OPEN:
            n_rows = site["stop"] - site["start"] + site["gap_stop"] - site["gap_start"]
            is_seed = gathers_seeds and focus["node"] < focus["n_seeds"]
            gathers = is_seed or site["gap_stop"] > site["gap_start"]
            if budget <= 0:
                return PAUSED
            if _lacks_nodes(rules, shoot, n_rows):
                return NEEDS_NODES
            if gathers and site["free"] + n_rows > len(rows.origin):
                return NEEDS_ROWS
            budget -= n_rows
            _open(rules, problem, bins, source if is_seed else rows, rows, shoot, scratch, cells, gathers)
        if stages & SEARCH and site["why_leaf"] == SPLIT:
            if site["n_counted"]:
                fill_cells(rules, bins, rows, shoot, cells, first_column, stop_column)
            search_columns(
                rules, problem, bins, rows, shoot, scratch, cells, groups, medians, first_column, stop_column
            )
        if stages & DIVIDE and site["why_leaf"] == SPLIT:
            column = choose_column(rules, problem, shoot, node, site)
            if site["why_leaf"] == SPLIT:
                if not stages & SEARCH:  # The column's cells may be with another thread.
                    fill_cells(rules, bins, rows, shoot, cells, column, column + 1)
                n_parts = mark_branches(
                    rules, problem, bins, rows, shoot, scratch, cells, groups, medians, placed, column
                )
                move_rows(rows, site, scratch, shoot.part_starts, n_parts)
                add_children(rules, problem, rows, shoot, n_parts)
        if stages & PARTITION and site["why_leaf"] == SPLIT and focus["n_parts"]:
            starts = shoot.part_starts[: focus["n_parts"] + 1]
            partition_columns(bins, rows, site, scratch, starts, first_column, stop_column)
        if stages != WHOLE_SUBTREES:
            break
        if site["why_leaf"] == SPLIT:
            focus["node"] = node["first_child"]
        else:
            focus["settled_weight"] += node["weight"]
            focus["node"] = site["next"]
    return DONE
