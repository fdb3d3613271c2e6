"""The methods that export a tree."""

from plaintree.estimators.fitted import Fitted


class Exporting(Fitted):
    pass
