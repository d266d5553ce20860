"""What the JSON and YAML readers yield."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

KeyPath: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Parsed:
    """One value of a file."""

    value: Any
    line: int | None = None
    """Where it starts. None if it is the whole file."""
    key_lines: dict[KeyPath, int] = field(default_factory=dict)
    """For YAML, the line of each key."""
