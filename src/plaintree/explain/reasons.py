"""Why each row got its prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from plaintree.data.arrays import as_category, as_numbers
from plaintree.data.convert import as_table
from plaintree.data.table import Array, Column
from plaintree.explain.cells import cell_text, cell_value, json_value
from plaintree.explain.clauses import Clause, Paths
from plaintree.explain.frames import as_frame
from plaintree.kernels.layout import NO_BRANCH
from plaintree.kernels.route import branch_of
from plaintree.render.text import decision_text
from plaintree.render.wording import count_text, label_text, percent_text, printable
from plaintree.tree.tree import Tree
from plaintree.tree.view import Missing, Node, OneOf

_MAX_LEVELS = 8
_MAX_PARTS = 6
_REASONS_IN_REPR = 10
_ROWS_PER_BATCH = 4096
_NO_TEST = -1

# A value is a gap if it is missing, was never seen in training, or was seen but not at this split.
Gap = Literal["missing", "unseen", "unseen_here"]
_GAP_TEXTS = {"unseen": "was not seen in training", "unseen_here": "was not seen at this split"}


class Check(NamedTuple):
    """A condition on the row's path, beside the row's own value."""

    column: str
    value: Any
    condition: str | None  # None where the row took every branch.
    gap: Gap | None = None
    surrogate: "Check | None" = None  # The test that placed the row in the gap's stead.
    is_plain: bool = False  # Whether the condition already states the value.

    def __str__(self) -> str:
        if self.is_plain:
            return str(self.condition)
        if self.gap is None:
            return f"{self.condition} (it is {cell_text(self.value)})"
        cause = f"{printable(self.column)} is missing"
        if self.gap != "missing":
            cause = f"{printable(self.column)} = {cell_text(self.value)} {_GAP_TEXTS[self.gap]}"
        if self.condition is None:
            return f"{cause}, so every branch counts"
        by = f" by the surrogate {self.surrogate}" if self.surrogate else ""
        return f"{cause}, so it goes with {self.condition}{by}"

    def record(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "value": json_value(self.value),
            "condition": self.condition,
            "gap": self.gap,
            "surrogate": self.surrogate and self.surrogate.record(),
        }


class Part(NamedTuple):
    """One of the leaves that a row's prediction blends."""

    leaf: int
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class Reason:
    row: int
    prediction: Any
    probabilities: dict[Any, float] | None
    leaf: int  # Of several, the one with the largest share.
    checks: tuple[Check, ...]
    blend: tuple[Part, ...]  # Largest first. Empty unless the row took several branches.
    _owner: "Reasons"

    @property
    def evidence(self) -> str:
        """What the leaf predicts and on how many rows, or the result of the blend."""
        if not self.blend or self.probabilities is None:
            return self._owner._leaf_text(self.leaf)
        share = percent_text(self.probabilities[self.prediction])
        leaves = count_text(len(self.blend), "leaf", "leaves")
        return f"{label_text(self.prediction)} ({share}), a blend of {leaves}"

    def _part_texts(self, with_conditions: bool) -> list[str]:
        texts = []
        for leaf, share in self.blend[:_MAX_PARTS]:
            where = f", where {self._owner._below_fork(self.row, leaf)}" if with_conditions else ""
            texts.append(f"{percent_text(share)} of {self._owner._leaf_text(leaf)}{where}")
        rest = self.blend[_MAX_PARTS:]
        if rest:
            leaves = count_text(len(rest), "more leaf", "more leaves")
            texts.append(f"{percent_text(sum(part.share for part in rest))} of {leaves}")
        return texts

    @property
    def line(self) -> str:
        """On one line, for a cell of a table."""
        parts = f": {' + '.join(self._part_texts(False))}" if self.blend else ""
        return f"{'; '.join(map(str, self.checks)) or 'every row'} → {self.evidence}{parts}"

    def __repr__(self) -> str:
        lines = [f"Row {self.row}: {printable(self._owner.tree.outcome.name)} = {self.evidence}"]
        lines += [f"  {check}" for check in self.checks]
        return "\n".join([*lines, *(f"    {text}" for text in self._part_texts(True))])

    def record(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        tree = self._owner.tree
        return {
            "row": self.row,
            "prediction": self.prediction,
            "probabilities": self.probabilities and list(self.probabilities.values()),
            "leaf": self.leaf,
            "checks": [check.record() for check in self.checks],
            "leaves": [
                {"leaf": leaf, "share": share, "weight": tree.node(leaf).weight}
                | {"prediction": tree.node(leaf).prediction}
                for leaf, share in self.blend or [(self.leaf, 1.0)]
            ],
            "text": self.line,
        }


class _Step(NamedTuple):
    """A check without a row's value, so that all the rows that go one way can share it."""

    column: int
    condition: str
    is_plain: bool
    is_gap: bool = False
    surrogate: "_Step | None" = None


class Reasons(Sequence[Reason]):
    """One for each row, each worked out when it is asked for."""

    def __init__(self, tree: Tree, X: Any, n_jobs: int | None = None, owner: str = "the model") -> None:
        self.tree = tree
        table = as_table(X, n_jobs, {feature.name for feature in tree.features} if tree.is_named else None)
        self._coded = tree.router.code(table, n_jobs, owner)
        self._ends = tree.router.reach(self._coded, n_jobs)
        self._paths = Paths(tree)
        self._columns: dict[int, Column] = {}
        self._codes: dict[int, Array] = {}  # As a clause numbers its bits, with -1 for a gap.
        columns = tree.router.columns_of(table, owner)
        for index in np.unique(tree.tests["column"]).tolist():
            feature, column = tree.features[index], columns[index]
            if feature.has_levels:
                column = as_category(column)
                self._codes[index] = column.with_levels(feature.levels).values
            else:
                column = column if feature.is_time else as_numbers(column)
                self._codes[index] = -column.is_missing().view(np.int8)
            self._columns[index] = column
        self._clauses: dict[int, tuple[Clause, ...]] = {}
        self._splits: dict[int, list[tuple[int, int, int]]] = {}
        self._steps: dict[tuple[int, tuple[tuple[int, int], ...]], list[_Step]] = {}
        self._leaf_texts: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._ends)

    @overload
    def __getitem__(self, row: int) -> Reason: ...
    @overload
    def __getitem__(self, row: slice) -> list[Reason]: ...
    def __getitem__(self, row: int | slice) -> Reason | list[Reason]:
        rows = range(len(self))
        return list(self._of(rows[row])) if isinstance(row, slice) else next(self._of([rows[row]]))

    def __iter__(self) -> Iterator[Reason]:
        return self._of(range(len(self)))

    def lines(self) -> list[str]:
        """Each row's reason on one line."""
        return [reason.line for reason in self]

    def records(self) -> list[dict[str, Any]]:
        return [reason.record() for reason in self]

    def to_frame(self, library: str | None = None) -> Any:
        """Each row's prediction, leaf and reason, in pandas, polars or pyarrow."""
        cells = [(reason.prediction, reason.leaf, reason.line) for reason in self]
        names = enumerate(("prediction", "leaf", "reason"))
        return as_frame({name: [row[index] for row in cells] for index, name in names}, library)

    def __str__(self) -> str:
        return "\n\n".join(map(repr, self))

    def __repr__(self) -> str:
        n_more = len(self) - _REASONS_IN_REPR
        more = [f"… and {count_text(n_more, 'more row')}"] if n_more > 0 else []
        return "\n\n".join([*map(repr, self[:_REASONS_IN_REPR]), *more])

    def _of(self, rows: Sequence[int]) -> Iterator[Reason]:
        tree, router, classes = self.tree, self.tree.router, self.tree.outcome.classes
        labels = None if classes is None else classes.tolist()
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            batch = np.array(rows[start : start + _ROWS_PER_BATCH])
            coded, ends = self._coded._replace(matrix=self._coded.matrix[batch]), self._ends[batch]
            blended = np.flatnonzero(~tree.is_leaf[ends])
            visited: dict[int, tuple[Array, Array]] = {}
            for visits in router.visits(coded, blended, ends[blended]):
                firsts = np.flatnonzero(np.diff(visits.rows, prepend=-1))
                pieces = zip(
                    np.split(visits.nodes, firsts[1:]), np.split(visits.shares, firsts[1:]), strict=True
                )
                visited.update(zip(batch[visits.rows[firsts]].tolist(), pieces, strict=True))
            results = router.predictions(coded), router.answers(coded), router.leaves(coded)
            for row, end, prediction, answer, leaf in zip(
                *(values.tolist() for values in (batch, ends, *results)), strict=True
            ):
                checks = [self._check(step, row) for step in self._steps_to(end, row)]
                blend: tuple[Part, ...] = ()
                if row in visited:
                    checks += self._forks(row, visited[row][0])
                    blend = self._blend(*visited[row])
                shares = None if labels is None else dict(zip(labels, answer, strict=True))
                yield Reason(row, prediction, shares, leaf, tuple(checks), blend, self)

    def _blend(self, nodes: Array, shares: Array) -> tuple[Part, ...]:
        at_leaf = self.tree.is_leaf[nodes]
        nodes, shares = nodes[at_leaf], shares[at_leaf]
        order = np.lexsort((nodes, -shares.round(12)))
        return tuple(map(Part, nodes[order].tolist(), shares[order].tolist()))

    def _forks(self, row: int, nodes: Array) -> list[Check]:
        """A check for each column at which the row took every branch."""
        tree = self.tree
        splits = nodes[~tree.is_leaf[nodes]]
        columns = tree.tests["column"][tree.nodes["first_test"][splits]].tolist()
        return [
            Check(
                tree.features[column].name,
                cell_value(self._columns[column], row),
                None,
                self._gap(column, row),
            )
            for column in dict.fromkeys(columns)
            if self._codes[column][row] < 0
        ]

    def _below_fork(self, row: int, leaf: int) -> str:
        above = self._paths.merged(int(self._ends[row]))
        return " and ".join(
            str(self._check(_step(clause), row))
            if self._codes[clause.column][row] >= 0
            else clause.short_text(_MAX_LEVELS)
            for clause in self._paths.merged(leaf)
            if clause not in above
        )

    def _gap(self, column: int, row: int) -> Gap:
        if self._codes[column][row] >= 0:
            return "unseen_here"
        return "missing" if cell_value(self._columns[column], row) is None else "unseen"

    def _check(self, step: _Step, row: int) -> Check:
        column, condition, is_plain, is_gap, surrogate = step
        name, value = self.tree.features[column].name, cell_value(self._columns[column], row)
        if not is_gap:
            return Check(name, value, condition, None, None, is_plain)
        gap = self._gap(column, row)
        stand_in = surrogate and self._check(surrogate, row)
        return Check(name, value, condition, gap, stand_in, is_plain and gap == "missing")

    def _steps_to(self, end: int, row: int) -> list[_Step]:
        if end not in self._clauses:
            self._clauses[end] = self._paths.merged(end)
        gap_columns = [
            clause.column
            for clause in self._clauses[end]
            if (code := self._codes[clause.column].item(row)) < 0 or not clause.named >> code & 1
        ]
        key = end, self._detours(end, row, gap_columns) if gap_columns else ()
        if key not in self._steps:
            self._steps[key] = (
                self._steps_with(end, dict(key[1]))
                if key[1]
                else [_step(clause.without_gaps()) for clause in self._clauses[end]]
            )
        return self._steps[key]

    def _splits_above(self, end: int) -> list[tuple[int, int, int]]:
        """The parent, column and child of each split on the path."""
        if end not in self._splits:
            path = [node.id for node in self.tree.node(end).path]
            self._splits[end] = [
                (parent, self._paths.own(child).column, child) for parent, child in pairwise(path)
            ]
        return self._splits[end]

    def _detours(self, end: int, row: int, gap_columns: list[int]) -> tuple[tuple[int, int], ...]:
        """Each node that the row entered as a gap, with the rank of the surrogate that sent it there."""
        detours = []
        for parent, column, child in self._splits_above(end):
            if column in gap_columns:
                code = self._codes[column].item(row)
                if code < 0 or not self._paths.own(child).named >> code & 1:
                    detours.append((child, self._surrogate_for(parent, row)))
        return tuple(detours)

    def _surrogate_for(self, node: int, row: int) -> int:
        if self.tree.has_surrogates:
            matrix, (nodes, tests, levels, _) = self._coded
            first = nodes["first_test"].item(node)
            for rank, test in enumerate(tests[first + 1 : first + nodes["n_tests"].item(node)]):
                if branch_of(test, levels, matrix.item(row, test["column"])) != NO_BRANCH:
                    return rank
        return _NO_TEST

    def _steps_with(self, end: int, detours: dict[int, int]) -> list[_Step]:
        """Splits on a column are merged where the row passed them in the same way."""
        merged: dict[tuple[int, bool, int], tuple[Clause, Clause | None]] = {}
        for parent, column, child in self._splits_above(end):
            clause, stand_in = self._paths.own(child), None
            if detours.get(child, _NO_TEST) != _NO_TEST:
                conditions = Node(self.tree, parent).surrogates[detours[child]].conditions
                stand_in = self._paths.clauses_of(conditions, False)[child - self.tree.first_child[parent]]
            key = column, child in detours, stand_in.column if stand_in else _NO_TEST
            if key in merged:
                earlier, earlier_stand_in = merged[key]
                clause &= earlier
                stand_in = stand_in and earlier_stand_in and stand_in & earlier_stand_in
            merged[key] = clause, stand_in
        steps = []
        for (_, is_gap, _), (clause, stand_in) in merged.items():
            if is_gap and not clause.named:
                steps.append(_Step(clause.column, clause.text, isinstance(clause.condition, Missing), True))
            elif is_gap:
                condition = clause.without_gaps().short_text(_MAX_LEVELS)
                steps.append(
                    _Step(clause.column, condition, False, True, _step(stand_in) if stand_in else None)
                )
            else:
                steps.append(_step(clause.without_gaps()))
        return steps

    def _leaf_text(self, leaf: int) -> str:
        if leaf not in self._leaf_texts:
            self._leaf_texts[leaf] = f"{decision_text(self.tree.node(leaf))} [leaf {leaf}]"
        return self._leaf_texts[leaf]


def _step(clause: Clause) -> _Step:
    is_plain = isinstance(clause.condition, OneOf) and len(clause.condition.levels) == 1
    return _Step(clause.column, clause.short_text(_MAX_LEVELS), is_plain)


def reasons_for(tree: Tree, X: Any, n_jobs: int | None = None, owner: str = "the model") -> Reasons:
    return Reasons(tree, X, n_jobs, owner)
