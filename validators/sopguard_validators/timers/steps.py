"""One step of a timeout sequence, as its own words describe it: a wait, what it counts from, and an action."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sopguard_validators.config import Action, Mode
from sopguard_validators.findings import quote
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.cues import (
    ACTIONS,
    ENDINGS,
    MESSAGES,
    WAITS,
    Kinds,
    clauses,
    first_of,
    kinds,
    kinds_of,
    preceding,
)
from sopguard_validators.timers.parts import Part

Link: TypeAlias = Literal["baseline", "previous", "reminder", "before_end", "sequel", "unmarked"]
"""What a wait counts from. A `sequel` ("then", "still") follows another step without saying which of the two."""

IDLE = kinds("silence", "last_message")
FIXED = kinds("start", "regardless")
_ABOUT_THE_WAIT = IDLE | FIXED | WAITS | ACTIONS | kinds("reply", "maybe_silence", "still", "timer", "count", "running")


@dataclass(slots=True, eq=False)
class Step:
    parts: list[Part]
    """The first holds the wait. Later ones add an action, a message or a count."""
    seconds: float | None
    mode: Mode | None
    link: Link
    actions: tuple[Action, ...] = ()
    """Each action that the words could bear, the likeliest first."""
    messages: list[Span] = field(default_factory=list)
    count: int | None = None
    follows: "Step | None" = None
    """The step just before it in the same passage."""
    mode_is_stated: bool = True
    is_conditional: bool = False
    is_certain: bool = True
    """False if it may be no timeout rule at all."""
    doubt: str | None = None
    """A question for the author, where there is a likeliest reading but not a sure one."""
    ambiguity: str | None = None
    """A question for the author, where there is no reading at all."""

    @property
    def kinds(self) -> Kinds:
        return self.parts[0].kinds

    @property
    def wording(self) -> str:
        return quote(self.rule)

    @property
    def span(self) -> Span:
        return Span(self.parts[0].span.start, self.parts[-1].span.end)

    @property
    def rule(self) -> str:
        return self.span.of(self.parts[0].sentence.source).strip(" ,;，；|")

    @property
    def repeats(self) -> bool:
        return "every" in self.kinds and self.actions[:1] not in (("close",), ("handoff",))

    def take(self, part: Part) -> None:
        """Add what a part says to do."""
        if part not in self.parts:
            self.parts.append(part)
        actions = actions_of(part)
        if actions and (not self.actions or part.kinds & ENDINGS):
            self.actions = actions
        self.messages += _messages(part)
        self.count = self.count or count_of(part)


def step_of(part: Part) -> Step:
    seconds = part.wait.value if part.wait and "duration" in part.wait.kinds else None
    step = Step([part], seconds, mode_of(part.kinds), _link(part))
    step.take(part)
    if part.kinds & IDLE and "start" in part.kinds and "regardless" not in part.kinds:
        step.doubt = "does the wait count from the user's last message, or from the start?"
        step.mode_is_stated = False
    if "remind" in part.kinds and "then" in kinds_of(part.cues[1:]) and part.kinds & ENDINGS and not step.repeats:
        _doubt_unseparated(step, part)
    _read_condition(step, part)
    return step


def mode_of(said: Kinds) -> Mode | None:
    if said >= FIXED:
        return "fixed"
    if said & IDLE:
        return "idle"
    is_a_limit = "cap" in said and "chat" in said and not said & kinds("count", "every")
    return "fixed" if said & FIXED or "running" in said or is_a_limit else None


def actions_of(part: Part) -> tuple[Action, ...]:
    said = part.kinds
    if said >= ENDINGS:
        return ("handoff", "close")
    if said & ENDINGS:
        return ("close",) if "close" in said else ("handoff",)
    if "bye" in said:
        return ("close", "message")
    if said & MESSAGES or _messages(part):
        return ("message",)
    names_only_staff = "staff" in said and not said & kinds("other_silence", "refused", "thing_action", "within")
    return ("handoff",) if names_only_staff and _ends_on_staff(part) else ()


def count_of(part: Part) -> int | None:
    return max((int(cue.value) for cue in part.cues if "count" in cue.kinds), default=None)


def _ends_on_staff(part: Part) -> bool:
    """ "10 min idle → human agent"."""
    staff = first_of(reversed(part.cues), kinds("staff"))
    return bool(staff and part.wait and staff.start > part.wait.start and part.end - staff.end <= 3)


def _messages(part: Part) -> list[Span]:
    """Its quotations, but for a tag to set and for what the user might say."""
    return [
        cue.quote
        for index, cue in enumerate(part.cues)
        if cue.quote and not first_of(preceding(part.cues, index, 2)[:2], kinds("label", "refused"))
    ]


def _link(part: Part) -> Link:
    said = part.kinds
    if "before_end" in said:
        return "before_end"
    if said & kinds("last_message", "start") or ("total" in said and "count" not in said):
        return "baseline"
    if "from_reminder" in said:
        return "reminder"
    if "from_previous" in said or ("wait" in said and ("silence" not in said or said & kinds("then", "still"))):
        return "previous"
    if part.wait and first_of(preceding(part.cues, part.cues.index(part.wait), 0), kinds("at")) and "still" not in said:
        return "unmarked"
    return "sequel" if said & kinds("then", "still", "wait", "from_event") else "unmarked"


def _doubt_unseparated(step: Step, part: Part) -> None:
    order = [cue.kinds for cue in part.cues if cue.kinds & (ENDINGS | kinds("remind", "then"))]
    if "remind" in order[0] or (len(order) > 2 and "remind" in order[1]):
        step.doubt = "how long after the reminder does the conversation end?"


def _read_condition(step: Step, part: Part) -> None:
    if "qualifier" in part.kinds:
        step.is_conditional = True
    for clause in clauses(part.cues):
        said = kinds_of(clause)
        if "unless" in said and not said & (IDLE | kinds("reply")):
            step.is_conditional = True
        elif "unresolved" in said and "silence" not in part.kinds:
            step.doubt = "does it apply to every conversation that is still open? A timer cannot tell what is resolved."
        elif "if" in said and not said & _ABOUT_THE_WAIT:
            step.doubt = "does it apply to every conversation? A timer cannot test a condition."
