"""Turn steps into the firings that the SOP asks for, each with its total delay."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sopguard_validators.contract.config import Action, Mode
from sopguard_validators.text.durations import describe
from sopguard_validators.timers.rules.steps import WHICH_MODE, Step
from sopguard_validators.timers.syntax import kinds as k

_MOST_READINGS = 8
_MOST_REPEATS = 100


@dataclass(slots=True, eq=False)
class Expected:
    """One firing. `delays` and `actions` hold each reading that the source could bear, the likeliest first."""

    step: Step
    mode: Mode
    delays: tuple[float, ...]
    actions: tuple[Action, ...]
    after: "Expected | None" = field(default=None, repr=False)
    """The firing whose delay this one adds its wait to."""
    is_optional: bool = False
    restated_by: list[Step] = field(default_factory=list)

    @property
    def delay(self) -> float:
        return self.delays[0]

    @property
    def ends(self) -> bool:
        return self.actions[:1] in (("close",), ("handoff",))


def place(steps: Sequence[Step]) -> list[Expected]:
    """Also notes on a step any doubt that shows only beside the steps before it."""
    timeline = _Timeline()
    waiting = [step for step in steps if step.seconds is not None and not step.is_conditional]
    for _ in range(2):  # a step may refer to a reminder or a close that the SOP describes further down
        waiting = [step for step in waiting if not timeline.place(step)]
    for step in waiting:
        if not timeline.place(step):
            step.doubt = "what does the wait count from? The step that it refers to has no timer."
            step.is_certain, step.is_adrift = False, True
            timeline.place_after(step, None)
    return timeline.firings


class _Timeline:
    def __init__(self) -> None:
        self.firings: list[Expected] = []
        self._last_of: dict[Step, Expected] = {}
        self._messages: list[Expected] = []
        self._ending: Expected | None = None

    def place(self, step: Step) -> bool:
        """False if what the step counts from is not placed yet."""
        last = step.follows
        if step.link == "before_end":
            if not self._ending:
                return False
            step.mode = self._ending.mode
            self._add(step, tuple(delay - (step.seconds or 0) for delay in self._ending.delays))
        elif step.link == "reminder":
            if not self._messages:
                return False
            means_the_first = step.kinds & (k.FIRST | k.SECOND | k.THIRD) == k.FIRST and step.ends
            recent = [each for each in self._messages[-_MOST_READINGS:] if each.mode == self._messages[-1].mode]
            self.place_after(step, self._messages[0] if means_the_first else max(recent, key=lambda each: each.delay))
        elif step.link == "previous" and last and last.seconds and not (last.is_conditional or last in self._last_of):
            return False
        else:
            self.place_after(step, self._predecessor(step))
        return True

    def _predecessor(self, step: Step) -> Expected | None:
        """The nearest step of the same mode. One that may be no rule counts only if this step leans on it."""
        leans = step.link in ("previous", "sequel")
        earlier = step.follows
        for _ in range(_MOST_READINGS):
            if not earlier or (step.mode in (None, earlier.mode) and (earlier.is_certain or leans)):
                break
            earlier = earlier.follows
        if earlier is None and leans and step.kinds & k.CHAINS:
            return next((firing for firing in self._messages[-1:] if step.mode in (None, firing.mode)), None)
        return self._last_of.get(earlier) if earlier else None

    def place_after(self, step: Step, before: Expected | None) -> None:
        _settle_mode(step, before)
        _note_if_adrift(step, before)
        wait = step.seconds or 0
        chained = tuple(delay + wait for delay in before.delays) if before else ()
        if (total := step.parts[0].run.first(k.RESTATED)) and not step.repeats:
            is_a_sum = total.value in chained
            if not is_a_sum and total.value != wait:
                step.ambiguity = f"do the waits come to {describe(total.value)}? They do not add up to that."
            self._add(step, (total.value,), before if is_a_sum else None)
        elif step.repeats:
            self._add_repeats(step, None if before and before.ends else before)
        elif before and _is_chained(step, before):
            could_be_a_total = (step.doubt or step.kinds & k.FROM_EVENT) and wait > before.delay
            self._add(step, (*chained, wait) if could_be_a_total else chained, before)
        else:
            could_chain = step.doubt or (step.link == "unmarked" and before and not before.ends)
            self._add(step, (wait, *(chained if could_chain else ()), *_before_it(step, before)))

    def _add(self, step: Step, delays: tuple[float, ...], after: Expected | None = None) -> Expected:
        delays = tuple(dict.fromkeys(delays))[:_MOST_READINGS]
        firing = Expected(step, step.mode or "idle", delays, step.actions, after, is_optional=not step.is_certain)
        self.firings.append(firing)
        self._last_of[step] = firing
        if firing.ends and (step.is_certain or not self._ending):
            self._ending = firing
        elif firing.actions and not firing.ends:
            self._messages.append(firing)
        return firing

    def _add_repeats(self, step: Step, before: Expected | None) -> None:
        wait = step.seconds or 0
        step.actions = ("message",)
        count = _repeats_left(step, before)
        if before and not before.actions:  # in "after 5 idle minutes, remind them every 2" the first is at 5
            before.actions, before.step.actions, before.step.messages = step.actions, step.actions, step.messages
            self._messages.append(before)
        for _ in range(count):
            before = self._add(step, tuple(delay + wait for delay in before.delays) if before else (wait,), before)
        if before and count and step.doubt:
            before.is_optional = True


def _settle_mode(step: Step, before: Expected | None) -> None:
    if step.mode is None and before:
        step.mode, step.mode_is_stated = before.mode, before.step.mode_is_stated
    elif step.mode is None:
        step.mode, step.mode_is_stated = "idle", False
        if not step.kinds & (k.REMIND | k.TIMER):
            step.doubt = step.doubt or WHICH_MODE
    elif before and before.mode != step.mode and step.link in ("reminder", "previous"):
        step.doubt = "what does the wait count from? It follows a step of the other mode."


def _note_if_adrift(step: Step, before: Expected | None) -> None:
    if step.link == "baseline":
        return
    if before and (before.step.is_adrift or (before.step.repeats and not before.step.count)):
        step.is_adrift, step.doubt = True, step.doubt or "when is it due? The step before it is not settled."
    elif not before and step.kinds & (k.FROM_PREVIOUS | k.FROM_REMINDER) and not step.repeats:
        step.is_adrift, step.doubt = True, step.doubt or "what does the wait count from? No step stands before it."


def _is_chained(step: Step, before: Expected) -> bool:
    """Whether a wait adds to the one before it. Where the words leave that open, the step gets a doubt."""
    said, wait = step.kinds, step.seconds or 0
    if before.ends and not said & (k.FROM_REMINDER | k.FROM_PREVIOUS):
        return False
    question = f"is that {describe(wait)} in all, or {describe(wait)} after the step before?"
    if step.link == "baseline":
        is_said_to_follow = said & (k.STILL | k.THEN | k.SECOND | k.THIRD) and not said & (k.LAST_MESSAGE | k.START)
        if is_said_to_follow and step.actions and wait <= before.delay and not said & k.TOTAL:
            step.doubt = question
        return False
    if step.link in ("previous", "reminder"):
        return True
    if not before.actions or said & k.BEFORE:
        return False
    if wait <= before.delay:  # as a total it would not come after the step that it follows
        if step.link != "sequel" and step.actions:
            step.doubt = question
        return step.link == "sequel" or bool(step.actions)
    has_its_own_trigger = said & (k.SILENCE | k.AT | k.REGARDLESS | k.RUNNING | k.CAP) or step.sentence.role != "prose"
    if step.link == "sequel" or not (has_its_own_trigger or before.step.link == "baseline"):
        step.doubt = question
    return False


def _before_it(step: Step, before: Expected | None) -> tuple[float, ...]:
    """A message that is named after the close, with no baseline of its own, may be timed back from that close."""
    has_a_baseline = step.link == "baseline" or step.kinds & (k.IDLE | k.FIXED)
    if not before or not before.ends or step.ends or has_a_baseline or before.mode != step.mode:
        return ()
    step.doubt = step.doubt or "does that count from the same moment as the close, or back from the close?"
    return (before.delay - (step.seconds or 0),)


def _repeats_left(step: Step, before: Expected | None) -> int:
    """How many firings a repeat adds, leaving out a first message that its count includes."""
    count = step.count
    if count is None or count > _MOST_REPEATS:
        question = "how many times?" if count is None else f"are {count} repeats really meant?"
        if count is None and step.sentence.kinds & (k.NUMBER | k.COUNT | k.UNTIL | k.THIRD | k.CAP):
            step.doubt = question  # the sentence has a limit, in a form that cannot be read
        else:
            step.ambiguity = question
        return 1
    if not step.kinds & k.EVERY and len(step.parts) == 1:
        step.doubt = step.doubt or f"how far apart are the {count} messages?"
    if before and (not before.actions or step.kinds & k.TOTAL):
        return count - 1
    if before and not step.kinds & (k.MORE | k.REPEAT | k.FROM_PREVIOUS):
        step.doubt = f"do the {count} times include the first message?"
    return count
