"""The methods that draw a tree."""

from plaintree.estimators.fitted import Fitted


class Drawing(Fitted):
    pass
