"""Finds one small tree: by lookahead, by imitating a forest, and by refining its splits."""

import math
from dataclasses import replace

import numpy as np

from plaintree.auto.forest import Forest
from plaintree.auto.lesson import Lesson, make_lesson, unevenness
from plaintree.auto.lookahead import look_ahead
from plaintree.auto.refine import refine, stump_for
from plaintree.auto.screen import without_noise_levels
from plaintree.data.table import Array
from plaintree.data.training import TrainingSet
from plaintree.grow.grower import Grower
from plaintree.grow.monotonic import make_monotonic
from plaintree.grow.refill import counted, refill
from plaintree.kernels.layout import BY_LOOKAHEAD, ON_EXTRA_ROWS
from plaintree.prune.cost_complexity import WeakestLinks
from plaintree.prune.cross_validation import MIN_ROWS, cross_validate
from plaintree.prune.held_out import losses_of
from plaintree.prune.pruner import Pruner
from plaintree.settings import Settings
from plaintree.tree.surgery import graft, resplit
from plaintree.tree.tree import Tree
from plaintree.workers import Workers

_LEAF_PRICE, _VALUE_LEAF_PRICE = 0.039, 0.07  # Chosen by cross-validation on real data sets.
_LEAST_NOISE = 0.02
_REAL_LEAF_PRICE = 2.5  # On real rows alone, which chance can fit: so many rows' loss.
_ROWS_PER_EXACT_LEAF, _MOST_EXACT_LEAVES = 15, 32
_TELLING_ROWS = 5  # A leaf with fewer can be pure by chance.
_PASSES = 2
_FOLDS, _LARGE_TABLE = 5, 1_000_000


def search(data: TrainingSet, settings: Settings, workers: Workers) -> tuple[Tree, list[str]]:
    """The tree, with the counts of the real rows, and sentences on how it was chosen."""
    screened, names = without_noise_levels(data)
    tree, notes = _Search(screened, settings, workers).run()
    if names:
        notes.append(f"Left out, as their many levels differ only by chance: {', '.join(map(repr, names))}.")
    return tree, notes


class _Search:
    def __init__(self, data: TrainingSet, settings: Settings, workers: Workers) -> None:
        self.data = data
        self.settings = settings
        self.workers = workers
        self.n_rows = data.table.n_rows
        self.plain = Settings.of(
            "cart", settings.is_classification, criterion=settings.criterion, pruning=None
        )
        self.random = np.random.default_rng(settings.random_state or 0)
        self.max_leaves = settings.max_leaf_nodes or math.inf
        self.max_depth = math.inf if settings.max_depth is None else settings.max_depth
        is_share = not isinstance(settings.min_samples_leaf, int | np.integer)
        self.min_rows = math.ceil(settings.min_samples_leaf * (self.n_rows if is_share else 1))

    def run(self) -> tuple[Tree, list[str]]:
        data = self.data
        most_exact = min(max(self.n_rows // _ROWS_PER_EXACT_LEAF, 1), _MOST_EXACT_LEAVES, self.max_leaves)
        limited = replace(self.plain, max_leaf_nodes=int(most_exact), max_depth=self.settings.max_depth)
        greedy = Grower(data, limited, self.workers.for_cells(data.n_cells)).grow()
        if not greedy.errors[0]:
            return greedy.cut(np.array([0])), ["One answer is right for every row."]
        measure, mistake = self._measure(greedy)
        real_price = _REAL_LEAF_PRICE * mistake / self.n_rows
        can_look_ahead = self.max_depth > 1 and self.max_leaves > 3
        halves = (
            look_ahead(data, self.plain, self.random, is_eager=not self._loss(greedy))
            if can_look_ahead
            else None
        )
        lookahead_notes = [] if halves is None else ["The first split was found by looking two levels ahead."]

        direct = greedy
        if halves is not None:
            direct = self._fit(Lesson.of_real_rows(data), real_price, halves)
        exact = [
            tree
            for tree in (greedy, direct)
            if not self._loss(tree)
            and tree.n_leaves <= most_exact
            and tree.nodes["n_rows"].min() >= _TELLING_ROWS
        ]
        if exact:
            tree = min(exact, key=lambda tree: tree.n_leaves)
            notes = lookahead_notes if tree is direct else []
            return self._on_real_rows(tree, 0), [*notes, "A small tree fits every row, so it was kept."]

        forest = Forest(data, self.plain, self.workers, self.random)
        decisions = greedy.decide(forest.unseen_answers)
        losses = losses_of(
            data.target.values[forest.judged], decisions, self.plain.criterion, data.target.outcome.costs
        )
        noise = float(
            np.average(losses, weights=None if data.weights is None else data.weights[forest.judged])
        )
        forest_text = f"a forest of {len(forest.trees)} trees (whose {measure} on unseen rows is {noise:.3g})"
        if halves is not None and self._loss(direct) + real_price * direct.n_leaves < noise:
            notes = [*lookahead_notes, f"That tree was kept, as it beats {forest_text}."]
            return self._on_real_rows(direct, noise / mistake), notes

        if (plain := self._plain_tree_if_better(noise)) is not None:
            notes = [f"This is plain CART, as its cross-validated {measure} clearly beats {forest_text}."]
            return self._on_real_rows(plain, noise / mistake), notes

        price = self._leaf_price(noise / mistake) * mistake
        lesson = make_lesson(data, forest, self.random)
        budget = f", within the budget of {self.max_leaves} leaves" if self.settings.max_leaf_nodes else ""
        return self._on_real_rows(self._fit(lesson, price, halves), noise / mistake), [
            f"The tree imitates {forest_text}, so it splits less by chance.",
            f"It grew on the {self.n_rows:,} real rows and on {len(lesson.firsts) - self.n_rows:,} similar "
            "ones that the forest labelled. Its counts are of real rows only.",
            *lookahead_notes,
            f"A leaf was kept only if it lowers the {measure} by {price:.2g}{budget}.",
        ]

    def _plain_tree_if_better(self, noise: float) -> Tree | None:
        """A forest is a poor teacher where the truth is a tree with little noise."""
        limits = {
            name: getattr(self.settings, name) for name in ("max_depth", "max_leaf_nodes", "random_state")
        }
        n_folds = _FOLDS if self.data.n_cells < _LARGE_TABLE else 2
        settings = replace(
            self.plain, cv_folds=n_folds, cv_rule="1se", min_samples_leaf=self.min_rows, **limits
        )
        if self.n_rows < MIN_ROWS:
            return None
        grower = Grower(self.data, settings, self.workers.for_cells(self.data.n_cells))
        table = cross_validate(Pruner(grower))
        error = table.errors[table.chosen]
        is_better = error + max(error, 2 * table.standard_errors[table.chosen]) < noise
        return table.tree(table.chosen) if is_better else None

    def _measure(self, tree: Tree) -> tuple[str, float]:
        """What the loss is called, and how much of it one plain mistake is."""
        costs = tree.outcome.costs
        if tree.outcome.classes is None:
            return "mean squared error", tree.root.impurity
        return ("error rate", 1.0) if costs is None else ("mean cost", costs.max())

    def _leaf_price(self, noise: float) -> float:
        """Noisy data makes more leaves look useful that are not, and many rows make fewer."""
        noise += _LEAST_NOISE
        price = (
            _LEAF_PRICE * math.sqrt(noise) if self.settings.is_classification else _VALUE_LEAF_PRICE * noise
        )
        return price * math.sqrt(unevenness(self.data) / self.n_rows)

    def _loss(self, tree: Tree) -> float:
        return tree.errors[tree.is_leaf].sum() / tree.root.weight

    def _fit(self, lesson: Lesson, price: float, halves: Array | None) -> Tree:
        """A tree whose every leaf lowers the lesson's mean loss by `price`."""
        data, weight = lesson.data, lesson.data.total_weight
        tree = self._cut(self._grow(lesson, price, halves), price)
        for _ in range(_PASSES if data.directions is None else 0):  # A new split could run the wrong way.
            tree = refine(tree, lesson, self.plain.criterion, price * weight, self.workers)
            tree = self._cut(refill(tree, data, self.plain), price)
        return tree

    def _grow(self, lesson: Lesson, price: float, halves: Array | None) -> Tree:
        data = lesson.data
        costs = data.target.outcome.costs
        settings = replace(
            self.plain,
            max_depth=None
            if self.settings.max_depth is None
            else self.settings.max_depth - (halves is not None),
            min_impurity_decrease=price / 8 / (1 if costs is None else costs.max()),
            min_weight_fraction_leaf=min(0.5, (self.min_rows - 0.7) / self.n_rows),
        )
        grower = Grower(data, settings, self.workers)
        if halves is None:
            tree = grower.grow()
        else:
            tree = stump_for(self.data, np.arange(self.n_rows), ~halves, None, self.workers)
            sides = tree.router.reach(tree.router.code(data.table))
            tree = refill(
                graft(tree, {side: grower.grow(sides == side) for side in (1, 2)}), data, self.plain
            )
            tree = tree if data.directions is None else make_monotonic(tree, data.directions)
        if data is not self.data:
            tree.nodes["chosen_by"][~tree.is_leaf] = ON_EXTRA_ROWS
        if halves is not None:
            tree.nodes["chosen_by"][0] = BY_LOOKAHEAD
        return tree

    def _cut(self, tree: Tree, price: float) -> Tree:
        links = WeakestLinks(tree, tree.errors / tree.root.weight)
        alphas = links.steps()
        fits_budget = links.totals(np.ones(tree.n_nodes), alphas) <= self.max_leaves
        return links.cut(max(price, alphas[fits_budget.argmax()]))

    def _on_real_rows(self, taught: Tree, error_rate: float) -> Tree:
        """Count the real rows, drop branches that too few take, and keep the lesson's answers."""
        while True:
            tree, numbers = counted(taught, self.data, self.plain)
            is_thin = tree.nodes["n_rows"] < self.min_rows
            thin = np.flatnonzero(is_thin & ~is_thin[tree.parents])
            if not len(thin) or thin[0] == 0:
                break
            thin = thin[tree.depths[thin] == tree.depths[thin[0]]]
            parents = tree.parents[thin]
            siblings = 2 * tree.first_child[parents] + 1 - thin
            taught = resplit(
                taught, {}, dict(zip(numbers[parents].tolist(), numbers[siblings].tolist(), strict=True))
            )
        answers = taught.answers[numbers]
        if self.settings.is_classification:
            # No class is ever quite impossible. The same pull on every node keeps them in order.
            pull = min(error_rate, 1) / 8 + 1 / self.n_rows
            if (
                costs := tree.outcome.costs
            ) is not None:  # Or it would overturn decisions where a mistake is dear.
                pull *= costs[costs > 0].min() / costs.max()
            return replace(tree, estimates=(1 - pull) * answers + pull * tree.answers[0])
        # The forest smears outliers and steps into their neighbourhood, so enough real rows overrule it.
        is_telling = tree.nodes["n_rows"] >= _TELLING_ROWS
        leeway = np.where(is_telling, tree.nodes["spread"], np.inf)[:, None]
        tree = replace(tree, estimates=answers.clip(tree.values - leeway, tree.values + leeway))
        tree = tree.cut(is_telling & (tree.nodes["spread"] == 0))
        return tree if self.data.directions is None else make_monotonic(tree, self.data.directions)
