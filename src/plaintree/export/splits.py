"""A tree's splits, read once from the view, and their arrangement as chains of if and else."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from plaintree.data.table import Array, Feature
from plaintree.tree.tree import Tree
from plaintree.tree.view import Condition, OneOf

BLEND = -1  # The branch of a gap that takes all the others in shares.
LEAF_TIE = 1e-12  # Leaves whose shares differ by less than this part tie for `apply`.
_MANY = 16


class Split(NamedTuple):
    """A row takes the branch whose condition it meets, else a surrogate's, else `gap_branch`."""

    children: Sequence[int]
    conditions: tuple[Condition, ...]
    surrogates: tuple[tuple[Condition, ...], ...]
    gap_branch: int
    shares: tuple[float, ...]  # Only where gaps blend.
    height: int
    n_nodes: int


Splits = Mapping[int, Split]


def read_splits(tree: Tree) -> dict[int, Split]:
    """By node id. Parents come before their children."""
    splits: dict[int, Split] = {}
    for id in reversed((~tree.is_leaf).nonzero()[0].tolist()):
        node = tree.node(id)
        conditions, children = node.conditions, node.children
        below = [splits[child.id] for child in children if child.id in splits]
        gap_branch = next((branch for branch, test in enumerate(conditions) if test.takes_gaps), BLEND)
        splits[id] = Split(
            range(children[0].id, children[-1].id + 1),
            conditions,
            tuple(surrogate.conditions for surrogate in node.surrogates) if tree.has_surrogates else (),
            gap_branch,
            tuple(child.share for child in children) if gap_branch == BLEND else (),
            1 + max((split.height for split in below), default=0),
            len(children) + sum(split.n_nodes for split in below),
        )
    return dict(reversed(splits.items()))


def blends(splits: Splits) -> bool:
    """Every split of a tree blends, or none does."""
    return bool(splits) and splits[0].gap_branch == BLEND


def used_features(splits: Splits) -> dict[int, Feature]:
    """The columns that some split or surrogate reads, in their order."""
    tests = (test[0] for split in splits.values() for test in (split.conditions, *split.surrogates))
    return dict(sorted({test.column: test.feature for test in tests}.items()))


def merit_matrix(tree: Tree) -> Array | None:
    """With costs, class shares times this are what `Tree.decide` takes the largest of."""
    costs = tree.outcome.costs
    return None if costs is None else costs / -costs.max()


def with_like_leaves_joined(splits: Splits, value_at: Callable[[int], Hashable]) -> Splits:
    """Where a split has many branches, one leaf stands for all that have its value, and takes their levels.

    An engine tries branches one by one, but finds a level in a list at once.
    """

    def joined(split: Split) -> Split:
        groups: dict[Hashable, list[int]] = {}
        for branch, (child, condition) in enumerate(zip(split.children, split.conditions, strict=True)):
            stays = child in splits or branch == split.gap_branch or not isinstance(condition, OneOf)
            groups.setdefault((stays, branch if stays else value_at(child)), []).append(branch)
        firsts = [group[0] for group in groups.values()]
        return split._replace(
            children=[split.children[branch] for branch in firsts],
            conditions=tuple(_any_of([split.conditions[b] for b in group]) for group in groups.values()),
            gap_branch=BLEND if split.gap_branch == BLEND else firsts.index(split.gap_branch),
            shares=tuple(
                math.fsum(split.shares[b] for b in group) for group in groups.values() if split.shares
            ),
        )

    return {node: joined(split) if len(split.children) > _MANY else split for node, split in splits.items()}


def _any_of(conditions: list[Condition]) -> Condition:
    first = conditions[0]
    levels = tuple(level for test in conditions if isinstance(test, OneOf) for level in test.levels)
    return OneOf(first.column, first.feature, levels=levels) if conditions[1:] else first


class Turn(NamedTuple):
    split: Split
    branch: int


class Arm(NamedTuple):
    """One arm of a chain. The first whose turns a row all takes decides; the last arm has none."""

    nesting: int
    turns: tuple[Turn, ...]
    node: int | None  # A leaf; a split, whose chain follows one level deeper; or None for a blend.


def arms(splits: Splits, max_nesting: int) -> Iterator[Arm]:
    """The tree in reading order, as chains nested from 1 to `max_nesting` deep.

    A subtree that fits keeps its shape. One that does not has its largest branch go on in the same
    chain, so each level of nesting halves what is left. At the last level, turns are joined instead.
    """

    def branches(node: int, turns: tuple[Turn, ...], nesting: int) -> list[tuple[Arm, bool]]:
        split = splits[node]
        children: dict[int, int | None] = dict(enumerate(split.children))
        if split.gap_branch == BLEND:
            children[BLEND] = None
        last, fits = split.gap_branch, nesting + split.height - 1 <= max_nesting
        if not fits:
            sizes = [splits[child].n_nodes if child in splits else 0 for child in split.children]
            last = sizes.index(max(sizes))
        ending = Arm(nesting, turns, children.pop(last)), fits
        others = [
            (Arm(nesting, (*turns, Turn(split, branch)), child), True) for branch, child in children.items()
        ]
        return [ending, *reversed(others)]

    stack = branches(0, (), 1) if splits else [(Arm(1, (), 0), True)]
    while stack:
        arm, may_nest = stack.pop()
        if arm.node is None or arm.node not in splits:
            yield arm
        elif may_nest and arm.nesting < max_nesting:
            yield arm
            stack += branches(arm.node, (), arm.nesting + 1)
        else:
            stack += branches(arm.node, arm.turns, arm.nesting)
