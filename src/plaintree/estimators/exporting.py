"""The methods that export a tree."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from plaintree.estimators.fitted import Fitted
from plaintree.export import export_tree

Names = Mapping[str, str] | None


class Exporting(Fitted):
    @overload
    def export(
        self,
        to: Literal["sql"],
        *,
        dialect: str = "sqlite",
        table: str | Sequence[str] = "data",
        probabilities: bool = False,
        leaf: bool = False,
        name: str = "prediction",
        columns: Names = None,
    ) -> str: ...

    @overload
    def export(self, to: Literal["python"], *, columns: Names = None) -> str: ...

    @overload
    def export(
        self, to: Literal["onnx"], *, columns: Names = None, types: Mapping[str, Any] | None = None
    ) -> bytes: ...

    def export(self, to: str, **options: Any) -> str | bytes:
        """The tree as a program that gives the answers of `predict`. docs/deployment.md has the details.

        - "sql": a SELECT, in a `dialect`, of every column of `table` and the prediction under `name`. It
          can add the `probabilities` and the `leaf`.
        - "python": the source of a module with `predict(row: dict)`.
        - "onnx": the bytes of a model with one named input a column. `types` sets their NumPy types.

        `columns` maps a column's name in the model to the name that the export should read.
        """
        return export_tree(self.tree_, to, **options)
