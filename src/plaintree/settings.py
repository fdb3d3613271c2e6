"""The parameters of a fit, and the three algorithms as presets of them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plaintree.errors import SettingError


@dataclass(frozen=True)
class Preset:
    """What sets an algorithm apart. The first of each tuple is its default."""

    title: str
    class_criteria: tuple[str, ...]
    missing: tuple[str, ...]
    pruning: str | None
    value_criteria: tuple[str, ...] = ()
    min_samples_leaf: int = 1
    multiway: bool = False  # A branch for each level, not two subsets.
    needs_gain: bool = False  # Whether a node whose best gain is 0 is a leaf.
    counts_are_categories: bool = False
    cuts_ordered_levels: bool = True
    leaf_size_is_weight: bool = False
    threshold_is_data_value: bool = False
    collapses: bool = False  # Whether a subtree that mends no training error is dropped.


PRESETS = {
    "id3": Preset(
        "ID3",
        class_criteria=("entropy",),
        missing=("branch",),
        pruning=None,
        multiway=True,
        needs_gain=True,
        counts_are_categories=True,
        cuts_ordered_levels=False,
    ),
    "c4.5": Preset(
        "C4.5",
        class_criteria=("gain_ratio",),
        missing=("fractional",),
        pruning="error",
        min_samples_leaf=2,
        multiway=True,
        needs_gain=True,
        leaf_size_is_weight=True,
        threshold_is_data_value=True,
        collapses=True,
    ),
    "cart": Preset(
        "CART",
        class_criteria=("gini", "entropy", "log_loss"),
        value_criteria=("squared_error", "absolute_error", "poisson"),
        missing=("learned", "surrogate"),
        pruning="cv",
    ),
    "auto": Preset(
        "Auto",
        class_criteria=("entropy",),
        value_criteria=("squared_error",),
        missing=("learned",),
        pruning=None,
    ),
}
CLASSIC_ALGORITHMS = ("id3", "c4.5", "cart")

# The search chooses everything else by itself.
AUTO_SETTINGS = (
    "max_depth",
    "min_samples_leaf",
    "max_leaf_nodes",
    "class_weight",
    "costs",
    "monotonic_cst",
    "categorical_features",
    "ordered",
    "weight_kind",
    "random_state",
    "n_jobs",
)

PRUNING_METHODS = (None, "error", "reduced_error", "cv")
CV_SCORES = ("log_loss", "error")
WEIGHT_KINDS = ("auto", "count", "relative")


@dataclass(frozen=True)
class Settings:
    """Checked parameters. docs/api.md gives their meanings; `Settings.of` fills in a preset's defaults."""

    algorithm: str
    is_classification: bool
    criterion: str
    missing: str
    pruning: str | None
    min_samples_leaf: float
    max_depth: int | None = None
    min_samples_split: float = 2
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    max_features: float | str | None = None
    class_weight: Any = None
    costs: Any = None
    monotonic_cst: Any = None
    categorical_features: Any = None
    ordered: Any = None
    weight_kind: str = "auto"
    max_surrogates: int = 5
    confidence: float = 0.25
    ccp_alpha: float | None = None
    cp: float | None = None
    cv_folds: int = 10
    cv_rule: str = "min"
    cv_score: str = "log_loss"
    pruning_fraction: float = 1 / 3
    merge_leaves: bool = False
    random_state: int | None = None
    n_jobs: int | None = field(default=None, compare=False)

    @classmethod
    def of(cls, algorithm: str, is_classification: bool, **chosen: Any) -> "Settings":
        _check_choice("algorithm", algorithm, tuple(PRESETS))
        preset = PRESETS[algorithm]
        criteria = preset.class_criteria if is_classification else preset.value_criteria
        if not criteria:
            raise SettingError(f"{preset.title} predicts classes only. Use CART for a numeric target.")
        refused = [name for name in chosen if name not in AUTO_SETTINGS] if algorithm == "auto" else []
        if refused:
            raise SettingError(f"The auto search takes no {refused[0]}: that is for id3, c4.5 or cart.")
        defaults: dict[str, Any] = {
            "criterion": criteria[0],
            "missing": preset.missing[0],
            "pruning": preset.pruning,
            "min_samples_leaf": preset.min_samples_leaf,
        }
        return cls(algorithm, is_classification, **(defaults | chosen))

    @property
    def preset(self) -> Preset:
        return PRESETS[self.algorithm]

    def __post_init__(self) -> None:
        preset = self.preset
        criteria = preset.class_criteria if self.is_classification else preset.value_criteria
        _check_choice("criterion", self.criterion, criteria)
        _check_choice("missing", self.missing, preset.missing)
        _check_choice("pruning", self.pruning, PRUNING_METHODS)
        _check_choice("cv_rule", self.cv_rule, ("min", "1se"))
        _check_choice("cv_score", self.cv_score, CV_SCORES)
        _check_choice("weight_kind", self.weight_kind, WEIGHT_KINDS)
        _check_choice("merge_leaves", self.merge_leaves, (False, True))
        if self.pruning == "error" and not self.is_classification:
            raise SettingError(
                'pruning="error" counts misclassified rows, so it cannot prune a regression tree.'
            )
        for name, (is_valid, expectation) in _RANGES.items():
            if not is_valid(getattr(self, name)):
                raise SettingError(f"{name} must be {expectation}, not {getattr(self, name)!r}.")
        for name in ("costs", "class_weight"):
            if getattr(self, name) is not None and not self.is_classification:
                raise SettingError(f"{name} is for classes, so it cannot serve a regression tree.")
        if self.cp is not None and self.ccp_alpha is not None:
            raise SettingError("Give ccp_alpha or cp, not both: each sets the size of the tree.")


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if isinstance(value, Iterable) != isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def _is_whole(value: Any, least: float) -> bool:
    return isinstance(value, int | np.integer) and type(value) is not bool and bool(value >= least)


def _is_between(value: Any, low: float, high: float) -> bool:
    is_number = isinstance(value, int | float | np.integer | np.floating) and type(value) is not bool
    return is_number and bool(low <= value <= high)


def _is_collection(value: Any) -> bool:
    return value is None or (isinstance(value, Iterable) and not isinstance(value, str))


def _is_share(value: Any) -> bool:
    return isinstance(value, float | np.floating) and _is_between(value, 0, 1) and bool(value > 0)


_LARGEST = math.nextafter(math.inf, 0)
_RANGES: dict[str, tuple[Any, str]] = {
    "max_depth": (lambda v: v is None or _is_whole(v, 0), "None or a whole number from 0"),
    "min_samples_split": (lambda v: _is_whole(v, 2) or _is_share(v), "a whole number from 2, or a share"),
    "min_samples_leaf": (lambda v: _is_whole(v, 1) or _is_share(v), "a whole number from 1, or a share"),
    "min_weight_fraction_leaf": (lambda v: _is_between(v, 0, 0.5), "between 0 and 0.5"),
    "max_leaf_nodes": (lambda v: v is None or _is_whole(v, 1), "None or a whole number from 1"),
    "min_impurity_decrease": (lambda v: _is_between(v, 0, _LARGEST), "a number from 0"),
    "max_features": (
        lambda v: (
            v is None or _is_whole(v, 1) or _is_share(v) or (isinstance(v, str) and v in ("sqrt", "log2"))
        ),
        'None, a whole number from 1, a share, "sqrt" or "log2"',
    ),
    "class_weight": (
        lambda v: v is None or isinstance(v, Mapping) or (isinstance(v, str) and v == "balanced"),
        'None, "balanced" or a dict from class to weight',
    ),
    "costs": (_is_collection, "None, a matrix, or a dict from (actual, predicted) to cost"),
    "monotonic_cst": (_is_collection, "None, a list of 1, 0 and -1, or a dict from column to direction"),
    "categorical_features": (lambda v: v is None or isinstance(v, Iterable), "None or a list of columns"),
    "ordered": (lambda v: v is None or isinstance(v, Iterable), "None or a dict from column to levels"),
    "max_surrogates": (lambda v: _is_whole(v, 0), "a whole number from 0"),
    "confidence": (lambda v: _is_share(v) and v <= 0.5, "above 0 and at most 0.5"),
    "ccp_alpha": (lambda v: v is None or _is_between(v, 0, _LARGEST), "None or a number from 0"),
    "cp": (lambda v: v is None or _is_between(v, 0, _LARGEST), "None or a number from 0"),
    "cv_folds": (lambda v: _is_whole(v, 2), "a number of folds from 2"),
    "pruning_fraction": (lambda v: _is_share(v) and v < 1, "above 0 and below 1"),
    "random_state": (lambda v: v is None or _is_whole(v, 0), "None or a whole number from 0"),
    "n_jobs": (lambda v: v is None or (_is_whole(v, -math.inf) and v != 0), "None or a whole number, not 0"),
}
