"""Access to the fitted model, for the estimator and its mixins."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.exceptions import NotFittedError

from plaintree.cluster import is_dask
from plaintree.data.table import Array
from plaintree.model import Model
from plaintree.tree.coder import Coded
from plaintree.tree.tree import Tree


class Fitted:
    model_: Model
    n_jobs: int | None

    @property
    def tree_(self) -> Tree:
        return self._model().tree

    def _model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _with_model(self, model: Model) -> Self:
        """A new estimator with the same parameters and another model."""
        raise NotImplementedError

    def _route(self, method: Callable[..., Array], X: Any) -> Any:
        """One of the router's methods on X; lazily, if that is a Dask frame or array."""
        if is_dask(X):
            from plaintree.cluster.predict import lazily

            return lazily(self.tree_, method, X, type(self).__name__)
        return self.tree_.router.apply(method, X, self.n_jobs, type(self).__name__)

    def _code(self, X: Any) -> Coded:
        return self.tree_.router.code(X, self.n_jobs, type(self).__name__)
