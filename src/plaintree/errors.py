"""The errors that plaintree raises for a mistake in its input."""


class PlaintreeError(ValueError):
    """A mistake that the user can mend. The message names the cause."""


class DataError(PlaintreeError):
    """A table, target or weights that cannot be used."""


class SettingError(PlaintreeError):
    """A parameter with a value that it cannot take."""


class ModelFileError(PlaintreeError):
    """A model file that is damaged, or newer than this release."""


class MissingExtraError(PlaintreeError, ImportError):
    """An optional package that is not installed."""
