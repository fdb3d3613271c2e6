"""The methods that explain a tree and its predictions."""

from plaintree.estimators.fitted import Fitted


class Explaining(Fitted):
    pass
