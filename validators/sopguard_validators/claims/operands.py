"""The figures of a case that a reply could have reckoned with."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import TypeVar

from sopguard_validators.claims.case import Case
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.records import Field
from sopguard_validators.claims.values import Value

Item = TypeVar("Item")

MOST_OPERANDS = 48


class Operands:
    """Each list is bounded, and has the latest first."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.searches = 0
        """How many values have been looked for among them."""

    def around(self, inquiry: Inquiry, value: Value) -> list[Value]:
        """Those of the nearest passages, the reply and the conversation, other than the value itself."""
        near = first(known for passage in inquiry.nearest for known in passage.values)
        return [known for known in (*near, *self.shown, *self.spoken) if known != value]

    @cached_property
    def shown(self) -> list[Value]:
        return first(value for line in self._case.lines for value in line.sentence.values)

    @cached_property
    def spoken(self) -> list[Value]:
        """A figure that the bot gave earlier is no evidence, but it shows what is being added up."""
        return [*first(self._case.said_values.holders), *first(self._case.told_values)]

    @cached_property
    def recorded(self) -> list[Value]:
        evidence = self._case.evidence
        fields = (field.words.values for field in reversed(evidence.fields))
        prose = (passage.values for passage in evidence.passages if passage.is_case)
        return first((value for values in (*fields, *prose) for value in values), 2 * MOST_OPERANDS)

    @cached_property
    def of_policy(self) -> list[Value]:
        """Figures go before the likes of "two" and "Friday"."""
        return first(sorted(self._case.evidence.in_prose.holders, key=lambda value: value.soft), 2 * MOST_OPERANDS)

    @cached_property
    def columns(self) -> list[list[Field]]:
        """For each list of records, the fields that share a key."""
        columns = defaultdict(list)
        for field in reversed(self._case.evidence.fields):
            columns[field.record.parent, field.record.name, field.key].append(field)
        return [column for column in columns.values() if len(column) > 1][:MOST_OPERANDS]


def first(items: Iterable[Item], limit: int = MOST_OPERANDS) -> list[Item]:
    """The first few different ones."""
    return list(islice(dict.fromkeys(items), limit))


def is_pair(target: float, numbers: Iterable[float]) -> bool:
    """Whether it is the sum or the difference of two."""
    known = set(numbers)
    return any(target - number in known or target + number in known for number in known)
