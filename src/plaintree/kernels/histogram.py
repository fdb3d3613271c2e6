"""Columns with few distinct values, which are counted instead of being kept in order.

Each value of such a column has a *bin*. A node's rows are added up into *cells*, one for each bin and
class. The filled cells are listed as sorted words, and then stand in for the rows in the one search that
there is. Sums are exact, so it finds the same split.

In a node with too few rows for a column's cells, the column is sorted after all, for the whole subtree.
"""

import numpy as np

from plaintree.kernels.impurity import row_terms
from plaintree.kernels.layout import (
    GAP_WORD,
    ROW_BITS,
    ROW_MASK,
    Array,
    Bins,
    Cells,
    Record,
    Rows,
    Rules,
    Shoot,
    Terms,
)
from plaintree.kernels.runtime import helper, inlined
from plaintree.kernels.sort import counting_sort

# Counting a column costs about as much as keeping it in order, when it has this many cells for each row.
_CELLS_PER_ROW = 0.4
_CELLS_PER_COLUMN = 8  # What counting it costs at the least.
_SORTING = 6.0  # What sorting it costs once, in cells for each row. The levels left to grow share that.
_BATCH = 128
_SCATTERED = 16  # Table rows to each of a node's, from which the processor no longer reads ahead.


@inlined
def is_counted(bins: Bins, site: Record, column: int) -> bool:
    return site["n_counted"] > 0 and bins.positions[column] < site["n_counted"]


@inlined
def _count_slots(rules: Rules, focus: Record) -> int:
    """How many cells a bin has."""
    return max(focus["width"], 2) if rules.n_classes else 1


@inlined
def sort_wide_columns(
    rules: Rules, bins: Bins, rows: Rows, site: Record, focus: Record, starts: Array
) -> None:
    """Give words to the counted columns that have too many cells for this node."""
    start, stop = site["start"], site["stop"]
    origin, codes = rows.origin[start:stop], rows.place[start:stop]
    most_cells = len(origin) * (_CELLS_PER_ROW + _SORTING / (rules.max_depth - site["depth"]))
    while site["n_counted"]:
        position = site["n_counted"] - 1
        first_bin, gap_bin = bins.starts[position], bins.starts[position + 1] - 1
        if (gap_bin - first_bin) * _count_slots(rules, focus) + _CELLS_PER_COLUMN <= most_cells:
            break
        for row in range(len(origin)):
            own_bin = np.int64(bins.table[np.uint64(origin[row]), position])
            codes[row] = -1 if own_bin == gap_bin else own_bin - first_bin
        words = rows.words[bins.columns[position], start:stop]
        counting_sort(codes, starts[: gap_bin + 1 - first_bin], start, words)
        site["n_counted"] = position


@inlined
def bins_vary(bins: Bins, origin: Array, column: int) -> bool:
    own_bins, row = bins.table[:, bins.positions[column]], 1
    while row < len(origin) and own_bins[origin[row]] == own_bins[origin[0]]:
        row += 1
    return row < len(origin)


@helper
def _add_up(
    table: Array,
    positions: Array,
    origin: Array,
    slot: Array,
    stride: int,
    values: Array | None,
    sums: Array,
    n_bins: int,
    n_slots: int,
) -> int:
    """With no `values`, count. Going row by row keeps additions to a cell apart, so that none waits."""
    for own_slot in range(n_slots):
        used = sums[own_slot * stride : own_slot * stride + n_bins]
        for cell in range(len(used)):
            used[cell] = 0
    touched = 0
    for start in range(0, len(origin), _BATCH):
        stop = min(start + _BATCH, len(origin))
        # Fetching a batch of scattered rows at once lets the waits for memory overlap.
        for row in range(start, stop if len(origin) * _SCATTERED < len(table) else start):
            own_bins = table[np.uint64(origin[np.uint64(row)])]
            touched = (touched >> 1) ^ int(own_bins[positions[0]] ^ own_bins[positions[len(positions) - 1]])
        for row in range(start, stop):
            own_bins = table[np.uint64(origin[np.uint64(row)])]
            own_sums = sums[np.uint32(slot[np.uint64(row)] * stride) :]
            value = 1 if values is None else values[np.uint64(row)]
            for index in range(len(positions)):
                own_sums[own_bins[positions[index]]] += value
    return touched  # Or the compiler would drop the fetching.


@inlined
def _stride(rules: Rules, bins: Bins) -> int:
    """From a bin's cell for one slot to that for the next."""
    return bins.starts[len(bins.columns)] if rules.n_classes else 0


@helper
def fill_cells(
    rules: Rules, bins: Bins, rows: Rows, shoot: Shoot, cells: Cells, first_column: int, stop_column: int
) -> None:
    """Add up the rows of the node in hand, for those of these columns that are counted and drawn."""
    site, n_wanted = shoot.sites[shoot.focus[0]["node"]], 0
    for position in range(site["n_counted"]):
        column = bins.columns[position]
        if first_column <= column < stop_column and shoot.candidates[column]["is_drawn"]:
            cells.wanted[n_wanted] = position
            n_wanted += 1
    if not n_wanted:
        return
    start, stop = site["start"], site["stop"]
    table, wanted, origin, slot = (
        bins.table,
        cells.wanted[:n_wanted],
        rows.origin[start:stop],
        rows.slot[start:stop],
    )
    stride, n_bins, n_slots = (
        _stride(rules, bins),
        bins.starts[site["n_counted"]],
        _count_slots(rules, shoot.focus[0]),
    )
    _add_up(table, wanted, origin, slot, stride, None, cells.n_rows, n_bins, n_slots)
    if len(rows.mass):
        _add_up(table, wanted, origin, slot, stride, rows.mass[start:stop], cells.mass, n_bins, n_slots)
    if not rules.n_classes:
        _add_up(table, wanted, origin, slot, stride, rows.amount[start:stop], cells.amount, n_bins, n_slots)


@inlined
def terms_of(
    rules: Rules, bins: Bins, rows: Rows, site: Record, focus: Record, cells: Cells, column: int
) -> tuple[Terms, Array]:
    """What there is to add up, and its sorted words: the node's rows, or the column's filled cells."""
    if not is_counted(bins, site, column):
        return row_terms(rows), rows.words[column, site["start"] : site["stop"]]
    position, stride, words, n_words = bins.positions[column], _stride(rules, bins), cells.words, 0
    first_bin, gap_bin = bins.starts[position], bins.starts[position + 1] - 1
    for own_bin in range(first_bin, gap_bin + 1):
        rank = GAP_WORD if own_bin == gap_bin else (own_bin - first_bin) << ROW_BITS
        for slot in range(_count_slots(rules, focus)):
            cell = slot * stride + own_bin
            words[np.uint64(n_words)] = rank | cell
            n_words += cells.n_rows[np.uint64(cell)] > 0
    for index in range(n_words):
        cell = words[index] & ROW_MASK
        if not len(rows.mass):
            cells.mass[cell] = cells.n_rows[cell]
        if rules.n_classes:  # Of two classes, only the rarer has an amount.
            cells.amount[cell] = cells.mass[cell] * (cells.slot[cell] > 0 or focus["width"] > 1)
    return Terms(cells.slot, cells.amount, cells.mass, cells.n_rows), words[:n_words]


@helper
def follow_cells(rules: Rules, bins: Bins, rows: Rows, site: Record, cells: Cells, column: int) -> None:
    """Give each row its cell's branch, and each filled cell the origin of one of its rows."""
    origin, slot = rows.origin[site["start"] : site["stop"]], rows.slot[site["start"] : site["stop"]]
    own_bins, stride = bins.table[:, bins.positions[column]], _stride(rules, bins)
    for row in range(len(origin)):
        cell = np.uint32(slot[row] * stride + np.int64(own_bins[np.uint64(origin[row])]))
        slot[row], cells.origin[cell] = cells.branch[cell], origin[row]
