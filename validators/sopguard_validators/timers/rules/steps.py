"""One step of a timeout sequence, as its own words describe it: a wait, what it counts from, and an action."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sopguard_validators.contract.config import Action, Mode
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

Link: TypeAlias = Literal["baseline", "previous", "reminder", "before_end", "sequel", "unmarked"]
"""What a wait counts from. A `sequel` ("then", "still") follows another step without saying which of the two."""

WHICH_MODE = "does the wait count from the user's last message, or from the start?"


@dataclass(slots=True, eq=False)
class Step:
    parts: list[Part]
    """The first holds the wait. Later ones add an action, a message or a count."""
    mode: Mode | None
    link: Link
    actions: tuple[Action, ...]
    """Each action that the words could bear, the likeliest first."""
    messages: list[Span]
    count: int | None
    follows: "Step | None" = field(repr=False)
    """The step just before it in the same passage."""
    seconds: float | None = None
    unit: int = 0
    mode_is_stated: bool = True
    action_is_stated: bool = True
    """False if the action was taken from a neighbouring step, or guessed from its place in the sequence."""
    is_conditional: bool = False
    may_be_conditional: bool = False
    """True if it opens on a clause that could not be read."""
    may_hide_a_step: bool = False
    """True if an ending comes after it, with a wait that is not given or could not be read."""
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
    def sentence(self) -> Sentence:
        return self.parts[0].sentence

    @property
    def span(self) -> Span:
        return Span(self.parts[0].span.start, self.parts[-1].span.end)

    @property
    def rule(self) -> str:
        return self.span.of(self.sentence.source).strip(" ,;，；،|")

    @property
    def wording(self) -> str:
        return quote(self.rule)

    @property
    def ends(self) -> bool:
        return self.actions[:1] in (("close",), ("handoff",))

    @property
    def is_plain(self) -> bool:
        """Whether its own words state a trigger and an action, so that no model may overlook it."""
        said = self.kinds
        for part in self.parts[1:]:
            said |= part.kinds
        has_a_trigger = said & (k.IDLE | k.FIXED | k.CHAINS | k.BEFORE_END) or self.sentence.role != "prose"
        has_an_action = said & k.TYPICAL or (said & k.SAY and not said & (k.THINGS | k.WITHIN))
        return bool(self.is_certain and has_a_trigger and has_an_action and not self.may_be_conditional)

    @property
    def repeats(self) -> bool:
        if self.kinds & k.EVERY:
            is_one_of_a_series = self.follows and not self.count and self.kinds & (k.SECOND | k.THIRD)
            return not self.ends and not is_one_of_a_series
        return (
            (self.count or 0) > 1
            and self.actions == ("message",)
            and (not self.follows or len(self.parts) > 1 or bool(self.kinds & (k.TIMES | k.REPEAT | k.CAP)))
        )

    def assume_message(self, messages: Sequence[Span] = ()) -> None:
        """Its own words name no action, and its place suggests a message."""
        self.actions, self.messages, self.action_is_stated = ("message",), list(messages), False

    def take(self, part: Part) -> None:
        """Add what a later sentence says to do."""
        self.parts.append(part)
        if not self.actions or part.kinds & k.ENDINGS:
            self.actions = part.actions
        self.messages += part.messages
        self.count = self.count or part.count
        self.mode = self.mode or mode_of(part.kinds)


def step_of(part: Part, follows: Step | None) -> Step:
    said = part.kinds
    step = Step([part], mode_of(said), _link(part), part.actions, part.messages, part.count, follows)
    if said & k.IDLE and said & k.FIXED == k.START:
        step.doubt, step.mode_is_stated = WHICH_MODE, False
    if step.actions == ("close",) and _is_withdrawn(part):
        step.doubt, step.is_certain = "does it still hold? The same sentence forbids closing.", False
    if said & k.ENDINGS == k.ENDINGS and said & k.OR:
        step.ambiguity = "which is it: a close, or a handoff?"
    if said & k.REMIND and said & k.THEN and said & k.ENDINGS and _reminds_and_then_ends(part):
        step.doubt, step.may_hide_a_step = "how long after the reminder does the conversation end?", True
    return step


def mode_of(said: Kinds) -> Mode | None:
    if said & k.FIXED == k.FIXED:
        return "fixed"
    if said & k.IDLE:
        return "idle"
    is_a_limit = said & (k.CAP | k.CHAT | k.COUNT | k.EVERY) == k.CAP | k.CHAT
    if said & (k.FIXED | k.RUNNING) or (is_a_limit and not said & k.MAYBE_SILENCE):
        return "fixed"
    return "idle" if said & (k.RESTART | k.MAYBE_SILENCE) else None


def _link(part: Part) -> Link:
    said = part.kinds
    if said & k.BEFORE_END:
        return "before_end"
    is_total = said & (k.TOTAL | k.COUNT | k.FROM_REMINDER | k.FROM_PREVIOUS) == k.TOTAL
    if said & (k.LAST_MESSAGE | k.START) or is_total:
        return "baseline"
    if said & k.FROM_REMINDER:
        return "reminder"
    is_a_new_wait = said & k.WAIT and (not said & k.SILENCE or said & (k.THEN | k.STILL | k.AWAITED))
    if said & (k.FROM_PREVIOUS | k.STACKED) or is_a_new_wait:
        return "previous"
    compares_two_steps = (said & (k.FIRST | k.SECOND | k.THIRD)).bit_count() > 1  # "the second trails the first by 5"
    if compares_two_steps and not said & k.SILENCE:
        return "reminder"
    if part.wait and part.run.previous(part.run.cues.index(part.wait), k.MARK, 0):
        return "baseline"
    if said & k.FROM_EVENT and (said & (k.SILENCE | k.ENDINGS) or not said & k.THING):
        return "previous"
    if pointer := _pointer_after_wait(part):  # "within 3 minutes of that", or more plainly "of that text"
        return "previous" if part.run.next(part.run.cues.index(pointer), k.MESSAGES, 0) else "sequel"
    return "sequel" if said & (k.THEN | k.STILL | k.WAIT | k.FROM_EVENT) else "unmarked"


def _is_withdrawn(part: Part) -> bool:
    """As in "forget the rule to close after 10 minutes: do not close", and unlike "…and do not close before"."""
    ending, limits = part.run.first(k.CLOSE), k.BEFORE | k.UNTIL | k.UNLESS | k.IF | k.WITHIN | k.WAITS
    later = (clause.kinds for clause in part.run.clauses() if ending and clause.start > ending.start)
    return bool(part.kinds & k.KEPT_OPEN) and any(said & k.KEPT_OPEN and not said & limits for said in later)


def _pointer_after_wait(part: Part) -> Cue | None:
    following = part.run.next(part.run.cues.index(part.wait), k.STEP | k.BREAKS | k.VERBS, 2) if part.wait else None
    return following if following and following.kinds & k.STEP else None


def _reminds_and_then_ends(part: Part) -> bool:
    """A goodbye and then a close are one step. A reminder and then a close are two, with one wait between them."""
    reminder, ending = part.run.first(k.REMIND), part.run.first(k.ENDINGS)
    if not reminder or not ending or (part.wait and part.kinds & k.CHAINS and reminder.start < part.wait.start):
        return False
    return any(reminder.start < then.start < ending.start for _, then in part.run.each(k.THEN))
