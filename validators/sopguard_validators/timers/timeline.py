"""Turn steps into the firings that the SOP asks for, each with its total delay."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, product

from sopguard_validators.config import Action, Mode
from sopguard_validators.text.durations import describe
from sopguard_validators.timers.cues import ENDINGS, first_of, kinds
from sopguard_validators.timers.steps import Step, count_of

_MOST_READINGS = 8
_MOST_REPEATS = 100
_ANY_ACTION: tuple[Action, ...] = ("message", "close", "handoff")


@dataclass(slots=True, eq=False)
class Expected:
    """One firing. `delays` and `actions` hold each reading that the source could bear, the likeliest first."""

    step: Step
    mode: Mode
    delays: tuple[float, ...]
    actions: tuple[Action, ...]
    after: "Expected | None" = None
    """The firing whose delay this one adds its wait to."""
    is_optional: bool = False
    restated_by: list[Step] = field(default_factory=list)

    @property
    def delay(self) -> float:
        return self.delays[0]

    @property
    def ends(self) -> bool:
        return self.actions[:1] in (("close",), ("handoff",))


def build(steps: Sequence[Step]) -> list[Expected]:
    """Also notes on each step any doubt or ambiguity that shows only beside the others."""
    _excuse_introductions(steps)
    timeline = _Timeline()
    timed = [step for step in steps if step.seconds is not None and not step.is_conditional]
    # A step may refer to a reminder or a close that the SOP describes further down.
    waiting = [step for step in timed if not timeline.place(step)]
    for step in [step for step in waiting if not timeline.place(step)]:
        if not timeline.place(step):
            timeline.place_alone(step)
    firings = _merge_restatements(_resolve_actionless(timeline.firings))
    _note_conflicts(firings)
    return firings


def _excuse_introductions(steps: Sequence[Step]) -> None:
    """ "Remind silent customers, then close" is no ambiguous rule if the next sentences give the waits."""
    timed = {step.actions[:1] for step in steps if step.seconds is not None}
    for step in steps:
        wait = step.parts[0].wait
        if step.ambiguity and not (wait and (wait.unit or wait.value)) and step.actions[:1] in timed:
            is_another = step.follows and step.follows.seconds and step.kinds & kinds("still", "then", "second", "more")
            step.ambiguity = step.ambiguity if is_another else None


class _Timeline:
    def __init__(self) -> None:
        self.firings: list[Expected] = []
        self._last_of: dict[Step, Expected] = {}
        self._messages: list[Expected] = []
        self._ending: Expected | None = None

    def place(self, step: Step) -> bool:
        """False if what the step counts from is not placed yet."""
        wait = step.seconds or 0
        if step.link == "before_end":
            if self._ending:
                self._add(step, self._ending.mode, tuple(delay - wait for delay in self._ending.delays))
            return self._ending is not None
        if step.link == "reminder":
            return bool(self._messages) and self._place_after(step, self._reminder_for(step))
        last = step.follows
        if step.link == "previous" and last and last.seconds and not last.is_conditional and last not in self._last_of:
            return False
        return self._place_after(step, self._predecessor(step))

    def place_alone(self, step: Step) -> None:
        if step.link in ("reminder", "before_end"):
            step.doubt = "what does the wait count from? The step that it refers to has no timer."
            step.is_certain = False
        self._place_after(step, None)

    def _reminder_for(self, step: Step) -> Expected:
        mentions_first = first_of(step.parts[0].cues, kinds("first")) and not step.kinds & kinds("second", "third")
        return self._messages[0 if mentions_first and step.kinds & ENDINGS else -1]

    def _predecessor(self, step: Step) -> Expected | None:
        earlier = step.follows
        for _ in range(_MOST_READINGS):
            if not earlier or step.mode in (None, earlier.mode):
                break
            earlier = earlier.follows
        if earlier is None and step.link in ("previous", "sequel") and step.kinds & kinds("from_previous", "still"):
            return next((firing for firing in self._messages[-1:] if step.mode in (None, firing.mode)), None)
        return self._last_of.get(earlier) if earlier else None

    def _place_after(self, step: Step, before: Expected | None) -> bool:
        wait = step.seconds or 0
        mode = step.mode or (before.mode if before else None)
        if mode is None:
            mode, step.mode_is_stated = "idle", False
            if "remind" not in step.kinds and not step.kinds & kinds("timer"):
                step.doubt = step.doubt or "does the wait count from the user's last message, or from the start?"
        step.mode = mode
        if before and before.mode != mode and step.link in ("reminder", "previous"):
            step.doubt = "what does the wait count from? It follows a step of the other mode."
        chained = tuple(delay + wait for delay in before.delays) if before else ()
        if before and (before.step.is_adrift or (before.step.repeats and not before.step.count)):
            step.is_adrift, step.doubt = True, step.doubt or "when is it due? The step before it is not settled."
        if (
            not before
            and step.link != "baseline"
            and step.kinds & kinds("from_previous", "from_reminder")
            and not step.repeats
        ):
            step.doubt = step.doubt or "what does the wait count from? No step stands before it."
            step.is_adrift = True
        if step.repeats and "every" not in step.kinds and len(step.parts) == 1:
            step.doubt = step.doubt or f"how far apart are the {step.count} messages?"
        if step.repeats:
            self._add_repeats(step, mode, before)
        elif not before or not _is_chained(step, before):
            could_chain = step.doubt or (step.link == "unmarked" and before and not before.ends)
            self._add(step, mode, (wait, *(chained if could_chain else ())))
        else:
            self._add(step, mode, (*chained, *((wait,) if step.doubt and wait > before.delay else ())), before)
        return True

    def _add(self, step: Step, mode: Mode, delays: tuple[float, ...], after: Expected | None = None) -> Expected:
        firing = Expected(step, mode, tuple(dict.fromkeys(delays))[:_MOST_READINGS], step.actions, after)
        firing.is_optional = not step.is_certain
        self.firings.append(firing)
        self._last_of[step] = firing
        if firing.ends:
            self._ending = firing
        elif firing.actions:
            self._messages.append(firing)
        return firing

    def _add_repeats(self, step: Step, mode: Mode, before: Expected | None) -> None:
        wait, count = step.seconds or 0, step.count
        step.actions = ("message",)
        if before and before.ends:
            before = None
        if before and not before.actions:  # "after 5 idle minutes, remind them every 2": the first is at 5
            before.actions, before.step.actions, before.step.messages = step.actions, step.actions, step.messages
            self._messages.append(before)
            count = count and count - 1
        elif before and count and "total" in step.kinds:
            count -= 1
        elif before and count and not step.kinds & kinds("more", "repeat", "from_previous"):
            step.doubt = f"do the {count} times include the first message?"
        if count is None or count > _MOST_REPEATS:
            question = "how many times?" if count is None else f"are {count} repeats really meant?"
            if count is None and step.parts[0].sentence.kinds & kinds("number", "count", "until", "third", "cap"):
                step.doubt = question
            else:
                step.ambiguity = question
            count = 1
        for _ in range(count):
            before = self._add(step, mode, tuple(d + wait for d in before.delays) if before else (wait,), before)
        if before and count and step.doubt:
            before.is_optional = True


def _is_chained(step: Step, before: Expected) -> bool:
    """Whether a wait adds to the one before it. Where the words leave it open, the step gets a doubt."""
    wait = step.seconds or 0
    if step.link == "baseline" or (before.ends and step.link != "reminder" and "from_previous" not in step.kinds):
        return False
    if step.link in ("previous", "reminder"):
        return True
    if not before.actions:
        return False
    question = f"is that {describe(wait)} in all, or {describe(wait)} after the step before?"
    if wait > before.delay:
        stands_alone = (
            step.kinds & kinds("silence", "at", "regardless", "running", "cap")
            or step.parts[0].sentence.role != "prose"
        )
        if step.link == "sequel" or not (stands_alone or before.step.link == "baseline"):
            step.doubt = question
        return False
    if step.link == "sequel" and "before" not in step.kinds:
        return True
    if step.actions and "before" not in step.kinds:
        step.doubt = question
        return True
    return False


def _resolve_actionless(firings: list[Expected]) -> list[Expected]:
    """A wait with no action is fine as a link in a chain or as a restatement. Otherwise its action is unknown."""
    acted = {(firing.mode, delay): firing for firing in firings if firing.actions for delay in firing.delays[::-1]}
    extended = {firing.after for firing in firings}
    latest = {mode: delay for mode, delay in sorted(acted)}
    followed = {firing.step.follows for firing in firings}
    kept = []
    for firing in firings:
        step = firing.step
        same = acted.get((firing.mode, firing.delay))
        if firing.actions:
            kept.append(firing)
        elif same:
            same.restated_by.append(step)
            if len(same.delays) > 1 and step.link == "baseline":
                same.delays, same.step.doubt = (firing.delay,), None
        elif firing in extended and step.parts[0].unknown_words <= ("wait" in step.kinds) * 2:
            continue
        elif step.is_certain and firing.delay < latest.get(firing.mode, 0) and step in followed:
            firing.actions = step.actions = ("message",)  # anything else would end the conversation too soon
            kept.append(firing)
        elif firing.mode == "idle" or firing.after or firing in extended:
            firing.actions, firing.is_optional = _ANY_ACTION, True
            step.doubt, step.is_certain = "what happens then: a message, a close or a handoff?", False
            kept.append(firing)
        else:
            step.is_certain = False
    return kept


def _merge_restatements(firings: list[Expected]) -> list[Expected]:
    """A rule said twice fires once, and a goodbye at the moment of a close is that close."""
    merged: dict[tuple[Mode, float], Expected] = {}
    kept = []
    for firing in sorted(firings, key=lambda firing: (not firing.ends, firing.is_optional)):
        first = merged.setdefault((firing.mode, firing.delay), firing)
        differ = first.step.messages and firing.step.messages and not first.ends and not _same_message(first, firing)
        if first is firing or differ or (firing.ends and firing.actions[0] != first.actions[0]):
            kept.append(firing)
        else:
            first.restated_by.append(firing.step)
            first.step.messages = first.step.messages or firing.step.messages
    return sorted(kept, key=lambda firing: (firing.step.parts[0].sentence.index, firing.step.parts[0].start))


def _same_message(one: Expected, other: Expected) -> bool:
    source = one.step.parts[0].sentence.source
    return one.step.messages[0].of(source) == other.step.messages[0].of(source)


def _note_conflicts(firings: list[Expected]) -> None:
    """Nothing fires after a close or a handoff, so an SOP that puts a step there contradicts itself."""
    for firing in firings:
        if firing.delay <= 0:
            firing.step.ambiguity = "when is it due? As written, it comes before any time has passed."
    endings = sorted((f for f in firings if f.ends and f.step.is_certain and not f.step.doubt), key=lambda f: f.delay)
    earliest = {ending.mode: ending for ending in reversed(endings)}
    for firing, ending in product(firings, earliest.values()):
        cuts_off = ending is not firing and ending.mode in ("fixed", firing.mode) and firing.step.is_certain
        if cuts_off and (
            min(firing.delays) > ending.delay
            or (firing.ends and firing.delay == ending.delay and firing.mode == ending.mode)
        ):
            firing.step.ambiguity = (
                f"which rule holds? By {ending.step.wording} the conversation is over at {describe(ending.delay)}."
            )
