"""One piece of a growing tree, with the memory that the kernel needs for it."""

import threading
from typing import Any

import numpy as np

from plaintree.data.table import Array
from plaintree.grow.binning import NO_BINS
from plaintree.grow.sorting import empty_rows
from plaintree.kernels import layout
from plaintree.kernels.advance import DONE, NEEDS_NODES, NEEDS_ROWS, advance
from plaintree.kernels.layout import Bins, Cells, Groups, Medians, Problem, Rows, Rules, Scratch, Shoot

_CELLS_PER_CALL = 1 << 24  # Between calls the threads report progress and notice Ctrl-C.


class Engine:
    """What all the tasks of one tree share."""

    def __init__(self, rules: Rules, problem: Problem, n_rows: int, bins: Bins = NO_BINS) -> None:
        self.rules = rules
        self.problem = problem
        self.n_rows = n_rows
        self.bins = bins
        self.n_columns = len(problem.n_levels)
        self.tally_size = layout.SUMS + max(rules.n_classes, 1)
        self.n_parts = min(rules.max_levels, n_rows + layout.MAX_EMPTY_BRANCHES) + 4
        depth = min(rules.max_depth, n_rows.bit_length()) + 1
        self.steps = 2 * n_rows * (self.n_columns + 2) * depth
        self._spaces: dict[int, tuple[Any, ...]] = {}

    def space(self) -> tuple[Any, ...]:
        """This thread's working space. Parts that the fit does not need are None, and so never compiled."""
        thread = threading.get_ident()
        if thread not in self._spaces:
            self._spaces[thread] = self._new_space()
        return self._spaces[thread]

    def _new_space(self) -> tuple[Any, ...]:
        rules, length = self.rules, self.n_rows + 1
        words = np.empty(length, np.int64)
        scratch = Scratch(
            words,
            words.view(np.float64),
            np.empty(self.n_parts, np.int64),
            np.empty(rules.n_classes, np.int32),
            np.zeros(
                (layout.SCALES + 1, self.tally_size + 8)
            ),  # Padded, so that threads share no cache line.
        )
        groups = medians = placed = None
        if rules.max_levels and not rules.multiway:
            numbers = np.empty((4, self.n_parts), np.int64)
            groups = Groups(np.empty((self.n_parts, self.tally_size)), np.empty(self.n_parts), *numbers)
        if rules.criterion == layout.ABSOLUTE_ERROR:
            medians = Medians(np.empty(length), *np.empty((3, length), np.int32))
        if rules.gaps == layout.SURROGATE:
            placed = words
        return scratch, self._new_cells(), groups, medians, placed

    def _new_cells(self) -> Cells:
        if self.bins is NO_BINS:
            return _NO_CELLS
        return _empty_cells(self.bins, max(self.rules.n_classes, 1))


def _empty_cells(bins: Bins, n_slots: int) -> Cells:
    slot = np.arange(n_slots, dtype=np.int32).repeat(bins.starts[-1])
    amount, mass = np.empty((2, len(slot)))
    n_rows, origin, branch = np.empty((3, len(slot)), np.int32)
    words, wanted = np.empty(len(slot), np.int64), np.empty(len(bins.columns), np.uint16)
    return Cells(slot, amount, mass, n_rows, origin, branch, words, wanted)


_NO_CELLS = _empty_cells(NO_BINS, 1)


class Task:
    """Grows from some seeds: the root, or copies of some sibling nodes of another task."""

    def __init__(
        self, engine: Engine, source: Rows, seeds: Array, capacity: int, owns_rows: bool = False
    ) -> None:
        self.engine = engine
        self.source = self.rows = source
        self.parent: tuple[Task, Array] | None = None
        self.n_rows = int(site_sizes(seeds).sum())
        n_seeds = len(seeds)
        self.shoot = self._new_shoot(n_seeds + capacity)
        self.focus = self.shoot.focus[0]
        self.focus["n_seeds"] = self.focus["n_nodes"] = n_seeds
        sites = self.shoot.sites[:n_seeds]
        sites[:] = seeds
        sites["next"] = [*range(1, n_seeds), -1]
        if owns_rows:
            sites["free"] = 0
        self.owns_rows = owns_rows

    def _new_shoot(self, n_nodes: int) -> Shoot:
        engine = self.engine
        n_tests = (n_nodes // 2 + 1) * (1 + engine.rules.max_surrogates)
        candidates = np.zeros(engine.n_columns, layout.CANDIDATE)
        candidates["is_drawn"] = True
        return Shoot(
            np.zeros(n_nodes, layout.NODE),
            np.zeros(n_nodes, layout.SITE),
            np.zeros((n_nodes, max(engine.rules.n_classes, 1))),
            np.zeros(n_tests, layout.TEST),
            np.empty((2 * n_tests + engine.n_parts * (1 + engine.rules.max_surrogates), 2), np.int32),
            np.zeros(1, layout.FOCUS),
            np.zeros(engine.tally_size),
            candidates,
            np.empty(engine.n_parts, np.int64),
        )

    def run(self, stages: int, columns: tuple[int, int] | None = None) -> bool:
        """Returns whether the stages are done. If not, call it again."""
        engine = self.engine
        if self.owns_rows and self.rows is self.source:
            self.rows = empty_rows(engine.n_columns, int(site_sizes(self.seeds).max()), True)
        status = advance(
            engine.rules, engine.problem, engine.bins, self.source, self.rows, self.shoot, *engine.space(),
            stages, *(columns or (0, engine.n_columns)), self.owns_rows,
            _CELLS_PER_CALL // engine.n_columns + 1, steps=engine.steps,
        )  # fmt: skip
        if status == NEEDS_NODES:
            stores = {name: _doubled(getattr(self.shoot, name)) for name in Shoot._fields[:5]}
            self.shoot = self.shoot._replace(**stores)
        elif status == NEEDS_ROWS:
            in_use = self.shoot.sites[self.focus["node"]]["free"]
            rows = empty_rows(engine.n_columns, 3 * len(self.rows.origin), True)
            for name in ("words", "origin", "weight"):
                getattr(rows, name)[..., :in_use] = getattr(self.rows, name)[..., :in_use]
            self.rows = rows
        return status == DONE

    @property
    def seeds(self) -> Array:
        return self.shoot.sites[: self.focus["n_seeds"]]

    def children_of(self, node: int) -> Array:
        first = self.shoot.nodes["first_child"][node]
        return np.arange(first, first + self.shoot.nodes["n_children"][node])

    def grown(self) -> tuple[Array, Array, Array, Array]:
        """The nodes, values, tests and levels so far."""
        shoot, (n_nodes, n_tests, n_levels) = (
            self.shoot,
            self.focus[["n_nodes", "n_tests", "n_levels"]].item(),
        )
        return shoot.nodes[:n_nodes], shoot.values[:n_nodes], shoot.tests[:n_tests], shoot.levels[:n_levels]

    def release_rows(self) -> None:
        del self.source, self.rows


def site_sizes(sites: Array) -> Array:
    return sites["stop"] - sites["start"] + sites["gap_stop"] - sites["gap_start"]


def _doubled(store: Array) -> Array:
    larger = np.zeros((2 * len(store), *store.shape[1:]), store.dtype)
    larger.view(np.uint8)[: len(store.view(np.uint8))] = store.view(np.uint8)
    return larger
