"""What working a tree out finds, as data. Impurities and gains are per unit of the node's weight."""

from dataclasses import dataclass
from typing import Any, Literal

from plaintree.tree.view import Condition, Surrogate

Status = Literal[
    "best",
    "tied",  # As good as the best, but later in the table.
    "lower",
    "below_mean",  # C4.5's average-gain filter shut it out.
    "nothing_left",  # C4.5's MDL correction took all its gain.
    "constant",
    "not_allowed",  # Every split of it breaks a limit.
    "wrong_way",  # The same, for a monotonic column, whose direction is one of the limits.
    "not_drawn",
]
LeafReason = Literal[
    "pure",
    "empty",
    "too_deep",
    "too_small",
    "no_candidate",
    "no_gain",
    "small_gain",
    "leaf_limit",
    "pruned",
    "search",
    "edit",
]
# How a split came to be in the tree. Each but the first has the message `chosen.<name>` in the catalogues.
How = Literal["best", "raised", "extra_rows", "refined", "lookahead", "forced", "other_rows"]


@dataclass(frozen=True)
class Measure:
    """Some rows, summed up."""

    n_rows: int
    weight: float
    impurity: float
    class_weights: tuple[float, ...] | None  # In the order of the model's classes.
    value: float | None  # What they would predict, in regression.


@dataclass(frozen=True)
class Branch:
    """`condition.takes_gaps` is set only where rows with a gap are counted in it."""

    condition: Condition | None  # None for many levels taken together, with their mean impurity.
    measure: Measure
    n_branches: int = 1


@dataclass(frozen=True)
class Trial:
    """One of a column's cuts or subsets."""

    branches: tuple[Branch, ...]
    impurity: float  # The weighted mean of the branches'.
    is_allowed: bool
    is_best: bool
    is_wrong_way: bool = False  # Against the column's monotonic constraint, and so not allowed.


@dataclass(frozen=True)
class Candidate:
    """A column's best split of a node. One that has no split has no branches and no score."""

    column: str
    kind: Literal["levels", "cut", "subset"]
    status: Status
    branches: tuple[Branch, ...] = ()
    known: Measure | None = None  # The rows that have a value, where the gain is taken on those alone.
    impurity: float | None = None  # The weighted mean of the branches'.
    gain: float | None = None
    score: float | None = None  # What the columns compete on: the gain, or C4.5's ratio.
    n_trials: int = 0
    search: Literal["every", "in_order", "heuristic"] = "every"
    trials: tuple[Trial, ...] = ()  # All of them, where they are few.
    has_tie: bool = False  # Whether another of its cuts or subsets was seen to be as good.
    correction: float | None = None
    split_information: float | None = None
    is_in_mean: bool = False

    @property
    def corrected_gain(self) -> float:
        return (self.gain or 0) - (self.correction or 0)


@dataclass(frozen=True)
class Choice:
    """The split that the tree has at a node."""

    column: str
    how: How
    tied_with: tuple[str, ...]
    conditions: tuple[Condition, ...]
    children: tuple[int, ...]
    shares: tuple[float, ...]  # Of the node's weight.
    impurity: float  # The weighted mean of the children's.
    n_gaps: int  # The node's rows that lack the column.
    surrogates: tuple[Surrogate, ...]


@dataclass(frozen=True)
class Row:
    number: int  # From 1.
    values: tuple[Any, ...]
    target: Any
    weight: float


@dataclass(frozen=True)
class NodeStep:
    """One node. It has either a `choice` or a `leaf_reason`."""

    id: int  # As in the final tree. A node that pruning removed has a number beyond that tree's.
    is_in_tree: bool
    parent: int | None
    depth: int
    path: tuple[Condition, ...]
    measure: Measure  # Of the real rows.
    # With each row weighted by the cost of mistaking it, as the candidates then are.
    by_costs: Measure | None
    prediction: Any
    probabilities: tuple[float, ...] | None
    is_estimated: bool  # Whether a search or a monotonic bound moved the answer from that of the rows.
    rows: tuple[Row, ...]  # Only where they are few.
    candidates: tuple[Candidate, ...]  # In the columns' order. Empty where no search was needed.
    mean_gain: float | None
    choice: Choice | None
    leaf_reason: LeafReason | None

    @property
    def scored(self) -> Measure:
        """The node as its candidates weigh it."""
        return self.by_costs or self.measure

    @property
    def ranked(self) -> list[Candidate]:
        """The columns that have a split, from the winner down."""
        places = {"best": 0, "tied": 1, "lower": 2}
        scored = [candidate for candidate in self.candidates if candidate.branches]
        return sorted(
            scored, key=lambda candidate: (places.get(candidate.status, 3), -(candidate.score or 0))
        )


@dataclass(frozen=True)
class Decision:
    """One comparison made in pruning."""

    stage: Literal["collapse", "flat", "error", "reduced_error", "cv", "ccp_alpha", "cp", "afterwards"]
    node: int
    outcome: Literal["kept", "made_leaf", "raised"]
    as_leaf: float | None = None
    as_subtree: float | None = None
    as_branch: float | None = None  # In error-based pruning: the largest branch, given all the node's rows.
    branch: int | None = None


@dataclass(frozen=True)
class Size:
    """A row of the cross-validated table."""

    alpha: float
    n_leaves: int
    error: float
    standard_error: float
    is_chosen: bool
