"""The review form's fields: filled from a case, kept through a refusal, and read into a decision."""

from dataclasses import dataclass, replace
from decimal import Decimal, DecimalException
from typing import Self

from pydantic import ValidationError

from sopguard.configs.decision import LONGEST_DELAY_SECONDS
from sopguard.configs.review import Case
from sopguard.web.console.visit import Fields
from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.errors import InputError

UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}


@dataclass(frozen=True, slots=True)
class TimerRow:
    """A timer as it was typed, right or wrong."""

    mode: str = "idle"
    amount: str = ""
    unit: str = "minutes"
    action: str = "message"
    message: str = ""

    @classmethod
    def of(cls, timer: Timer) -> Self:
        whole = (name for name, size in reversed(UNITS.items()) if timer.delay_seconds % size == 0)
        unit = next(whole) if timer.delay_seconds else "seconds"
        return cls(timer.mode, str(timer.delay_seconds // UNITS[unit]), unit, timer.action, timer.message or "")

    def timer(self, number: int) -> Timer:
        try:
            seconds = Decimal(self.amount) * UNITS[self.unit]
            if 0 <= seconds <= LONGEST_DELAY_SECONDS and seconds == int(seconds):
                fields = {"mode": self.mode, "action": self.action, "message": self.message.strip() or None}
                return Timer.model_validate(fields | {"delay_seconds": int(seconds)})
        except (DecimalException, KeyError, ValidationError):
            pass
        raise InputError(f"timer {number} needs a delay that comes to a whole number of seconds, up to ten years")


@dataclass(frozen=True, slots=True)
class DecisionForm:
    revision: str
    rows: tuple[TimerRow, ...]
    ticked: tuple[str, ...]
    """The offered passages that are to be removed."""
    other_passages: str = ""
    reason: str = ""
    by: str = ""

    @classmethod
    def for_case(cls, case: Case) -> Self:
        rows = tuple(map(TimerRow.of, case.draft.timers if case.draft else ()))
        return cls(str(case.chatbot.revision), rows or (TimerRow(),), tuple(map(_as_sent, case.removed)))

    @classmethod
    def sent(cls, fields: Fields) -> Self:
        columns = (fields.getlist(name) for name in ("mode", "amount", "unit", "action", "message"))
        rows = tuple(TimerRow(*cells) for cells in zip(*columns, strict=False))
        texts = (fields.get(name, "") for name in ("other_passages", "reason", "by"))
        return cls(fields.get("revision", ""), rows, tuple(fields.getlist("remove")), *texts)

    def with_row(self) -> Self:
        return replace(self, rows=(*self.rows, TimerRow()))

    def without_row(self, number: str) -> Self:
        return replace(self, rows=tuple(row for n, row in enumerate(self.rows, 1) if str(n) != number))

    @property
    def timers(self) -> tuple[Timer, ...]:
        """A row that was left blank is no timer."""
        return tuple(row.timer(n) for n, row in enumerate(self.rows, 1) if (row.amount + row.message).strip())

    @property
    def passages(self) -> tuple[str, ...]:
        return (*self.ticked, *filter(None, map(str.strip, self.other_passages.splitlines())))


def offered_passages(case: Case) -> list[str]:
    """What the draft removes, then the timeout passages that it leaves in."""
    removed = " ".join(" ".join(case.removed).split())
    return [*map(_as_sent, case.removed), *(passage for passage in case.passages if passage not in removed)]


def _as_sent(passage: str) -> str:
    return passage.replace("\r\n", "\n")
