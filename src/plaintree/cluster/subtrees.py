"""A worker gathers small nodes' words from all the owners, and grows their subtrees alone."""

import numpy as np

from plaintree.cluster.block import Order, run_stages, trimmed
from plaintree.cluster.member import Member
from plaintree.data.table import Array
from plaintree.grow.sorting import empty_rows
from plaintree.grow.task import Task
from plaintree.kernels.advance import WHOLE_SUBTREES
from plaintree.kernels.layout import Rows, Shoot


def _words_of(member: Member, number: int, spans: list[slice]) -> list[list[Array]]:
    """Column by column, as those can be sent without a copy."""
    return [[words[span] for words in member.block.rows[number].words] for span in spans]


def _gathered(member: Member, order: Order) -> tuple[Rows, Array]:
    """All columns of some siblings, and their seeds, numbered from 0: their own rows, then shared ones."""
    block, seeds = member.block, order.seeds.copy()
    source = block.rows[order.number]
    has_gaps = seeds["gap_stop"] > 0
    own = slice(int(seeds["start"][0]), int(seeds["stop"][-1]))
    gaps = slice(int(seeds["gap_start"].max()), int(seeds["gap_stop"].max()))
    n_own = own.stop - own.start
    n_rows = n_own + gaps.stop - gaps.start
    moves = [(own, slice(0, n_own)), (gaps, slice(n_own, n_rows))]
    rows = empty_rows(block.whole_engine.n_columns, n_rows, len(source.weight) > 0, len(source.residual) > 0)
    for old, new in moves:
        rows.origin[new], rows.weight[new] = source.origin[old], source.weight[old]
    if seeds["depth"][0] < block.engine.rules.max_depth:
        for address, columns in block.columns.items():
            parts = member.ask(address, _words_of, order.number, [own, gaps])
            for part, (old, new) in zip(parts, moves, strict=True):
                for column, words in zip(columns, part, strict=True):
                    np.add(words, new.start - old.start, out=rows.words[column, new])
    seeds["start"] -= own.start
    seeds["stop"] -= own.start
    seeds["gap_start"], seeds["gap_stop"] = n_own * has_gaps, n_rows * has_gaps
    return rows, seeds


def finish_subtrees(member: Member, orders: dict[str, list[Order]]) -> dict[int, Shoot]:
    """Gather each of this worker's small nodes, and grow its subtree as one machine would."""

    def finish(order: Order) -> tuple[int, Shoot]:
        task = Task(member.block.whole_engine, *_gathered(member, order), order.capacity, order.owns_rows)
        run_stages(member, task, WHOLE_SUBTREES)
        return order.number, trimmed(task.shoot)

    return dict(member.threads.map(finish, orders[member.address]))
