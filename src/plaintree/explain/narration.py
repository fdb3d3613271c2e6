"""Puts the steps into words, tables and formulas."""

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from plaintree.explain.arithmetic import Arithmetic, corrected_gain
from plaintree.explain.cells import cell_text
from plaintree.explain.document import Block, Grid, Heading, Sentence, Working
from plaintree.explain.findings import Branch, Candidate, Choice, Decision, Measure, NodeStep
from plaintree.explain.language import Language
from plaintree.render.wording import label_text, printable
from plaintree.tree.view import Interval

if TYPE_CHECKING:
    from plaintree.explain.steps import Steps

_MAX_COLUMNS = 20  # A table of rows is left out if it would be wider.
_MAX_SIZES = 20
_UNSCORED = ("constant", "not_allowed", "not_drawn")


class Narrator:
    def __init__(self, steps: "Steps") -> None:
        self.steps, self.tree, self.settings = steps, steps.model.tree, steps.model.settings
        self.say = Language(steps.lang)
        tree, classes = self.tree, self.tree.outcome.classes
        # The commonest class comes first, as in "9 Yes, 5 No".
        order = sorted(tree.outcome.tie_order, key=lambda label: -tree.values[0, label])
        self.labels = (
            {label: label_text(classes.item(label)) for label in order} if classes is not None else {}
        )
        self.figures = Arithmetic(self.say, self.settings.criterion, order, steps.digits, tree.root.spread)
        self.by_ratio = self.settings.criterion == "gain_ratio"
        self.impurity = self.say(f"impurity.{self.figures.impurity_name}")
        self.weighted_impurity = self.say("table.weighted", impurity=self.impurity)

    def everything(self) -> list[Block]:
        say, steps, tree = self.say, self.steps, self.tree
        blocks: list[Block] = [
            Heading(
                1,
                say("intro.title", algorithm=self.settings.preset.title, target=printable(tree.outcome.name)),
            ),
            Sentence(say(f"intro.{self.settings.algorithm.replace('.', '')}", impurity=self.impurity)),
        ]
        if steps.n_rows_held_out:
            blocks.append(Sentence(say("intro.held_out", n=f"{steps.n_rows_held_out:,}")))
        for step in steps.nodes:
            blocks += self.node(step)
        for stage, decisions in groupby(steps.pruning, lambda decision: decision.stage):
            blocks += self._pruning(stage, list(decisions))
        blocks += [
            Heading(2, say("result.title")),
            Sentence(say("result.size", n=f"{tree.n_leaves:,}", depth=f"{tree.depth:,}")),
        ]
        if steps.n_nodes_left_out:
            blocks.append(Sentence(say("result.left_out", n=f"{steps.n_nodes_left_out:,}")))
        return blocks

    def node(self, step: NodeStep) -> list[Block]:
        say = self.say
        path = say("words.and").join(map(say.condition, step.path)) or say("node.root")
        title = say("node.title" if step.is_in_tree else "node.removed", id=step.id, path=path)
        blocks: list[Block] = [Heading(2, title)]
        if step.measure.n_rows:
            blocks += [Sentence(self._summary(step.measure)), *self._rows(step)]
            blocks.append(Working(self.figures.impurity(step.measure, step.rows)))
        for candidate in step.candidates:
            if candidate.branches:
                blocks += self._candidate(step, candidate)
        if step.candidates:
            blocks += self._comparison(step)
        return blocks + (self._leaf(step) if step.choice is None else self._choice(step, step.choice))

    def _summary(self, measure: Measure) -> str:
        say, size = self.say, self.say("words.rows", n=f"{measure.n_rows:,}")
        if abs(measure.weight - measure.n_rows) > 1e-9:
            size = say("words.weighing", rows=size, weight=self.figures.count(measure.weight))
        if measure.class_weights is None:
            return f"{size}: {self._centre()} {self.figures.value(measure.value or 0)}"
        counts = [
            say("words.of_class", n=self.figures.count(measure.class_weights[label]), label=text)
            for label, text in self.labels.items()
            if measure.class_weights[label]
        ]
        return f"{size}: {', '.join(counts)}"

    def _centre(self) -> str:
        return self.say("table.median" if self.settings.criterion == "absolute_error" else "table.mean")

    def _rows(self, step: NodeStep) -> list[Block]:
        if not step.rows or len(self.tree.features) > _MAX_COLUMNS:
            return []
        is_weighted = any(row.weight != 1 for row in step.rows)
        names = [*(feature.name for feature in self.tree.features), self.tree.outcome.name]
        table = [[self.say("table.row"), *map(printable, names), *[self.say("table.weight")] * is_weighted]]
        for row in step.rows:
            cells = [self.say("words.gap") if value is None else cell_text(value) for value in row.values]
            weight = [self.figures.count(row.weight)] * is_weighted
            table.append([str(row.number), *cells, cell_text(row.target), *weight])
        return [Grid(table, len(names) + 1)]

    def _branch_text(self, branch: Branch) -> str:
        if branch.condition is None:
            return self.say("table.other_levels", n=f"{branch.n_branches:,}")
        return self.say.condition(branch.condition)

    def _candidate(self, step: NodeStep, candidate: Candidate) -> list[Block]:
        say, figures = self.say, self.figures
        blocks: list[Block] = [Heading(3, printable(candidate.column))]
        if candidate.known is not None:
            blocks.append(Sentence(say("candidate.known", summary=self._summary(candidate.known))))
            blocks.append(Working(figures.impurity(candidate.known, argument=say("symbol.known"))))
        blocks += self._trials(candidate)
        present = [label for label in self.labels if (step.measure.class_weights or ())[label]]
        size = say("table.weight" if abs(step.measure.weight - step.measure.n_rows) > 1e-9 else "table.rows")
        middle = [self.labels[label] for label in present] or [self._centre()]
        table = [[say("table.branch"), size, *middle, self.impurity]]
        for branch in candidate.branches:
            measure = branch.measure
            if measure.class_weights is None:
                middle = [figures.value(measure.value or 0)]
            else:
                middle = [figures.count(measure.class_weights[label]) for label in present]
            ends = figures.count(measure.weight), figures.number(measure.impurity)
            table.append([self._branch_text(branch), ends[0], *middle, ends[1]])
        lines = figures.gain(step.measure, candidate, in_two_lines=not self.settings.preset.multiway)
        if self.by_ratio:
            lines += figures.ratio(step.measure, candidate)
        return [*blocks, Grid(table), *map(Working, lines)]

    def _trials(self, candidate: Candidate) -> list[Block]:
        say, figures = self.say, self.figures
        if candidate.kind == "levels" or len(candidate.trials) == 1:
            return []
        if not candidate.trials:
            key = "cuts" if candidate.kind == "cut" else candidate.search
            n = candidate.n_trials + (candidate.search == "heuristic")
            return [Sentence(say(f"trials.{key}", n=f"{n:,}"))]

        def side(branch: Branch) -> str:
            return f"{figures.count(branch.measure.weight)} × {figures.number(branch.measure.impurity)}"

        sides = [say(f"table.{key}", impurity=self.impurity) for key in ("if_so", "if_not")]
        table = [[say(f"table.{candidate.kind}"), *sides, self.weighted_impurity]]
        notes = []
        for trial in candidate.trials:
            first, *others = trial.branches
            rest = " + ".join(map(side, others))
            table.append([self._branch_text(first), side(first), rest, figures.number(trial.impurity)])
            notes.append(
                say("status.best") if trial.is_best else "" if trial.is_allowed else say("trials.barred")
            )
        return [Grid(table, notes=notes)]

    def _comparison(self, step: NodeStep) -> list[Block]:
        say, number = self.say, self.figures.number
        blocks: list[Block] = [Heading(3, say("candidate.comparison"))]
        header = [say("table.column"), self.weighted_impurity, say("table.gain")]
        is_corrected = any(candidate.correction is not None for candidate in step.candidates)
        if self.by_ratio:
            header += [say("table.corrected")] * is_corrected
            header += [say("table.split_information"), say("table.ratio")]
        table, notes = [header], []
        for candidate in step.candidates:
            if candidate.branches:
                figures = [candidate.impurity, candidate.gain]
                if self.by_ratio:
                    figures += [corrected_gain(candidate)] * is_corrected
                    figures += [candidate.split_information, candidate.score]
                table.append(
                    [printable(candidate.column), *("" if f is None else number(f) for f in figures)]
                )
                notes.append("" if candidate.status == "lower" else say(f"status.{candidate.status}"))
        if step.mean_gain is not None:
            blocks.append(Working(self.figures.mean_gain(step)))
        if notes:
            blocks.append(Grid(table, notes=notes))
        groups = {status: [c for c in step.candidates if c.status == status] for status in _UNSCORED}
        if self.by_ratio:
            groups["many_levels"] = [c for c in step.candidates if c.score is not None and not c.is_in_mean]
        for key, group in groups.items():
            if group:
                columns = say.listing([printable(candidate.column) for candidate in group])
                blocks.append(Sentence(say(f"status.{key}", columns=columns)))
        return blocks

    def _choice(self, step: NodeStep, choice: Choice) -> list[Block]:
        say, number, name = self.say, self.figures.number, printable(choice.column)
        own = next((candidate for candidate in step.candidates if candidate.column == choice.column), None)
        reason = say(f"chosen.{choice.how}")
        if choice.how == "best" and own is not None:
            key = "ratio" if self.by_ratio else "gain" if own.score else "no_gain"
            reason = say(f"chosen.by_{key}", score=number(own.score or 0))
        texts = []
        if choice.tied_with:
            texts.append(say("chosen.tie", columns=say.listing([name, *map(printable, choice.tied_with)])))
        if choice.how == "best" and own is not None:
            if own.has_tie:
                texts.append(say(f"chosen.tied_{own.kind}"))
            tried, taken = own.branches[0].condition, choice.conditions[0]
            if isinstance(tried, Interval) and isinstance(taken, Interval) and tried.up_to != taken.up_to:
                texts.append(
                    say("chosen.lowered", midpoint=say.condition(tried), threshold=say.condition(taken))
                )
        if choice.n_gaps and self.settings.missing in ("fractional", "surrogate"):
            texts.append(say(f"chosen.{self.settings.missing}", n=f"{choice.n_gaps:,}", column=name))
        if step.is_in_tree and self.tree.is_leaf[step.id]:
            texts.append(say("chosen.undone"))
        blocks: list[Block] = [Sentence(say("chosen.split", column=name, reason=reason), True)]
        blocks += map(Sentence, texts)
        shows_shares = choice.n_gaps > 0 and self.settings.missing == "fractional"
        table = [[say("table.branch"), *[say("table.share")] * shows_shares, say("table.node")]]
        for condition, share, child in list(
            zip(choice.conditions, choice.shares, choice.children, strict=True)
        )[:40]:
            table.append([say.condition(condition), *[number(share)] * shows_shares, str(child)])
        if len(choice.children) >= len(table):
            more = say("words.more", n=f"{len(choice.children) - len(table) + 1:,}")
            table.append([more, *[""] * (len(table[0]) - 1)])
        blocks.append(Grid(table))
        if choice.surrogates:
            table = [[say("table.surrogate"), say("table.agreement"), say("table.adjusted")]]
            table += [
                [
                    say.condition(stand_in.conditions[0]),
                    number(stand_in.agreement),
                    number(stand_in.adjusted_agreement),
                ]
                for stand_in in choice.surrogates
            ]
            blocks.append(Grid(table))
        return blocks

    def _leaf(self, step: NodeStep) -> list[Block]:
        say, weights = self.say, step.measure.class_weights
        key = "same_value" if weights is None and step.leaf_reason == "pure" else step.leaf_reason
        answer = self.figures.value(step.prediction) if weights is None else label_text(step.prediction)
        blocks: list[Block] = [
            Sentence(say("leaf.title", prediction=answer, reason=say(f"leaf.{key}")), True)
        ]
        if weights and max(weights) > 0:
            tied = [
                label for label in self.tree.outcome.tie_order if weights[label] >= max(weights) * (1 - 1e-12)
            ]
            if self.tree.outcome.costs is not None:
                blocks.append(Sentence(say("leaf.costs")))
            elif len(tied) > 1:
                blocks.append(
                    Sentence(say("leaf.tie", labels=say.listing([self.labels[label] for label in tied])))
                )
        return blocks

    def _pruning(self, stage: str, decisions: list[Decision]) -> list[Block]:
        say, settings = self.say, self.settings
        sizes = self.steps.sizes if stage == "cv" else []
        alpha = next((size.alpha for size in sizes if size.is_chosen), settings.ccp_alpha)
        explanation = say(
            f"pruning.{stage}", confidence=settings.confidence, alpha=f"{alpha or 0:.6g}", cp=settings.cp
        )
        blocks: list[Block] = [
            Heading(2, say(f"pruning.{stage}_title")),
            *self._sizes(stage),
            Sentence(explanation),
        ]
        if stage == "afterwards":
            return [*blocks, Sentence(say.listing([str(decision.node) for decision in decisions]))]
        header = ["node", "as_leaf", "as_subtree", *["as_branch"] * (stage == "error")]
        table, notes = [[say(f"table.{key}") for key in header]], []
        is_count = stage in ("collapse", "reduced_error") and bool(self.labels)
        for decision in decisions:
            errors = [decision.as_leaf, decision.as_subtree, decision.as_branch][: len(header) - 1]
            texts = [
                (self.figures.count if is_count else self.figures.number)(error or 0) for error in errors
            ]
            table.append([str(decision.node), *texts])
            notes.append(say(f"pruning.{decision.outcome}", branch=decision.branch))
        return [*blocks, Grid(table, 0, notes)]

    def _sizes(self, stage: str) -> list[Block]:
        say, number, sizes = self.say, self.figures.number, self.steps.sizes
        if stage != "cv":
            return []
        ranks = set(np.geomspace(1, len(sizes), _MAX_SIZES).round().tolist())
        is_short = len(sizes) <= _MAX_SIZES
        shown = [size for rank, size in enumerate(sizes, 1) if is_short or rank in ranks or size.is_chosen]
        table = [["α", say("table.leaves"), say("table.error"), say("table.standard_error")]]
        table += [
            [f"{s.alpha:.6g}", f"{s.n_leaves:,}", number(s.error), number(s.standard_error)] for s in shown
        ]
        pruning_table = self.steps.model.pruning_table
        assert pruning_table is not None
        rules = [self.settings.cv_rule, "min", "1se"]
        rule = next(
            (rule for rule in rules if pruning_table.row_by_rule(rule) == pruning_table.chosen), "user"
        )
        return [
            Sentence(say("pruning.sizes", folds=min(self.settings.cv_folds, self.tree.root.n_rows))),
            Grid(table, 0, [say(f"pruning.by_{rule}") if size.is_chosen else "" for size in shown]),
        ]
