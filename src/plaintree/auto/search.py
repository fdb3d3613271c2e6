"""Finds one small tree, by imitating an ensemble. docs/algorithms.md describes the steps."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plaintree.auto.augment import extra_rows
from plaintree.auto.binned_tree import BinnedGrower, BinnedTree
from plaintree.auto.bins import has_rare_levels
from plaintree.auto.direct import fit_directly
from plaintree.auto.finish import finished
from plaintree.auto.many_classes import MOST_CLASSES, cart_sizes
from plaintree.auto.objective import Objective, labelled_rows, objective_for, real_rows
from plaintree.auto.sample import Sample, draw_sample, squared_error
from plaintree.auto.screen import without_identifiers
from plaintree.auto.sizing import least_costs, split_ranks
from plaintree.auto.student import Student
from plaintree.auto.teacher import Teacher
from plaintree.data.repeats import Repeats
from plaintree.data.training import TrainingSet
from plaintree.grow.rules import count_of
from plaintree.kernels.binned import BinnedRules
from plaintree.kernels.layout import BY_LOOKAHEAD
from plaintree.prune.sizes import SizeSequence
from plaintree.settings import Settings
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

# In standard errors. Folds share their rows, so noise reaches 2 far more often than a normal curve says.
_CLEAR_EVIDENCE, _SOME_EVIDENCE = 3.3, 1.0
_FALSE_SPLITS = 0.05
_CUTS_PER_COLUMN = 8  # Neighbouring cuts go together, so a column's many count as so many tries.
_REAL_DEPTH = 1  # The top starts out as the real rows have it, which no seed changes.
_MOST_COLUMNS = 30  # A small tree has room for only the teacher's best.
_REAL_GAIN = 0.1  # The share of its price that a split must also save on the real labels.
_SPARE_LEAVES = 32  # The sequence goes up to so many leaves, or to twice the chosen tree's.
_SPARE_PRICE = 0.02
_SPARE_LEAF_ROWS = 5


class Found(NamedTuple):
    tree: Tree
    sizes: SizeSequence
    history: list[str]  # Sentences on how the tree was chosen,
    left_out: list[str]  # and on the columns that were not used.


def search(data: TrainingSet, repeats: Repeats, settings: Settings, workers: Workers) -> Found:
    screened, left_out = without_identifiers(data)
    if data.target.outcome.n_classes > MOST_CLASSES:
        sizes, n_leaves = cart_sizes(screened, settings, workers)
        history = [f"This is CART, sized by cross-validation: the search takes up to {MOST_CLASSES} classes."]
    else:
        sizes, n_leaves, history = _imitate(screened, repeats, settings, workers)
    return Found(sizes.tree(n_leaves), sizes, history, left_out)


def _imitate(
    data: TrainingSet, repeats: Repeats, settings: Settings, workers: Workers
) -> tuple[SizeSequence, int, list[str]]:
    """The sequence, the leaves of its best tree, and the history."""
    random = np.random.default_rng(settings.random_state or 0)
    sample = draw_sample(data, repeats, random, workers)
    min_rows = count_of(settings.min_samples_leaf, data.n_counted_rows)
    limits = BinnedRules(
        max_depth=64 if settings.max_depth is None else min(int(settings.max_depth), 64),
        min_rows=float(math.ceil(min_rows * sample.counts.sum() / data.n_counted_rows - 1e-9)),
    )
    max_leaves, history = settings.max_leaf_nodes, []
    if sample.counts.sum() < repeats.n_observations:
        history.append(f"The splits were chosen on a sample of {sample.counts.sum():,.0f} rows.")
    if thin := [
        repr(column.name)
        for column, own in zip(sample.data.table.columns, sample.bins, strict=True)
        if has_rare_levels(column, own)
    ]:
        history.append(f"Levels with few rows went together as one, in {', '.join(thin)}.")
    sample, first, chosen = fit_directly(sample, limits, max_leaves, workers)
    if first is not None:
        history.append("A first split was found by looking two levels ahead.")
    if chosen is not None:
        history.append("A small tree fits every row that it was grown on, so it was kept.")
        objective, noise = Objective(limits._replace(squares=1.0), 0.0), 0.0
        largest = Student(sample.columns, real_rows(sample), objective).counted(chosen)
    else:
        teacher = Teacher(sample, first, random, workers)
        student = _student_of(teacher, sample, limits, random)
        objective, noise = student.objective, teacher.noise
        if not _has_signal(teacher, sample, objective):
            chosen = student.counted(BinnedTree.leaf())
            history.append(f"On unseen rows, {teacher} did no better than chance, so the tree has no split.")
        else:
            real = Student(
                sample.columns,
                real_rows(sample),
                objective.with_rules(max_depth=min(_REAL_DEPTH, objective.rules.max_depth)),
            )
            chosen = _borne_out(student.fit(first or real.greedy(None), max_leaves, workers), real)
            history += _account_of(teacher, student, sample, max_leaves)
        spare = objective.with_rules(min_rows=float(max(objective.rules.min_rows, _SPARE_LEAF_ROWS)))
        student.objective = replace(spare, price=_SPARE_PRICE * objective.price)
        largest = student.grown(chosen)

    ranks = split_ranks(largest, objective, chosen)
    most_leaves = min(max(_SPARE_LEAVES, 2 * chosen.n_leaves), max_leaves or math.inf)
    sizes = finished(
        largest, np.where(ranks + 1 < most_leaves, ranks, -1), sample, data, repeats, min_rows, noise
    )
    if first is not None and len(largest) > 1 and largest.columns[0] == first.columns[0]:
        sizes.largest.nodes["chosen_by"][0] = BY_LOOKAHEAD * (sizes.largest.n_nodes > 1)
    return sizes.renumbered(), sizes.tree(chosen.n_leaves).n_leaves, history


def _student_of(
    teacher: Teacher, sample: Sample, limits: BinnedRules, random: np.random.Generator
) -> Student:
    extra_codes, bases = extra_rows(sample, teacher.forest.leaves, random)
    codes = np.ascontiguousarray(np.hstack([sample.codes, extra_codes]))
    rows = labelled_rows(
        sample, codes, np.append(sample.all_rows, bases), teacher.answers(codes), teacher.noise
    )
    objective = objective_for(sample, teacher.noise)
    objective = objective.with_rules(
        max_depth=min(objective.rules.max_depth, limits.max_depth),
        min_rows=max(objective.rules.min_rows, limits.min_rows),
    )
    return Student(sample.columns, rows, objective, teacher.leading_columns(len(codes), _MOST_COLUMNS))


def _has_signal(teacher: Teacher, sample: Sample, objective: Objective) -> bool:
    """The teacher must clearly beat chance on unseen rows. If it barely does, so must one split."""
    if not _SOME_EVIDENCE <= teacher.evidence < _CLEAR_EVIDENCE:
        return teacher.evidence >= _CLEAR_EVIDENCE
    grower = BinnedGrower(sample.columns, real_rows(sample))
    stump = grower.grow(
        BinnedRules(squares=1.0, max_depth=1, min_rows=objective.rules.min_rows), sample.all_rows
    )
    chi_squared = sample.n_effective * stump.gain / squared_error(grower.data.tallies)
    return chi_squared > 2 * math.log(
        np.minimum(sample.columns.gap_bins, _CUTS_PER_COLUMN).sum() / _FALSE_SPLITS
    )


def _borne_out(tree: BinnedTree, real: Student) -> BinnedTree:
    """Without the splits whose branches the real labels do not tell apart."""
    objective, counted = replace(real.objective, price=_REAL_GAIN * real.objective.price), real.counted(tree)
    return tree.cut(least_costs(counted, objective) == objective.losses(counted))


def _account_of(teacher: Teacher, student: Student, sample: Sample, max_leaves: int | None) -> list[str]:
    rules, n_extra = student.objective.rules, len(student.rows) - len(sample)
    extra = f" and on {n_extra:,} similar ones" if n_extra else ""
    budget = f", within the budget of {max_leaves} leaves" if max_leaves else ""
    return [
        f"The tree imitates {teacher}, so it splits less by chance. "
        f"On unseen rows, that teacher explains {1 - teacher.noise:.0%} of the target's variance.",
        f"It grew on the teacher's answers for {sample.counts.sum():,.0f} real rows{extra}. "
        "Its counts are of real rows only.",
        f"A split was kept only if it paid its price{budget}. "
        f"For the table's size and noise, a leaf needed {rules.min_rows:,.0f} or more rows.",
    ]
