"""All that a path asks of one column, merged into one condition."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from plaintree.data.table import Array, Feature, Level
from plaintree.render.records import condition_record
from plaintree.render.wording import condition_text, levels_text, printable
from plaintree.tree.tree import Tree
from plaintree.tree.view import Bound, Condition, Interval, Known, Missing, Node, OneOf

_SHORT_LIST = 8


@dataclass(frozen=True)
class NoneOf(Condition):
    """Anything but these `levels`, gaps included. It stands in for a far longer list."""

    levels: tuple[Level, ...] = ()


def text_of(condition: Condition, max_levels: int | None = None) -> str:
    if isinstance(condition, NoneOf):
        text = f"{printable(condition.feature.name)} is not {levels_text(condition.levels, max_levels)}"
    else:
        text = condition_text(condition, max_levels=max_levels)
    return f"{text} (or missing)" if condition.takes_gaps and not isinstance(condition, Missing) else text


def record_of(condition: Condition) -> dict[str, Any]:
    record = condition_record(condition) | {"text": text_of(condition)}
    if isinstance(condition, NoneOf):
        record |= {"kind": "none_of", "levels": list(condition.levels)}
    return record


@dataclass(frozen=True)
class Clause:
    """Sets of levels are the bits of an integer. A column without levels has one bit: "any value"."""

    column: int
    feature: Feature
    allowed: int
    named: int  # Those that every split placed by their value, and none as a gap.
    takes_gaps: bool
    above: Bound | None = None
    up_to: Bound | None = None

    def __and__(self, other: "Clause") -> "Clause":
        return Clause(
            self.column,
            self.feature,
            self.allowed & other.allowed,
            self.named & other.named,
            self.takes_gaps and other.takes_gaps,
            _tighter(max, self.above, other.above),
            _tighter(min, self.up_to, other.up_to),
        )

    def names(self, codes: Array) -> Array:
        """Which of these codes are among `named`. A gap's is -1."""
        return _as_mask(self.named).take(codes, mode="clip") & (codes >= 0)

    def without_gaps(self) -> "Clause":
        return replace(self, allowed=self.named, takes_gaps=False)

    @cached_property
    def condition(self) -> Condition:
        """Here a gap is only a missing value, or a level that the model does not know."""
        start, everything = (self.column, self.feature, self.takes_gaps), _everything(self.feature)
        if self.takes_gaps and not self.allowed:
            return Missing(*start)
        if self.above is not None or self.up_to is not None:
            return Interval(*start, self.above, self.up_to)
        size = self.allowed.bit_count()
        if self.allowed == everything and (size > 1 or not self.feature.has_levels):
            return Known(*start)
        if self.takes_gaps and size > max(_SHORT_LIST, len(self.feature.levels) // 2):
            return NoneOf(*start, self._levels(everything ^ self.allowed))
        return OneOf(*start, self._levels(self.allowed))

    @cached_property
    def text(self) -> str:
        return self.short_text(None)

    def short_text(self, max_levels: int | None) -> str:
        return text_of(self.condition, max_levels)

    def _levels(self, bits: int) -> tuple[Level, ...]:
        if bits.bit_count() == 1:
            return (self.feature.levels[bits.bit_length() - 1],)
        return tuple([self.feature.levels[code] for code in np.flatnonzero(_as_mask(bits)).tolist()])


class Paths:
    """The clauses that lead to a tree's nodes, each worked out once and only when it is asked for."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._parents: list[int] = tree.parents.tolist()
        self._own: dict[int, Clause] = {}
        self._merged: dict[int, dict[int, Clause]] = {0: {}}
        self._codes: dict[int, dict[Level, int]] = {}

    def merged(self, node: int) -> tuple[Clause, ...]:
        """One for each column on the path, in the order that the path first tests them."""
        waiting = []
        while node not in self._merged:
            waiting.append(node)
            node = self._parents[node]
        clauses = self._merged[node]
        for node in reversed(waiting):
            clause = self.own(node)
            earlier = clauses.get(clause.column)
            clauses = self._merged[node] = {**clauses, clause.column: earlier & clause if earlier else clause}
        return tuple(clauses.values())

    def own(self, node: int) -> Clause:
        """What the node's own branch asks."""
        if node not in self._own:
            parent = Node(self.tree, self._parents[node])
            # Where surrogates are asked first, no one branch takes all the gaps.
            places_gaps = self.tree.nodes["n_tests"].item(parent.id) == 1
            clauses = self.clauses_of(parent.conditions, places_gaps)
            self._own.update(enumerate(clauses, int(self.tree.first_child[parent.id])))
        return self._own[node]

    def clauses_of(self, conditions: tuple[Condition, ...], places_gaps: bool) -> list[Clause]:
        """For the branches of one test."""
        column, feature = conditions[0].column, conditions[0].feature
        named = [self._bits(condition) for condition in conditions]
        unnamed = _everything(feature) & ~sum(named) if feature.has_levels else 0
        clauses = []
        for condition, bits in zip(conditions, named, strict=True):
            takes_gaps = condition.takes_gaps and places_gaps
            bounds = (condition.above, condition.up_to) if isinstance(condition, Interval) else ()
            allowed = bits | unnamed if takes_gaps else bits
            clauses.append(Clause(column, feature, allowed, bits, takes_gaps, *bounds))
        return clauses

    def _bits(self, condition: Condition) -> int:
        if not isinstance(condition, OneOf):
            return 0 if isinstance(condition, Missing) else _everything(condition.feature)
        if condition.column not in self._codes:
            self._codes[condition.column] = {
                level: code for code, level in enumerate(condition.feature.levels)
            }
        codes = self._codes[condition.column]
        return sum([1 << codes[level] for level in condition.levels])


def _as_mask(bits: int) -> Array:
    """It ends with a False."""
    octets = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), np.uint8)
    return np.unpackbits(octets, bitorder="little").view(bool)


def _everything(feature: Feature) -> int:
    return (1 << len(feature.levels)) - 1 if feature.has_levels else 1


def _tighter(choose: Any, bound: Bound | None, other: Bound | None) -> Bound | None:
    return other if bound is None else bound if other is None else choose(bound, other)
