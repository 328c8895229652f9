"""Errors that users can act on. Each message is one line and names the remedy."""

from importlib import import_module
from types import ModuleType


class InterturnError(Exception):
    """Something that the user can put right. The command prints it without a traceback.

    `message` is in plain words and names no flag. `parameter` is the Python argument that puts it right, if one does:
    the command shows it as a flag, a page as its field, and `str(error)` as the argument.
    """

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message, parameter)
        self.message, self.parameter = message, parameter

    def __str__(self) -> str:
        return f"{self.message} (Argument: {self.parameter})" if self.parameter else self.message


class InputError(InterturnError, ValueError):
    """A file, option or value that cannot be used."""


class AdvisedError(InputError):
    """`example` is a value for `parameter` that works if it is given as it stands."""

    def __init__(self, message: str, parameter: str, example: str) -> None:
        super().__init__(message, parameter)
        self.args, self.example = (message, parameter, example), example

    def __str__(self) -> str:
        value = self.example if self.example.isdigit() else repr(self.example)
        return f"{self.message} For example: {self.parameter}={value}"


class MissingExtraError(InterturnError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({module} is missing). In a clone of interturn, run: "
            f'pip install ".[{extra}]"'
        ) from error
