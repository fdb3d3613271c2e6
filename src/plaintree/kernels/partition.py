"""Moves a node's rows into its children's ranges, keeping every column sorted."""

import numpy as np

from plaintree.kernels.histogram import is_counted
from plaintree.kernels.impurity import same_value
from plaintree.kernels.layout import RANK_MASK, ROW_MASK, Array, Bins, Record, Rows, Scratch
from plaintree.kernels.runtime import helper, inlined

_UNCACHED_ROWS = 1 << 15  # From here on, looking up `place` at random misses the processor's cache.
_HOP_BITS = 7


@helper
def _shorten_places(slot: Array, place: Array, hops: Array, first: int, second: int) -> None:
    """Restate `place` for two parts in a quarter of the bytes.

    A row's hop holds its part, and how far it lies from that part's base in its block of rows. The bases
    overwrite the start of `slot`, which has been read by then.
    """
    for block in range(((len(slot) - 1) >> _HOP_BITS) + 1):
        start = block << _HOP_BITS
        own_slot, own_place, own_hops = slot[start : start + (1 << _HOP_BITS)], place[start:], hops[start:]
        n_second = 0
        for row in range(len(own_slot)):
            own_hops[row] = 2 * (own_place[row] - (second if own_slot[row] else first)) + own_slot[row]
            n_second += int(own_slot[row])
        slot[2 * block], slot[2 * block + 1] = first, second
        first, second = first + len(own_slot) - n_second, second + n_second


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
        if len(slot) >= _UNCACHED_ROWS:
            _shorten_places(slot, place, rows.flags[start:stop], start, starts[1])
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
def _halve(words: Array, spare: Array, place: Array, middle: int) -> None:
    """Writing each word to both sides is cheaper than a branch that cannot be predicted."""
    n_first = n_second = 0
    for position in range(len(words)):
        word = words[position]
        new_row = np.uint32(place[word & ROW_MASK])
        words[np.uint64(n_first)] = spare[np.uint64(n_second)] = (word & RANK_MASK) | np.int64(new_row)
        is_first = int(new_row < np.uint32(middle))
        n_first, n_second = n_first + is_first, n_second + 1 - is_first


@helper
def _halve_uncached(words: Array, spare: Array, hops: Array, bases: Array, start: int) -> None:
    n_first = n_second = 0
    for position in range(len(words)):
        word = words[position]
        row = (word - start) & ROW_MASK
        hop = np.int64(hops[row])
        new_row = np.int64(bases[2 * (row >> _HOP_BITS) + (hop & 1)]) + (hop >> 1)
        words[np.uint64(n_first)] = spare[np.uint64(n_second)] = (word & RANK_MASK) | new_row
        n_first, n_second = n_first + 1 - int(hop & 1), n_second + int(hop & 1)


@helper
def _part_in_many(words: Array, spare: Array, place: Array, slot: Array, cursors: Array) -> None:
    for position in range(len(words)):
        row = words[position] & ROW_MASK
        part = int(np.uint32(slot[row]))
        spare[np.uint64(cursors[part])] = (words[position] & RANK_MASK) | place[row]
        cursors[part] += 1
    _copy(spare[: len(words)], words)


@inlined
def partition_columns(
    bins: Bins, rows: Rows, site: Record, scratch: Scratch, starts: Array, first_column: int, stop_column: int
) -> None:
    """`starts` has the start of each part, and then the end of the last."""
    start, middle, stop, spare = starts[0], starts[1], site["stop"], scratch.words
    for column in range(first_column, stop_column):
        if is_counted(bins, site, column):
            continue
        words = rows.words[column, start:stop]
        if same_value(words[0], words[len(words) - 1]):
            rank = words[0] & RANK_MASK
            for position in range(len(words)):
                words[position] = rank | (start + position)
        elif len(starts) > 3:
            for part in range(len(starts)):
                scratch.cursors[part] = starts[part] - start
            _part_in_many(words, spare, rows.place, rows.slot, scratch.cursors)
        else:
            if len(words) < _UNCACHED_ROWS:
                _halve(words, spare, rows.place, middle)
            else:
                _halve_uncached(words, spare, rows.flags[start:], rows.slot[start:], start)
            _copy(spare[: stop - middle], words[middle - start :])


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
def gather_words(bins: Bins, source: Array, words: Array, start: int, stop: int, site: Record) -> None:
    """Merge the sorted words of those two sets of rows. The node's own stood from `start` to `stop`."""
    own_shift = site["start"] - start
    gap_shift = site["start"] + (stop - start) - site["gap_start"]
    for column in range(len(words)):
        if is_counted(bins, site, column):
            continue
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
