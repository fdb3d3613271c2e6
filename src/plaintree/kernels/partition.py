"""Moves a node's rows into its children's ranges, keeping every column sorted."""

import numpy as np

from plaintree.kernels.impurity import same_value
from plaintree.kernels.layout import RANK_MASK, ROW_MASK, Array, Record, Rows, Scratch
from plaintree.kernels.runtime import helper, inlined


@inlined
def _copy(source: Array, copy: Array) -> None:
    for position in range(len(source)):
        copy[position] = source[position]


@inlined
def move_rows(rows: Rows, site: Record, scratch: Scratch, starts: Array, n_parts: int) -> None:
    """Number the rows anew, by part and then in their old order, and find where each part starts."""
    start, stop = site["start"], site["stop"]
    slot, place, cursors = rows.slot[start:stop], rows.place[start:stop], scratch.cursors
    origin, weight = rows.origin[start:stop], rows.weight[start:stop]
    starts[0] = start
    if n_parts == 2:
        n_second = 0
        for row in range(len(slot)):
            n_second += slot[row]
        starts[1], starts[2] = stop - n_second, stop
        first, second = start, stop - n_second
        for row in range(len(slot)):
            place[row] = first + (second - first) * slot[row]
            first += 1 - slot[row]
            second += slot[row]
    else:
        for part in range(n_parts):
            cursors[part] = 0
        for row in range(len(slot)):
            place[row] = cursors[np.uint64(slot[row])]
            cursors[np.uint64(slot[row])] += 1
        for part in range(n_parts):
            starts[part + 1] = starts[part] + cursors[part]
        for row in range(len(slot)):
            place[row] += starts[np.uint64(slot[row])]
    for row in range(len(origin)):
        scratch.words[np.uint64(place[row] - start)] = origin[row]
    _copy(scratch.words[: len(origin)], origin)
    for row in range(len(weight)):
        scratch.reals[np.uint64(place[row] - start)] = weight[row]
    _copy(scratch.reals[: len(weight)], weight)


@inlined
def partition_columns(
    rows: Rows, scratch: Scratch, starts: Array, n_parts: int, first_column: int, stop_column: int
) -> None:
    start, middle, stop = starts[0], starts[1], starts[n_parts]
    spare, cursors, place = scratch.words, scratch.cursors, rows.place
    for column in range(first_column, stop_column):
        words = rows.words[column, start:stop]
        if same_value(words[0], words[len(words) - 1]):
            rank = words[0] & RANK_MASK
            for position in range(len(words)):
                words[position] = rank | (start + position)
        elif n_parts == 2:
            # Writing each word to both sides is cheaper than a branch that cannot be predicted.
            n_first = 0
            for position in range(len(words)):
                row = place[words[position] & ROW_MASK]
                word = (words[position] & RANK_MASK) | row
                words[np.uint64(n_first)] = word
                spare[np.uint64(position - n_first)] = word
                n_first += row < middle
            _copy(spare[: stop - middle], words[middle - start :])
        else:
            for part in range(n_parts):
                cursors[part] = starts[part] - start
            for position in range(len(words)):
                row = words[position] & ROW_MASK
                part = int(np.uint32(rows.slot[row]))
                spare[np.uint64(cursors[part])] = (words[position] & RANK_MASK) | place[row]
                cursors[part] += 1
            _copy(spare[: len(words)], words)


@helper
def gather_rows(source: Rows, rows: Rows, site: Record) -> None:
    """Copy a node's own rows, then its share of its parent's gap rows, to the free end of `rows`."""
    position = site["free"]
    for row in range(site["start"], site["stop"]):
        rows.origin[position], rows.weight[position] = source.origin[row], source.weight[row]
        position += 1
    for row in range(site["gap_start"], site["gap_stop"]):
        rows.origin[position], rows.weight[position] = source.origin[row], source.weight[row] * site["share"]
        position += 1


@helper
def gather_words(source: Array, words: Array, start: int, stop: int, site: Record) -> None:
    """Merge the sorted words of those two sets of rows. The node's own stood from `start` to `stop`."""
    own_shift = site["start"] - start
    gap_shift = site["start"] + (stop - start) - site["gap_start"]
    for column in range(len(words)):
        own, gaps = source[column, start:stop], source[column, site["gap_start"] : site["gap_stop"]]
        merged = words[column, site["start"] : site["stop"]]
        n_own = n_gaps = 0
        while n_own < len(own) and n_gaps < len(gaps):
            own_word, gap_word = own[np.uint64(n_own)] + own_shift, gaps[np.uint64(n_gaps)] + gap_shift
            merged[np.uint64(n_own + n_gaps)] = min(own_word, gap_word)
            n_own += own_word < gap_word
            n_gaps += own_word >= gap_word
        rest, shift = (own[n_own:], own_shift) if n_own < len(own) else (gaps[n_gaps:], gap_shift)
        tail = merged[n_own + n_gaps :]
        for position in range(len(rest)):
            tail[position] = rest[position] + shift
