"""The estimators that search for the best small tree. docs/algorithms.md describes the search."""

from dataclasses import dataclass

from plaintree.estimators.base import TreeClassifier, TreeRegressor


@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeClassifier(TreeClassifier):
    """One small tree that imitates an ensemble. `max_leaf_nodes` is a budget; `history_` says what was done.

    >>> print(AutoTreeClassifier().fit([[1], [2], [8], [9]], list("aabb")).history_)
    This is plain C4.5: under 50 rows are too few to search on.
    """

    algorithm = "auto"


@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeRegressor(TreeRegressor):
    """The same search for a numeric target.

    >>> AutoTreeRegressor(max_leaf_nodes=2).fit([[1], [2], [8], [9]], [10, 12, 30, 32]).get_n_leaves()
    2
    """

    algorithm = "auto"
