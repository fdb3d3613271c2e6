"""The names under which an export reads the model's columns."""

from collections.abc import Mapping

from plaintree.data.table import check_distinct, find_name
from plaintree.tree.tree import Tree


def input_names(tree: Tree, columns: Mapping[str, str] | None) -> list[str]:
    """`columns` maps a name in the model to its name where the export will run."""
    own = [feature.name for feature in tree.features]
    names = list(own)
    for old, new in (columns or {}).items():
        names[find_name(old, own)] = str(new)
    check_distinct(names)
    return names
