"""The grower's loop: open a node, search its columns, divide it, part its words."""

from plaintree.kernels.describe import (
    measure_classes,
    measure_values,
    prepare_classes,
    prepare_values,
    start_tally,
)
from plaintree.kernels.divide import add_children, choose_column, mark_branches, why_leaf
from plaintree.kernels.histogram import (
    fill_cells,
    sort_wide_columns,
)
from plaintree.kernels.layout import (
    EMPTY,
    MAX_EMPTY_BRANCHES,
    PURE,
    SPLIT,
    TOO_SMALL,
    Array,
    Bins,
    Cells,
    Groups,
    Medians,
    Problem,
    Rows,
    Rules,
    Scratch,
    Shoot,
)
from plaintree.kernels.partition import gather_rows, gather_words, move_rows, partition_columns
from plaintree.kernels.runtime import inlined, kernel
from plaintree.kernels.search import (
    draw_columns,
    search_columns,
)

# The stages of a node's work. Threads share a large node by running one stage at a time.
OPEN, SEARCH, DIVIDE, PARTITION = 1, 2, 4, 8
WHOLE_NODE = OPEN | SEARCH | DIVIDE | PARTITION
WHOLE_SUBTREES = WHOLE_NODE | 16

DONE, PAUSED, NEEDS_NODES, NEEDS_ROWS = range(4)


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
    site["why_leaf"] = why_leaf(rules, node["n_rows"], site["depth"]) if is_mixed else PURE
    if site["why_leaf"] == SPLIT and node["weight"] < rules.min_split_weight:
        site["why_leaf"] = TOO_SMALL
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
