"""A named rule of the table reader. In a list of rules, the first that applies decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Subject = TypeVar("Subject")
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Rule(Generic[Subject, Value]):
    name: str
    gives: Value
    applies: Callable[[Subject], object]
    example: str
    """A timeout rule that it applies to. An opening "…" stands for "After 10 minutes of silence, send a reminder." """
    counterexample: str
    """A near one that it does not apply to. The tests run both."""
    is_a_guess: bool = False
    """It gives the likelier reading where the words do not say."""


def first_that_applies(rules: Sequence[Rule[Subject, Value]], subject: Subject) -> Rule[Subject, Value] | None:
    return next((rule for rule in rules if rule.applies(subject)), None)
