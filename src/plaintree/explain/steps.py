"""A tree worked out step by step, with every number."""

import json
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from plaintree.data.table import Array
from plaintree.data.training import TrainingSet
from plaintree.errors import DataError, SettingError
from plaintree.explain import document
from plaintree.explain.cells import json_value
from plaintree.explain.clauses import record_of
from plaintree.explain.findings import Decision, How, LeafReason, NodeStep, Size
from plaintree.explain.history import History, history_of
from plaintree.explain.language import Language
from plaintree.explain.narration import Narrator
from plaintree.explain.node_steps import NodeWorker
from plaintree.explain.probe import Probe, Sample
from plaintree.explain.training_rows import as_training_set, check_leaves, not_training_data, samples_of
from plaintree.model import Model, pruning_method
from plaintree.output import FilePath, write_text
from plaintree.prune.reduced_error import choose_pruning_rows
from plaintree.tree.tree import Tree
from plaintree.tree.view import Condition
from plaintree.workers import Workers

MAX_NODES = 200
FEW_ROWS = 20
FEW_TRIALS = 16
FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".json": "json"}


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """Print it, show it in a notebook, or read its `nodes` and `pruning`."""

    model: Model
    nodes: tuple[NodeStep, ...]  # In reading order.
    pruning: tuple[Decision, ...]
    n_nodes_left_out: int
    n_rows_held_out: int
    is_final_only: bool
    lang: str
    digits: int

    def node(self, id: int) -> NodeStep:
        if id not in self._by_id:
            raise SettingError(f"Node {id} is not among these steps.")
        return self._by_id[id]

    @cached_property
    def _by_id(self) -> dict[int, NodeStep]:
        return {step.id: step for step in reversed(self.nodes)}

    @property
    def sizes(self) -> list[Size]:
        """The cross-validated table, from the root alone to the largest tree."""
        table = self.model.pruning_table
        if table is None or self.is_final_only:
            return []
        columns = table.alphas, table.n_leaves, table.errors, table.standard_errors
        is_chosen = np.arange(len(table.alphas)) == table.chosen
        return list(map(Size, *(column[::-1].tolist() for column in (*columns, is_chosen))))

    def _blocks(self) -> list[document.Block]:
        return Narrator(self).everything()

    def to_text(self) -> str:
        return document.as_text(self._blocks())

    def to_markdown(self) -> str:
        """With LaTeX between `$$`."""
        return document.as_markdown(self._blocks())

    def to_html(self) -> str:
        """A page that needs no script and no network: its formulas are MathML."""
        return document.as_page(self._blocks(), self.lang)

    def html_fragment(self, node: int | None = None) -> str:
        """All the steps or one node's, to embed in a page that has `css` in its style."""
        blocks = self._blocks() if node is None else Narrator(self).node(self.node(node))
        return document.as_html(blocks, self.lang)

    @property
    def css(self) -> str:
        return document.css()

    def to_dict(self) -> dict[str, Any]:
        """Plain data with unrounded numbers, for JSON."""
        tree, settings = self.model.tree, self.model.settings
        return {
            "algorithm": settings.algorithm,
            "criterion": settings.criterion,
            "target": tree.outcome.name,
            "classes": None if tree.outcome.classes is None else _plain(tree.outcome.classes.tolist()),
            "columns": [feature.name for feature in tree.features],
            "nodes": _plain(self.nodes),
            "n_nodes_left_out": self.n_nodes_left_out,
            "n_rows_held_out": self.n_rows_held_out,
            "pruning": _plain(self.pruning),
            "sizes": _plain(self.sizes),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)

    def render(self, format: str) -> str:
        """As "text", "markdown", "html" or "json"."""
        if format not in FORMATS.values():
            raise SettingError(f"The format must be {' or '.join(FORMATS.values())}, not {format!r}.")
        return getattr(self, f"to_{format}")()

    def save(self, path: FilePath) -> None:
        """In the format that the suffix names: .txt, .md, .html or .json."""
        write_text(path, self.render(format_of(path)) + "\n")

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return f"<style>{self.css}</style>\n{self.html_fragment()}"


def format_of(path: FilePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise SettingError(f"Steps are saved as {', '.join(FORMATS)}, so {path} needs one of those suffixes.")
    return FORMATS[suffix]


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Condition):
        return record_of(value)
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else json_value(value)


def check_options(lang: str, **counts: int | None) -> None:
    Language(lang)
    for name, count in counts.items():
        if count is not None and (not isinstance(count, int | np.integer) or count < 0):
            raise SettingError(f"{name} must be a whole number from 0, not {count!r}.")
    if not 1 <= (counts.get("digits") or 0) <= 17:
        raise SettingError(f"digits must be from 1 to 17, not {counts.get('digits')!r}.")


def work_out(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    node: int | None = None,
    depth: int | None = None,
    max_nodes: int | None = MAX_NODES,
    final_only: bool = False,
    max_rows: int = FEW_ROWS,
    max_trials: int = FEW_TRIALS,
    pruning_data: tuple[Any, ...] | None = None,
    lang: str = "en",
    digits: int = 3,
    max_candidates: int | None = None,
    splits_only: bool = False,
) -> Steps:
    """The steps from `node` to `depth` levels below it. Of more than `max_nodes`, the top ones are kept.

    With `final_only`, they cover the final tree's nodes and no pruning, and nothing is grown again.
    A node lists its rows if it has at most `max_rows`, and a column its cuts if at most `max_trials`.

    Two options save time where only the data is wanted: `max_candidates` keeps just so many of a node's
    best columns, beside the tree's own, and `splits_only` leaves out the leaves.
    """
    counts = {"node": node, "depth": depth, "max_nodes": max_nodes, "digits": digits}
    check_options(lang, **counts, max_rows=max_rows, max_trials=max_trials)
    data, row_numbers = as_training_set(model, X, y, sample_weight)
    settings, method = model.settings, pruning_method(model.settings, data.table.n_rows)
    root, had_own_pruning_rows = _grown_on(model, data, method)
    n_rows_held_out = data.table.n_rows - len(root.rows)
    coded = model.tree.router.code(data.table)
    check_leaves(model, data, coded, root)
    if had_own_pruning_rows and pruning_data is None and not final_only:
        raise DataError("The model was pruned on separate rows. Pass them as pruning_data, as to fit.")
    departure = _departure(model)
    with Workers(settings.n_jobs, data.n_cells) as workers:
        history = None
        if not final_only:
            history = history_of(model, data, workers, pruning_data)
            if history is None and departure is None:
                raise not_training_data("it grows another tree")
        is_final_only = history is None
        history = history or History.without_pruning(model.tree)
        tree = history.tree
        is_shown, n_left_out = _shown(history, node, depth, max_nodes)
        may_be_pruned = is_final_only and (method is not None or settings.preset.collapses)
        cut_reason: LeafReason = "leaf_limit" if settings.max_leaf_nodes and not may_be_pruned else "pruned"
        worker = NodeWorker(
            Probe(data, settings, workers, root),
            history,
            model.tree.n_nodes,
            row_numbers,
            max_rows,
            max_trials,
            max_candidates,
            departure or ("raised" if is_final_only and method == "error" else None),
            cut_reason,
        )
        top = tree.node(int(is_shown.argmax()))
        above = [ancestor.id for ancestor in top.path[:-1]] if settings.max_features is not None else []
        order = [id for id in _reading_order(tree, is_shown) if not (splits_only and tree.is_leaf[id])]
        is_wanted = np.zeros(tree.n_nodes, bool)
        is_wanted[above + order] = True
        samples = samples_of(
            tree, data, coded if tree is model.tree else tree.router.code(data.table), root, is_wanted
        )
        for ancestor in above:
            worker.search(tree.node(ancestor), samples[ancestor])
        steps = [worker.step(tree.node(id), samples.pop(id)) for id in order]
    decisions = history.decisions(is_shown)
    return Steps(
        model, tuple(steps), tuple(decisions), n_left_out, n_rows_held_out, is_final_only, lang, digits
    )


def _departure(model: Model) -> How | None:
    """Why the model's splits need not be the greedy search's winners. None where they must be."""
    return None


def _grown_on(model: Model, data: TrainingSet, method: str | None) -> tuple[Sample, bool]:
    """The rows that the tree was grown on, and whether it was pruned on rows from outside the data."""
    root = Sample(np.arange(data.table.n_rows), data.weights)
    if method != "reduced_error":
        return root, False
    kept = root.take(~choose_pruning_rows(data, model.settings))
    return (kept, False) if len(kept.rows) == model.tree.root.n_rows else (root, True)


def _shown(history: History, node: int | None, depth: int | None, max_nodes: int | None) -> tuple[Array, int]:
    """A mask of the nodes to work out, and how many below them are left out."""
    tree = history.tree
    is_below = np.ones(tree.n_nodes, bool)
    if node is not None:
        is_below = history.ids == node
        if not is_below.any():
            raise SettingError(f"There is no node {node}: the steps have nodes 0 to {history.ids.max()}.")
        is_below[is_below.argmax() + 1 :] = False
        for layer in tree.layers():
            is_below[layer] |= is_below[tree.parents[layer]]
    is_shown = is_below.copy()
    if depth is not None:
        is_shown &= tree.depths <= tree.depths[is_below.argmax()] + min(depth, tree.depth)
    if max_nodes is not None:
        is_shown &= is_shown.cumsum() <= max(max_nodes, 1)
    return is_shown, int(is_below.sum() - is_shown.sum())


def _reading_order(tree: Tree, is_shown: Array) -> list[int]:
    order, waiting = [], [int(is_shown.argmax())]
    while waiting:
        order.append(waiting.pop())
        first = tree.first_child[order[-1]]
        children = np.flatnonzero(is_shown[first : first + tree.n_children[order[-1]]]) + first
        waiting += reversed(children.tolist())
    return order
