"""Everything about each node that the report's scripts display, and the packing of it."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from plaintree.explain.rules import Rule, rules_of
from plaintree.render.picture.cards import branches_of, decision_card, split_card
from plaintree.render.picture.colours import ClassPalette, Palette
from plaintree.render.picture.scene import branch_thickness
from plaintree.render.picture.typeset import phrases
from plaintree.render.report.distribution import Distributions
from plaintree.render.report.sizes import Sizes
from plaintree.render.text import value_text
from plaintree.render.wording import label_text, number_text, percent_text


def node_figures(
    sizes: Sizes, palette: Palette, distributions: Distributions, rivals: dict[int, Any]
) -> dict[str, Any]:
    """The nodes, and the conditions that their rules refer to by number."""
    tree, rules = sizes.tree, rules_of(sizes.tree)
    clauses: dict[str, int] = {}
    nodes: list[dict[str, Any]] = []
    columns = (values.tolist() for values in (tree.parents, sizes.ids, sizes.leaf_from))
    for index, (parent, id, leaf_from) in enumerate(zip(*columns, strict=True)):
        rule = rules.of(index)
        node = rule.node
        nodes.append(
            {
                "parent": parent,
                "id": id,
                "leafFrom": leaf_from,
                "weight": round(node.weight, 3),
                "thickness": round(branch_thickness(node.weight, tree.root.weight), 1),
                "colour": palette.colour(index),
                "bar": _bar(palette, index),
                "decision": decision_card(node).lines,
                "rule": [clauses.setdefault(text, len(clauses)) for text in rule.condition_texts],
                "evidence": rule.evidence,
                **_table_row(rule),
            }
        )
    for index in np.flatnonzero(~tree.is_leaf).tolist():
        node = tree.node(index)
        nodes[index].update(
            split=split_card(node).lines, distribution=distributions.of(node), rivals=rivals[index]
        )
        for child, branch in enumerate(branches_of(node), tree.first_child.item(index)):
            nodes[child]["branch"] = phrases(branch.condition), branch.gap_detail
    return {"nodes": nodes, "clauses": list(clauses)}


def _bar(palette: Palette, node: int) -> list[Any]:
    if isinstance(palette, ClassPalette):
        return [(swatch, round(share, 3)) for swatch, share in palette.bar(node)]
    return [round(place, 2) for place in palette.band(node)]


def _table_row(rule: Rule) -> dict[str, Any]:
    """The cells from the decision on, and the numbers to sort by."""
    node, confidence, lift = rule.node, rule.confidence, rule.lift
    tree = node.tree
    if tree.outcome.classes is None:
        decision, sureness, certainty = value_text(node), f"± {number_text(node.spread, 3)}", node.spread
    else:
        decision, certainty = label_text(node.prediction), confidence or 0
        sureness = "–" if confidence is None else percent_text(confidence)
    rows = node.n_rows if tree.is_weighted else node.weight
    return {
        "cells": [
            decision,
            number_text(rows, 3),
            percent_text(rule.support),
            sureness,
            "–" if lift is None else f"{lift:.2f}",
        ],
        "ranks": {
            "length": len(rule.clauses),
            "decision": tree.decisions.item(node.id),
            "rows": round(rows, 3),
            "certainty": _short(certainty),
            "lift": _short(lift or 0),
        },
    }


def _short(number: float) -> float:
    """Few digits pack better, and JSON has no infinity."""
    return float(f"{min(number, 1e308):.5g}")


def packed(figures: dict[str, Any]) -> str:
    """Deflated JSON in base64, which also keeps the user's text out of the page's markup."""
    text = json.dumps(figures, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()
