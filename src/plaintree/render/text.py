"""The tree as indented text."""

import heapq
import math

import numpy as np

from plaintree.render.wording import (
    condition_text,
    count_text,
    label_text,
    number_text,
    percent_text,
    printable,
)
from plaintree.tree.tree import Tree
from plaintree.tree.view import Condition, Node

_MAX_INDENT = 60  # Deeper lines state their depth instead, so that the text grows in step with the tree.
_SHORT_LIST = 8


def tree_text(tree: Tree, start: int = 0, max_depth: int | None = None, max_lines: int | None = None) -> str:
    """From node `start` down. With `max_lines`, the branches with the most rows are opened first."""
    top = tree.node(start)
    is_shown = shown_nodes(top, max_depth, max_lines)
    n_leaves = tree.sum_over_leaves(np.ones(tree.n_nodes, np.int64))
    max_levels = None if max_lines is None or is_shown.all() else _SHORT_LIST
    path = [_branch_text(node, node.condition, max_levels) for node in top.path[1:]]
    lines: list[str] = []
    # Each entry is a line to come: its text, the indent of the lines below it, and its node.
    stack: list[tuple[str, str, Node | None]] = [
        (" and ".join(path) or printable(tree.outcome.name), "", top)
    ]
    while stack:
        text, indent, node = stack.pop()
        if node is None:
            lines.append(text)
            continue
        branches = [pair for pair in zip(node.children, node.conditions, strict=True) if is_shown[pair[0].id]]
        if node.is_leaf:
            text += f" → {decision_text(node)} [leaf {node.id}]"
        elif branches:
            text += f" ({size_text(node)})"
        else:
            text += f" … {decision_text(node)} [node {node.id}, {n_leaves[node.id]:,} leaves folded]"
        lines.append(text)
        below: list[tuple[str, Node | None]] = [
            (_branch_text(child, condition, max_levels), child) for child, condition in branches
        ]
        if below and len(below) < tree.n_children[node.id]:
            below.append(
                (
                    f"… {count_text(tree.n_children[node.id] - len(below), 'more branch', 'more branches')}",
                    None,
                )
            )
        depth = node.depth - top.depth + 1
        indent = indent if depth <= _MAX_INDENT else f"(depth {depth}) "
        for position, (text, child) in enumerate(reversed(below)):
            stack.append(
                (
                    indent + ("├─ " if position else "└─ ") + text,
                    indent + ("│  " if position else "   "),
                    child,
                )
            )
    notes = [note for note in ("" if top.is_leaf else gap_note(tree), decision_note(tree)) if note]
    return "\n".join([*lines, "", *notes] if notes else lines)


def is_cut_short(tree: Tree, max_lines: int) -> bool:
    return tree.n_nodes > max_lines


def size_text(node: Node) -> str:
    if node.tree.is_weighted:
        return f"{count_text(node.n_rows, 'row')}, weight {number_text(node.weight, 3)}"
    return count_text(node.weight, "row")


def value_text(node: Node, value: float | None = None) -> str:
    """A predicted number, with enough digits to tell it from the tree's others."""
    value, spread = node.prediction if value is None else value, node.tree.nodes["spread"][0]
    digits = (
        4 + max(0, math.ceil(math.log10(abs(value)) - math.log10(spread)) - 1) if value and spread else 15
    )
    return number_text(value, min(digits, 17))


def decision_text(node: Node) -> str:
    """What a node predicts, and on what evidence."""
    if node.probabilities is None:
        share = percent_text(node.weight / node.tree.nodes["weight"][0])
        observed = float(node.tree.values[node.id, 0])
        own = "" if observed == node.prediction else f"observed {value_text(node, observed)} "
        return f"{value_text(node)} ({size_text(node)}, {share} of all, {own}± {number_text(node.spread, 3)})"
    if node.confidence is None:
        return f"{label_text(node.prediction)} (no rows, so as its parent)"
    evidence = f"{size_text(node)}, {percent_text(node.confidence)}"
    if node.tree.estimates is not None:
        evidence += f"; expected {percent_text(node.probabilities[node.tree.decisions[node.id]])}"
    return f"{label_text(node.prediction)} ({evidence})"


def decision_note(tree: Tree) -> str:
    """How a leaf's decision follows from its figures, where it is not simply its commonest class."""
    classes, costs, notes = tree.outcome.classes, tree.outcome.costs, []
    if classes is not None and tree.estimates is not None:
        notes.append(
            'A leaf gives the share of its rows with its class, and the share "expected" of new rows.'
        )
    if classes is not None and costs is not None:
        regrets = (costs - costs.diagonal()[:, None]).sum(axis=1)
        if len(classes) == 2 and regrets.min() > 0:
            dearer = int(regrets.argmax())
            word = "at least" if tree.outcome.tie_order[0] == dearer else "above"
            threshold = f"{number_text(100 * regrets[1 - dearer] / regrets.sum())}%"
            notes.append(
                f"By the costs, the decision is {label_text(classes[dearer])} "
                f"where its probability is {word} {threshold}."
            )
        else:
            notes.append("The decision is the class with the least expected cost.")
    return "\n".join(notes)


def states_gaps(node: Node) -> bool:
    """Whether a split's gaps go other than `gap_note` says, or it met some in training."""
    first = node.tree.first_child[node.id]
    weights = node.tree.nodes["weight"][first : first + node.tree.n_children[node.id]]
    return node.saw_gaps or node.tree.nodes["gap_child"][node.id] != weights.argmax()


def gap_note(tree: Tree) -> str:
    gap = "A missing value" + (", or a level that no branch names," if len(tree.levels) else "")
    if tree.root.blends:
        return f"{gap} follows every branch, in proportion to their rows."
    larger = f"the branch with the most {'weight' if tree.is_weighted else 'rows'} (the first, on a tie)"
    if tree.has_surrogates:
        return f'{gap} goes by the first usable test in braces, then by "or missing", then to {larger}.'
    return f'{gap} follows the branch that says "missing", or else {larger}.'


def _branch_text(node: Node, condition: Condition | None, max_levels: int | None) -> str:
    parent = node.parent
    assert parent is not None
    assert condition is not None
    text = condition_text(condition, condition.takes_gaps and states_gaps(parent), max_levels)
    if node.tree.has_surrogates and node.id == node.tree.first_child[parent.id]:
        return f"{text} {surrogates_text(parent, max_levels)}".rstrip()
    return text


def surrogates_text(node: Node, max_levels: int | None = None) -> str:
    """The conditions that send a gap to the node's first branch, best first."""
    texts = [condition_text(surrogate.conditions[0], False, max_levels) for surrogate in node.surrogates]
    return f"{{if missing: {'; '.join(texts)}}}" if texts else ""


def shown_nodes(top: Node, max_depth: int | None, max_lines: int | None) -> np.ndarray:
    tree, weights = top.tree, top.tree.nodes["weight"]
    is_allowed = tree.depths <= top.depth + (tree.depth if max_depth is None else max_depth)
    if max_lines is None or not is_cut_short(tree, max_lines):
        return is_allowed
    is_shown = np.zeros(tree.n_nodes, bool)
    waiting, room = [(0.0, top.id)], max_lines - 1
    while waiting and room > 1:
        index = heapq.heappop(waiting)[1]
        children = np.arange(tree.n_children[index]) + tree.first_child[index]
        if len(children) > room:  # Show the heaviest few, and a line that counts the rest.
            children = children[
                np.argsort(-weights[children], kind="stable")[: min(room - 1, max_lines // 2)]
            ]
            room -= 1
        children = children[is_allowed[children]]
        is_shown[children], room = True, room - len(children)
        for child in children.tolist():
            heapq.heappush(waiting, (-weights[child], child))
    return is_shown
