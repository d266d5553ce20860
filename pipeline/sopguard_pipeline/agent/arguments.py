"""Mistakes in a caller's arguments, named where they are made."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from pydantic import BaseModel

from sopguard_validators.contract.errors import InputError

T = TypeVar("T")


def checked(name: str, value: T, kind: type) -> T:
    """The value, if it is None or of its kind. `ToolPolicy` and `ToolsPolicy` are one letter apart."""
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{name} must be of the type {kind.__name__}, not {type(value).__name__}")
    return value


def listed(name: str, values: Iterable[T]) -> list[T]:
    """Text, a mapping and a pydantic model can all be iterated, but each is one value given without its list."""
    if isinstance(values, str | Mapping | BaseModel) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {type(values).__name__}")
    return list(values)
