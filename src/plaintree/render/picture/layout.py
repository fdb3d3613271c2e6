"""Placing a tree's boxes side by side, in time linear in their number (after Reingold and Tilford, 1981)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(slots=True)
class _Side:
    """One side of a subtree: how far it reaches at each depth, deepest first, less `offset`."""

    reaches: list[float]
    offset: float = 0.0

    def covered_by(self, nearer: "_Side") -> "_Side":
        """The side of two subtrees together. It costs only the depth of the shallower."""
        if len(nearer.reaches) >= len(self.reaches):
            return nearer
        shift = nearer.offset - self.offset
        self.reaches[-len(nearer.reaches) :] = [reach + shift for reach in nearer.reaches]
        return self


def centres(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """Each box's centre across the tree, from 0, such that boxes of one depth are `gap` apart or more.

    Box 0 is the root, a parent comes before its children, and siblings are in order.
    """
    children: list[list[int]] = [[] for _ in parents]
    for box in range(1, len(parents)):
        children[parents[box]].append(box)
    places = [0.0] * len(parents)  # From the parent's centre, until the last pass.
    sides: dict[int, tuple[_Side, _Side]] = {}
    for box in reversed(range(len(parents))):
        row = children[box]
        left, right = sides.pop(row[0]) if row else (_Side([]), _Side([]))
        for child in row[1:]:
            next_left, next_right = sides.pop(child)
            facing = zip(reversed(right.reaches), reversed(next_left.reaches), strict=False)
            places[child] = max(end - start for end, start in facing) + right.offset - next_left.offset + gap
            next_left.offset += places[child]
            next_right.offset += places[child]
            left, right = next_left.covered_by(left), right.covered_by(next_right)
        _space_out_leaves(row, children, breadths, places)
        middle = places[row[-1]] / 2 if row else 0.0
        for child in row:
            places[child] -= middle
        for side, reach in ((left, -breadths[box] / 2), (right, breadths[box] / 2)):
            side.offset -= middle
            side.reaches.append(reach - side.offset)
        sides[box] = left, right
    for box in range(1, len(parents)):
        places[box] += places[parents[box]]
    start = min(place - breadth / 2 for place, breadth in zip(places, breadths, strict=True))
    return [place - start for place in places]


def _space_out_leaves(
    row: list[int], children: list[list[int]], breadths: Sequence[float], places: list[float]
) -> None:
    """Leaves between two subtrees were packed against the first. Share the room out evenly."""
    anchors = [index for index, box in enumerate(row) if children[box] or index in (0, len(row) - 1)]
    for start, stop in pairwise(anchors):
        run = row[start : stop + 1]
        taken = sum(breadths[box] for box in run) - (breadths[run[0]] + breadths[run[-1]]) / 2
        gap = (places[run[-1]] - places[run[0]] - taken) / (stop - start)
        for before, box in pairwise(run[:-1]):
            places[box] = places[before] + (breadths[before] + breadths[box]) / 2 + gap
