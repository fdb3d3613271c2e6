"""What a node predicts, on what evidence, and where its gaps go."""

import math

from plaintree.tree.tree import Tree
from plaintree.tree.view import Node
from plaintree.wording.phrases import (
    condition_text,
    count_text,
    label_text,
    number_text,
    percent_text,
)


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


def surrogates_text(node: Node, max_levels: int | None = None) -> str:
    """The conditions that send a gap to the node's first branch, best first."""
    texts = [condition_text(surrogate.conditions[0], False, max_levels) for surrogate in node.surrogates]
    return f"{{if missing: {'; '.join(texts)}}}" if texts else ""
