"""ID3, C4.5 and CART. docs/api.md describes their parameters."""

from dataclasses import dataclass

from sklearn.base import RegressorMixin

from plaintree.estimators.base import TreeClassifier, TreeEstimator


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(TreeClassifier):
    """Information gain, with a branch for each level. J. R. Quinlan, Induction of Decision Trees (1986).

    >>> X = {"sky": ["sun", "sun", "rain", "rain"], "wind": ["low", "high", "low", "high"]}
    >>> ID3Classifier().fit(X, ["go", "go", "go", "stay"]).get_n_leaves()
    3
    """

    algorithm = "id3"

    criterion: str = "entropy"
    missing: str = "branch"


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(TreeClassifier):
    """Gain ratio and error-based pruning. J. R. Quinlan, C4.5: Programs for Machine Learning (1993).

    A row that lacks a value takes every branch, in shares:

    >>> model = C45Classifier().fit({"size": [1, 2, 3, 7, 8, 9, 9, 9]}, list("aaabbbbb"))
    >>> model.predict_proba({"size": [None]}).tolist()
    [[0.375, 0.625]]
    """

    algorithm = "c4.5"

    criterion: str = "gain_ratio"
    missing: str = "fractional"
    pruning: str | None = "error"
    min_samples_leaf: float = 2


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(TreeClassifier):
    """Binary splits, sized by cross-validation. Breiman et al., Classification and Regression Trees (1984).

    >>> CARTClassifier().fit([[0.001], [0.003]], ["a", "b"]).tree_.root.threshold
    0.002
    """

    algorithm = "cart"

    criterion: str = "gini"
    missing: str = "learned"
    max_surrogates: int = 5
    pruning: str | None = "cv"


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(RegressorMixin, TreeEstimator):
    """CART for a numeric target. Breiman et al., Classification and Regression Trees (1984).

    >>> CARTRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 12, 30, 32]).predict([[3]]).tolist()
    [11.0]
    """

    algorithm = "cart"

    criterion: str = "squared_error"
    missing: str = "learned"
    max_surrogates: int = 5
    pruning: str | None = "cv"
