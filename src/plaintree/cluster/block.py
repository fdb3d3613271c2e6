"""A worker's side of growing a tree: its block of sorted columns, and its step in each round.

Every worker holds all the rows of its own columns, and numbers them alike. A task has the same number
on all of them and on the client.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plaintree.cluster.member import Member
from plaintree.cluster.outline import Outline, Packed
from plaintree.data.table import Array, Table
from plaintree.grow.grower import Grower
from plaintree.grow.growth import column_blocks
from plaintree.grow.sorting import sort_columns, sort_rows
from plaintree.grow.task import Engine, Task
from plaintree.grow.thresholds import set_thresholds
from plaintree.kernels import layout
from plaintree.kernels.advance import OPEN, PARTITION, SEARCH
from plaintree.kernels.layout import Problem, Rows, Shoot
from plaintree.kernels.shared_node import divide_node, imitate_node, mark_node, rate_columns
from plaintree.kernels.sort import renumber


class Order(NamedTuple):
    """What it takes to make a task."""

    number: int
    seeds: Array
    capacity: int
    owns_rows: bool


class Changes(NamedTuple):
    """What has become of the tasks since the last round."""

    parents: dict[int, int]  # Of the new ones.
    ended: list[int]


class Split(NamedTuple):
    """A node whose rows have their branches, on the worker that owns the split's column."""

    node: Array
    n_parts: int
    owner: str
    column: int
    gap_branches: Packed | None = None  # What surrogates made of the rows that had none.


def bare_rows(grower: Grower, is_wanted: Array | None) -> Rows:
    """The rows of one tree in their order, with no columns. `place` numbers them, if that is by target."""
    data, wanted = grower.weighted, None if is_wanted is None else np.flatnonzero(is_wanted)
    if grower.shares_gaps and data.weights is None:
        data = replace(data, weights=np.ones(data.table.n_rows))
    data = data if is_wanted is None else data.part(is_wanted)
    data = replace(data, table=Table([], data.table.n_rows))
    rows = sort_rows(data, grower.workers, by_target=grower.settings.criterion == "absolute_error")
    if wanted is not None:
        rows.origin[:] = wanted[rows.origin]
    return rows


class Block:
    def __init__(self, member: Member, is_wanted: Array | None) -> None:
        grower = member.grower
        outline = grower.data.table
        assert isinstance(outline, Outline)
        self.columns = {address: outline.columns_at(address) for address in outline.owners}
        self.own = own = self.columns[member.address]
        rows = bare_rows(grower, is_wanted)
        n_rows = len(rows.origin)
        rows = rows._replace(words=np.empty((len(own), n_rows), np.int64))

        def sort(index: int) -> None:
            column, words = member.store[outline.homes[own[index]].key], rows.words[index : index + 1]
            if is_wanted is not None:
                column = column._replace(is_declared=True).take(is_wanted > 0)
            sort_columns(Table([column], n_rows), slice(0, 1), words)
            if len(rows.residual):
                renumber(words, rows.place, words, steps=rows.words.size)

        member.threads.map(sort, range(len(own)))
        self.whole_engine = grower.engine_for(rows)
        target, *by_column, xlogx = grower.problem
        n_levels, in_mean_gain, directions = (values[own.start : own.stop] for values in by_column)
        problem = Problem(target, n_levels, in_mean_gain, directions, xlogx)
        self.engine = Engine(self.whole_engine.rules, problem, n_rows)
        self.rows = {0: rows}  # By task: where its rows are.
        self.open: dict[int, Task] = {}
        self.marks: dict[int, Packed] = {}
        self.sides: dict[int, Array] = {}

    def update(self, changes: Changes) -> None:
        self.rows |= {number: self.rows[parent] for number, parent in changes.parents.items()}
        for number in changes.ended:
            del self.rows[number]


def sort_block(member: Member, is_wanted: Packed | None) -> None:
    member.block = Block(member, None if is_wanted is None else is_wanted.unpacked())


def _mask(packed: Packed | None) -> Array | None:
    return None if packed is None else packed.unpacked().view(bool)


def run_stages(member: Member, task: Task, stages: int) -> None:
    while not task.run(stages) and not member.threads.is_cancelled:
        pass


def _node_range(task: Task) -> slice:
    site = task.shoot.sites[0]
    return slice(site["start"], site["stop"])


def _is_split(task: Task) -> bool:
    return bool(task.shoot.sites["why_leaf"][0] == layout.SPLIT)


def trimmed(shoot: Shoot) -> Shoot:
    n_nodes, n_tests, n_levels = shoot.focus[0][["n_nodes", "n_tests", "n_levels"]].item()
    return shoot._replace(
        nodes=shoot.nodes[:n_nodes],
        sites=shoot.sites[:n_nodes],
        values=shoot.values[:n_nodes],
        tests=shoot.tests[:n_tests],
        levels=shoot.levels[:n_levels],
        part_starts=shoot.part_starts[:0],
    )


def _run_by_columns(member: Member, tasks: list[Task], stage: int) -> None:
    blocks = [(task, columns) for task in tasks for columns in column_blocks(task, member.threads)]
    member.threads.map(lambda block: member.threads.is_cancelled or block[0].run(stage, block[1]), blocks)


def open_nodes(member: Member, changes: Changes, orders: list[Order]) -> dict[int, Array]:
    """Returns each column's first and last word in the nodes that are no leaves yet."""
    block = member.block
    block.update(changes)
    block.marks, block.sides = {}, {}
    block.open = {order.number: Task(block.engine, block.rows[order.number], *order[1:]) for order in orders}
    member.threads.map(lambda task: run_stages(member, task, OPEN), list(block.open.values()))
    block.rows |= {number: task.rows for number, task in block.open.items()}
    return {
        number: task.rows.words[:, _node_range(task)][:, [0, -1]]
        for number, task in block.open.items()
        if _is_split(task)
    }


def search_nodes(member: Member, is_drawn: dict[int, Array]) -> dict[int, Shoot]:
    block = member.block
    for number, drawn in is_drawn.items():
        block.open[number].shoot.candidates["is_drawn"] = drawn[block.own.start : block.own.stop]
    _run_by_columns(member, list(filter(_is_split, block.open.values())), SEARCH)
    return {number: trimmed(task.shoot) for number, task in block.open.items()}


def open_and_search(member: Member, changes: Changes, orders: list[Order]) -> dict[int, Shoot]:
    open_nodes(member, changes, orders)
    return search_nodes(member, {})


def _written_tests(block: Block, shoot: Shoot) -> tuple[Array, Array]:
    """The tests and levels written since the last call, with the table's column numbers."""
    written = trimmed(shoot)
    tests, levels = written.tests.copy(), written.levels.copy()
    tests["column"] += block.own.start
    shoot.focus["n_tests"] = shoot.focus["n_levels"] = 0
    return tests, levels


def mark_nodes(member: Member, winners: dict[int, int]) -> dict[int, tuple[Split, Array, Array]]:
    """Give the rows their branches where the winning column is this worker's."""
    block, engine = member.block, member.block.engine

    def mark(number: int) -> tuple[Split, Array, Array]:
        task, column, space = block.open[number], winners[number], engine.space()[:4]
        n_parts = mark_node(
            engine.rules,
            engine.problem,
            engine.bins,
            task.rows,
            task.shoot,
            *space,
            column - block.own.start,
            steps=engine.n_rows,
        )
        block.marks[number] = Packed.of(task.rows.slot[_node_range(task)])
        return Split(task.shoot.nodes[:1], n_parts, member.address, column), *_written_tests(
            block, task.shoot
        )

    own = [number for number, column in winners.items() if column in block.own]
    return dict(zip(own, member.threads.map(mark, own), strict=True))


def _own_marks(member: Member) -> dict[int, Packed]:
    return member.block.marks


def _fetch_marks(member: Member, splits: dict[int, Split]) -> None:
    for owner in {split.owner for split in splits.values()} - {member.address}:
        for number, marks in member.ask(owner, _own_marks).items():
            task = member.block.open[number]
            task.rows.slot[_node_range(task)] = marks.unpacked()


def rate_nodes(member: Member, splits: dict[int, Split]) -> dict[int, tuple[Array, Array]]:
    """For each node, how well each column imitates its split, and the weights of its two sides."""
    block, engine = member.block, member.block.engine
    _fetch_marks(member, splits)

    def rate(number: int) -> tuple[Array, Array]:
        task, column = block.open[number], splits[number].column - block.own.start
        block.sides[number] = sides = np.empty(2)
        rate_columns(engine.problem, task.rows, task.shoot, column, sides, steps=engine.steps)
        return task.shoot.candidates, sides

    return dict(zip(splits, member.threads.map(rate, list(splits)), strict=True))


def imitate_nodes(
    member: Member, surrogates: dict[int, list[int]]
) -> dict[tuple[int, int], tuple[Array, Array, Packed]]:
    """For each node and each of its surrogates here: the test, and its branches for rows that have none."""
    block, engine, found = member.block, member.block.engine, {}
    for number, columns in surrogates.items():
        task = block.open[number]
        slot = task.rows.slot[_node_range(task)]
        is_gap, placed = slot == layout.NO_BRANCH, engine.space()[4][: len(slot)]
        for column in filter(block.own.__contains__, columns):
            placed[:] = slot
            imitate_node(
                engine.problem, task.rows, task.shoot, placed, column - block.own.start, block.sides[number],
                steps=engine.n_rows,
            )  # fmt: skip
            found[number, column] = *_written_tests(block, task.shoot), Packed.of(placed[is_gap])
    return found


def divide_nodes(member: Member, splits: dict[int, Split]) -> dict[int, Shoot] | None:
    """Move the rows and part the words. All workers come to the same children, so only one returns them."""
    block, whole = member.block, member.block.whole_engine
    if not block.sides:
        _fetch_marks(member, splits)
    all_candidates = np.zeros(whole.n_columns, layout.CANDIDATE)

    def divide(number: int) -> Task:
        task, split = block.open[number], splits[number]
        task.shoot.nodes[:1] = split.node
        if split.gap_branches is not None:
            slot = task.rows.slot[_node_range(task)]
            slot[slot == layout.NO_BRANCH] = split.gap_branches.unpacked()
        shoot, scratch = task.shoot._replace(candidates=all_candidates), block.engine.space()[0]
        divide_node(whole.rules, whole.problem, task.rows, shoot, scratch, split.n_parts, steps=whole.n_rows)
        return task

    _run_by_columns(member, member.threads.map(divide, list(splits)), PARTITION)
    shoots = {number: trimmed(block.open[number].shoot) for number in splits}
    return None if block.own.start else shoots


def update_block(member: Member, changes: Changes) -> None:
    member.block.update(changes)


def find_thresholds(member: Member, tests: Array, is_wanted: Packed | None) -> Array:
    """End the growth, and return the tests on this worker's columns, with their thresholds."""
    own, grower, mask = member.block.own, member.grower, _mask(is_wanted)
    del member.block
    assert isinstance(grower.data.table, Outline)
    tests = tests[(tests["column"] >= own.start) & (tests["column"] < own.stop)]
    for position in np.unique(tests["column"]).tolist():
        is_chosen, column = tests["column"] == position, member.store[grower.data.table.homes[position].key]
        chosen = tests[is_chosen]
        chosen["column"] = 0
        table = Table([column], len(column.values))
        set_thresholds(chosen, table, grower.settings.preset.threshold_is_data_value, mask)
        chosen["column"] = position
        tests[is_chosen] = chosen
    return tests
