"""A diff as a value, which the terminal, the route and the console each render."""

from typing import Literal

from sopguard_validators.contract.config import Timer
from sopguard_validators.contract.findings import Finding, Status
from sopguard_validators.contract.shape import JsonObject, Shape


class Segment(Shape):
    """A run of text that both sides have, or only one."""

    kind: Literal["same", "removed", "added"]
    text: str


class TextLine(Shape):
    """One line of the instruction. Its segments hold no line break."""

    number: int | None
    """The line of the earlier text, from 1. None for a line that only the later text has."""
    segments: tuple[Segment, ...]
    findings: tuple[Finding, ...] = ()

    @property
    def changed(self) -> bool:
        return any(segment.kind != "same" for segment in self.segments)


class TimerStep(Timer):
    """A timer on its mode's timeline, beside the words that it came from."""

    step_seconds: int
    """The wait since the timer before it in the same mode."""
    step: str
    total: str
    line: int | None


class ConstraintCopy(Shape):
    """A constraint, and where the SOP says it."""

    text: str
    is_copy: bool
    line: int | None


class FieldChange(Shape):
    """One difference in a customer's field."""

    path: str
    kind: Literal["changed", "added", "removed", "reordered"]
    before: str | None = None
    """As JSON text, so that 1, 1.0 and "1" look different. For `reordered`, the keys in their order."""
    after: str | None = None
    segments: tuple[Segment, ...] = ()
    """The change word by word, if both values are text."""


class SkillDiff(Shape):
    """What became of one skill."""

    name: str
    kind: Literal["identical", "changed", "added", "removed"]
    changes: tuple[FieldChange, ...] = ()


class Size(Shape):
    """How large one side is."""

    instruction_chars: int
    config_bytes: int
    """As compact JSON in UTF-8."""


class Diff(Shape):
    """A raw config against its enhanced one, or one version of a chatbot against another."""

    kind: Literal["enhancement", "versions"]
    tenant_id: str
    chatbot_id: str
    status: Status
    engine: str
    before_hash: str
    after_hash: str
    as_given: bool = False
    """The config was enhanced elsewhere. Its text, timers and constraints are shown as it has them, even if held."""
    text: tuple[TextLine, ...]
    """The SOP against `instructions`, or the earlier SOP against the later one."""
    timers: tuple[TimerStep, ...]
    previous_timers: tuple[TimerStep, ...] = ()
    """Between versions: those that the earlier one served."""
    draft_timers: tuple[TimerStep, ...] = ()
    """Those that are not served: a held draft's, and those that need `timers.extended`."""
    constraints: tuple[ConstraintCopy, ...]
    skills: tuple[SkillDiff, ...]
    skills_identical: bool | None
    """None if there was no raw config to compare with."""
    fields: tuple[FieldChange, ...]
    """Changes in the customer's other fields."""
    findings: tuple[Finding, ...]
    size_before: Size
    size_after: Size

    def to_dict(self) -> JsonObject:
        return self.model_dump(mode="json")
