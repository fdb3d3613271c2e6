"""Results as a data frame of whichever library the user has."""

from importlib.util import find_spec
from typing import Any

from plaintree.errors import MissingExtraError, SettingError

LIBRARIES = ("pandas", "polars", "pyarrow")


def as_frame(columns: dict[str, Any], library: str | None) -> Any:
    """With no `library`, the first of pandas, polars and pyarrow that is installed."""
    if library is not None and library not in LIBRARIES:
        raise SettingError(f"library must be {' or '.join(map(repr, LIBRARIES))}, not {library!r}.")
    installed: Any = next(filter(find_spec, LIBRARIES if library is None else [library]), None)
    if installed is None:
        wanted = library or LIBRARIES[0]
        raise MissingExtraError(f"A data frame needs {wanted}. Install it with: pip install {wanted}")
    import narwhals

    return narwhals.from_dict(columns, backend=installed).to_native()
