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
    Cue,
    Kinds,
    following,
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
    is_adrift: bool = False
    """True if it counts from a step that could not be read, so that any longer delay may be right."""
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
        is_one_of_a_series = bool(self.follows and not self.count and self.kinds & kinds("second", "third"))
        is_counted = (self.count or 0) > 1 and self.actions == ("message",) and not self.kinds & kinds("from_reminder")
        return ("every" in self.kinds or is_counted) and not self.ends and not is_one_of_a_series

    @property
    def ends(self) -> bool:
        return self.actions[:1] in (("close",), ("handoff",))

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
    if step.count and not part.wait and "silence" in part.kinds:  # "after two unanswered messages"
        step.is_conditional = True
    _read_condition(step, part)
    return step


def mode_of(said: Kinds) -> Mode | None:
    if said >= FIXED:
        return "fixed"
    if said & IDLE:
        return "idle"
    if said & kinds("restart", "maybe_silence") and not said & (FIXED | kinds("running")):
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
    if said & kinds("other_silence", "thing_action") or (said & kinds("refused", "within") and "route" not in said):
        return ()
    if "staff" in said and _ends_on_staff(part):
        return ("handoff",)
    return (
        ("handoff", "message")
        if "route" in said and "thing" not in said and said & (IDLE | FIXED | kinds("chat"))
        else ()
    )


def count_of(part: Part) -> int | None:
    return max((int(cue.value) for cue in part.cues if "count" in cue.kinds), default=None)


def _ends_on_staff(part: Part) -> bool:
    """ "10 min idle → human agent"."""
    staff = first_of(reversed(part.cues), kinds("staff"))
    return bool(staff and part.wait and staff.start > part.wait.start and part.end - staff.end <= 5)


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
    is_total = "total" in said and not said & kinds("count", "from_reminder", "from_previous")
    if said & kinds("last_message", "start") or is_total:
        return "baseline"
    if "from_reminder" in said:
        return "reminder"
    if said & kinds("from_previous", "stacked") or (
        "wait" in said and ("silence" not in said or said & kinds("then", "still"))
    ):
        return "previous"
    if part.wait and first_of(preceding(part.cues, part.cues.index(part.wait), 0), kinds("mark")):
        return "baseline"
    if "from_event" in said and ("thing" not in said or "silence" in said):
        return "previous"
    return "sequel" if said & kinds("then", "still", "wait", "from_event") else "unmarked"


def _doubt_unseparated(step: Step, part: Part) -> None:
    order = [cue.kinds for cue in part.cues if cue.kinds & (ENDINGS | kinds("remind", "then"))]
    if "remind" in order[0] or (len(order) > 2 and "remind" in order[1]):
        step.doubt = "how long after the reminder does the conversation end?"


def _is_restricted(clause: list[Cue]) -> bool:
    """ "Only" singles out some users or times, unless it is about the wait or the count: "only after", "only once"."""
    for index, cue in enumerate(clause):
        if "only" in cue.kinds:
            near = kinds_of([*following(clause, index, 2), *preceding(clause, index, 1)])
            return "timer" not in kinds_of(clause) and not near & (
                _ABOUT_THE_WAIT | kinds("times", "if", "quote", "after", "afterward", "step", "then")
            )
    return False


def _read_condition(step: Step, part: Part) -> None:
    if "qualifier" in part.kinds:
        step.is_conditional = True
    for clause in clauses(part.cues):
        said = kinds_of(clause)
        if "unless" in said and not said & (IDLE | kinds("reply")):
            step.is_conditional = True
        elif _is_restricted(clause):
            step.is_conditional = True
        elif "unresolved" in said and "silence" not in part.kinds:
            step.doubt = "does it apply to every conversation that is still open? A timer cannot tell what is resolved."
        elif "if" not in said or said & _ABOUT_THE_WAIT:
            continue
        elif said & kinds("thing", "number") and part.wait and clause[0].start < part.wait.start:
            step.is_conditional = True
        elif said & kinds("user", "staff", "party") and "they" not in said:
            step.doubt = "does it apply to every conversation? A timer cannot test a condition."
