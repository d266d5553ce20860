"""Mistakes in a caller's arguments, named where they are made."""

from typing import TypeVar

from sopguard_validators.errors import InputError

T = TypeVar("T")


def checked(name: str, value: T, kind: type) -> T:
    """The value, if it is None or of its kind. `ToolPolicy` and `ToolsPolicy` are one letter apart."""
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{name} must be of the type {kind.__name__}, not {type(value).__name__}")
    return value
