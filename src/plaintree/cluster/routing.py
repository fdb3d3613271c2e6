"""Sends rows down a grown tree, to prune it or count it afresh. For that, workers take ranges of rows.

Counting and error-based pruning add weights up in the order of the rows. So that they give the same
sums to the last bit, one worker runs them, and asks the others for branches or for a few rows' cells.
"""

from collections.abc import Iterator

import numpy as np

from plaintree.cluster.member import Member
from plaintree.cluster.outline import Outline, Packed, share_of
from plaintree.data.table import Array, Column, Feature, Table
from plaintree.grow.refill import branches_of, counted
from plaintree.kernels.error_pruning import TRY
from plaintree.prune.error_based import ErrorPruning
from plaintree.prune.held_out import HeldOut, node_losses
from plaintree.prune.pruned import Pruned
from plaintree.tree.coder import Coded
from plaintree.tree.tree import Tree

_CELLS_PER_BATCH = 1 << 22
_GATHERED_CELLS = 1 << 24
_MOST_ACTIONS = 1 << 62


def _cells(member: Member, keys: list[str], rows: Array | slice) -> list[tuple[Array, Array | None]]:
    columns = [member.store[key] for key in keys]
    return [(np.array(one.values[rows]), None if one.gaps is None else one.gaps[rows]) for one in columns]


def _batches(
    member: Member, tree: Tree, outline: Outline, rows: Array | range
) -> Iterator[tuple[slice, Table]]:
    """These rows, in at least one table. A column that the tree does not test is all gaps."""
    names, found = outline.names, tree.router.columns_of(outline)
    positions = {name: position for position, name in enumerate(names)}
    by_owner: dict[str, list[int]] = {}
    for index in np.unique(tree.tests["column"]).tolist():
        position = positions[found[index].name]
        by_owner.setdefault(outline.homes[position].address, []).append(position)
    size = _CELLS_PER_BATCH // max(sum(map(len, by_owner.values())), 1) + 1
    for start in range(0, max(len(rows), 1), size):
        batch = rows[start : start + size]
        wanted = slice(batch.start, batch.stop) if isinstance(batch, range) else batch
        gaps = np.full(len(batch), np.nan)
        columns = [Column(Feature(name), gaps) for name in names]
        for address, own in by_owner.items():
            cells = member.ask(address, _cells, [outline.homes[position].key for position in own], wanted)
            for position, (values, own_gaps) in zip(own, cells, strict=True):
                columns[position] = Column(outline.columns[position].feature, values, own_gaps)
        yield slice(start, start + size), Table(columns, len(batch), outline.is_named)


def held_losses(member: Member, tree: Tree, held: HeldOut, addresses: list[str], score: str) -> Array:
    """`node_losses` for this worker's share of the rows."""
    outline, sums = held.table, np.zeros((2, tree.n_nodes))
    assert isinstance(outline, Outline)
    share = share_of(outline.n_rows, member.address, addresses)
    own = slice(share.start, share.stop)
    for batch, table in _batches(member, tree, outline, share if outline.rows is None else outline.rows[own]):
        weights = None if held.weights is None else held.weights[own][batch]
        sums += node_losses(tree, HeldOut(table, held.target[own][batch], weights), score)
    return sums


def _outline(member: Member) -> Outline:
    assert isinstance(member.grower.data.table, Outline)
    return member.grower.data.table


def code_rows(member: Member, tree: Tree) -> None:
    """Keep this worker's share of the training rows as the tree's tests expect them."""
    outline = _outline(member)
    share = share_of(outline.n_rows, member.address, outline.owners)
    matrix = np.empty((len(share), max(len(np.unique(tree.tests["column"])), 1)))
    for batch, table in _batches(member, tree, outline, share):
        matrix[batch], routes = tree.router.code(table)
    member.coded = Coded(matrix, routes)


def drop_rows(member: Member) -> None:
    del member.coded


def _by_holder(member: Member, rows: Array) -> Iterator[tuple[str, Array, Array]]:
    """Each worker that holds some of the rows, which those are, and their numbers there."""
    outline = _outline(member)
    owners = outline.owners
    for address in owners:
        share = share_of(outline.n_rows, address, owners)
        chosen = np.flatnonzero((rows >= share.start) & (rows < share.stop))
        if len(chosen):
            yield address, chosen, (rows[chosen] - share.start).astype(np.int32)


def _branches(member: Member, rows: Array, nodes: Array) -> list[Packed]:
    steps = 20 * len(member.coded.matrix)
    return list(map(Packed.of, branches_of(member.coded, steps, rows.astype(np.intp), nodes.astype(np.intp))))


def refill_tree(member: Member, tree: Tree, is_wanted: Packed | None) -> Tree:
    data = member.grower.data
    amounts = None if is_wanted is None else is_wanted.unpacked()
    wanted = None if amounts is None else np.flatnonzero(amounts)

    def brancher(rows: Array, nodes: Array) -> tuple[Array, Array]:
        branches, is_gap = np.empty(len(rows), np.intp), np.empty(len(rows), bool)
        for address, chosen, own in _by_holder(member, rows if wanted is None else wanted[rows]):
            found = member.ask(address, _branches, own, nodes[chosen].astype(np.int32))
            branches[chosen], is_gap[chosen] = (packed.unpacked() for packed in found)
        return branches, is_gap

    return counted(tree, data if amounts is None else data.part(amounts), member.grower.settings, brancher)[0]


def _coded_cells(member: Member, rows: Array, columns: Array | None) -> Array:
    matrix = member.coded.matrix
    return matrix.take(rows, axis=0) if columns is None else matrix[rows[:, None], columns]


def _gather(member: Member, rows: Array, columns: Array | None) -> Array:
    matrix = np.empty((len(rows), member.coded.matrix.shape[1] if columns is None else len(columns)))
    for address, chosen, own in _by_holder(member, rows) if matrix.size else ():
        matrix[chosen] = member.ask(address, _coded_cells, own, columns)
    return matrix


def prune_tree(member: Member, tree: Tree) -> Pruned:
    """Give the kernel one node's cells at a time: all of a small one's, or those that a large one tests."""
    grower, (matrix, routes) = member.grower, member.coded
    pruning = ErrorPruning(tree, routes._replace(tests=routes.tests.copy()), grower.weighted, grower.settings)
    most_rows = min(len(matrix) // 2, _GATHERED_CELLS // matrix.shape[1])
    while n_waiting := int(pruning.state["n_waiting"]):
        index, action = pruning.waiting[n_waiting - 1]
        if action > TRY:
            pruning.run(matrix, pruning.labels, budget=0)
        else:
            _flow(member, pruning, index, n_waiting - 1, most_rows)
    return pruning.result()


def _flow(member: Member, pruning: ErrorPruning, index: int, n_spared: int, most_rows: int) -> None:
    """Fill or try a node. While the kernel runs, its rows are numbered as in the gathered cells."""
    node, flow = pruning.routes.nodes[index], pruning.flows[index]
    spans = [slice(flow["start"], flow["stop"]), slice(flow["gap_start"], flow["gap_stop"])]
    rows = np.concatenate([pruning.stream.rows[span] for span in spans])
    n_own = spans[0].stop - spans[0].start
    pruning.stream.rows[spans[0]], pruning.stream.rows[spans[1]] = np.split(np.arange(len(rows)), [n_own])
    if node["n_children"] and len(rows) <= most_rows:
        pruning.run(_gather(member, rows, None), pruning.labels[rows], n_spared, _MOST_ACTIONS)
    else:
        tests = pruning.routes.tests[node["first_test"] :][: node["n_tests"] * bool(node["n_children"])]
        columns = tests["column"].copy()
        tests["column"] = np.arange(len(tests))
        pruning.run(_gather(member, rows, columns), pruning.labels[rows], budget=0)
        tests["column"] = columns
        if len(rows) > n_own:  # They were copied to a range of the node's own.
            spans.append(slice(flow["start"], flow["stop"]))
    for span in spans:
        pruning.stream.rows[span] = rows[pruning.stream.rows[span]]
