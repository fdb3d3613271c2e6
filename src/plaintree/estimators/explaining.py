"""The methods that explain a tree and its predictions."""

from typing import Any

from plaintree.estimators.fitted import Fitted
from plaintree.explain.nodes import node_frame
from plaintree.explain.reasons import Reasons, reasons_for
from plaintree.explain.rules import Rules, rules_of


class Explaining(Fitted):
    def rules(self) -> Rules:
        """One if-then rule for each leaf. Print them, or call `to_frame()`."""
        return rules_of(self.tree_)

    def nodes(self, library: str | None = None) -> Any:
        """The nodes as a data frame of "pandas", "polars" or "pyarrow"; by default the first installed."""
        return node_frame(self.tree_, library)

    def why(self, X: Any) -> Reasons:
        """For each row, the conditions that it met beside its own values, and the evidence in its leaf."""
        return reasons_for(self.tree_, X, self.n_jobs, type(self).__name__)
