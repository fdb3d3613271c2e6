"""Importing a package that only one of plaintree's extras installs."""

from importlib import import_module
from typing import Any

from plaintree.errors import MissingExtraError


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """`purpose` begins the message, as in "Writing PNG"."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs {module}. In your clone of plaintree, run: pip install ".[{extra}]"'
        ) from error
