"""Fill in what a step leaves unsaid from what stands around it: its unit, its action, its mode, its baseline."""

from collections.abc import Sequence

from sopguard_validators.timers.rules.steps import WHICH_MODE, Link, Step, mode_of
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_HOUR = 3600
_FEWEST_MINUTES = 10
_LIST_GAP = 4
"""The most words between two waits that share an action."""


def inherit(step: Step, frame: Kinds, leads: Sequence[Sentence]) -> None:
    """`frame` is what the heading and the lead-ins say."""
    _inherit_link(step, frame)
    _settle_wait(step, leads)
    _inherit_action(step, frame)
    _inherit_mode(step, frame)
    last = step.follows
    if last and not last.mode and (step.link not in ("unmarked", "baseline") or last.sentence is step.sentence):
        last.mode = step.mode
    if last and last.repeats and step.sentence is last.sentence and step.kinds & (k.FIRST | k.BEGIN) and not step.ends:
        last.doubt = last.doubt or (None if step.seconds == last.seconds else "when is each of the repeats due?")
    if last and step.actions == last.actions and not last.kinds & k.EVERY:
        last.count = None  # in "twice: at 5 minutes and at 10" it counts the steps


def apply_remark(said: Kinds, steps: Sequence[Step]) -> None:
    """A remark after the steps, such as "both count from the last message", settles those that were open."""
    for step in steps:
        step.mode = step.mode or mode_of(said)
        if step.link in ("unmarked", "sequel"):
            step.link = _link_in(said) or step.link


def _link_in(said: Kinds) -> Link | None:
    heads_further_waits = said & k.MORE and said & (k.SILENCE | k.WAIT) and not said & (k.TOTAL | k.IF | k.STOP)
    if said & k.STACKED or heads_further_waits or (said & k.FROM_REMINDER and not said & k.NEGATORS):
        return "previous"
    return "baseline" if said & (k.TOTAL | k.LAST_MESSAGE | k.START) else None


def _inherit_link(step: Step, frame: Kinds) -> None:
    last = step.follows
    if step.link in ("unmarked", "sequel"):
        step.link = _link_in(frame) or step.link
    if step.link == "unmarked" and last and last.link == "baseline":
        step.link = "baseline" if last.kinds & (k.LAST_MESSAGE | k.TOTAL | k.START) or last.follows else "unmarked"


def _settle_wait(step: Step, leads: Sequence[Sentence]) -> None:
    wait, last = step.parts[0].wait, step.follows
    announced = [cue for _, cue in last.parts[-1].run.each(k.ANNOUNCED) if cue.unit] if last and not wait else []
    if announced and step.ends:  # "…say that the chat closes in 5 minutes. If they stay silent, close it."
        step.seconds, step.link = announced[0].value, "previous"
    elif not wait and last and last.repeats and last.seconds:
        step.seconds, step.link = last.seconds, "previous"
        step.doubt = "how long after the last reminder? It reads as one more interval."
    elif not wait or wait.kinds & k.VAGUE:
        step.ambiguity = (
            "which value of the range is meant?" if wait and wait.unit else "how long is the wait, exactly?"
        )
    elif wait.kinds & k.SAME:
        step.seconds = last.seconds if last else None
        step.ambiguity = None if step.seconds else "the same as which wait?"
    elif wait.unit:
        step.seconds, step.unit = wait.value, wait.unit
        if wait.kinds & k.CLOCK:
            _doubt_clock(step, leads)
    else:
        step.unit = _borrowed_unit(step, wait.value)
        step.seconds = wait.value * step.unit or None
        step.ambiguity = step.ambiguity if step.unit else f"{wait.value:g} what: seconds, minutes or hours?"


def _borrowed_unit(step: Step, number: float) -> int:
    """A bare number has the unit of a wait beside it, except that the 45 after "half an hour" is minutes."""
    stated = ((cue.value, cue.unit) for _, cue in step.sentence.statement.run.each(k.DURATION) if cue.unit)
    seconds, unit = next(stated, (step.follows.seconds or 0, step.follows.unit) if step.follows else (0, 0))
    return 60 if unit == _HOUR and seconds <= 2 * _HOUR and number >= _FEWEST_MINUTES else unit


def _doubt_clock(step: Step, leads: Sequence[Sentence]) -> None:
    is_explained = any("mm:ss" in sentence.statement.folded for sentence in (*leads, step.sentence))
    if not is_explained and not (step.follows and step.follows.kinds & k.CLOCK and not step.follows.doubt):
        step.doubt = "is that minutes and seconds? Write the unit."


def _inherit_action(step: Step, frame: Kinds) -> None:
    last, part = step.follows, step.parts[0]
    if not step.actions and step.mode and part.sentence.role == "item" and frame & k.ENDINGS:
        step.actions = ("handoff",) if frame & k.HANDOFF else ("close",)  # under "Close the chat after:"
    if last and last.actions == ("message",) and _says_it_again(step):
        step.actions, step.messages = last.actions, list(last.messages)
    if not last or last.sentence is not part.sentence:
        return
    opener = part.run.cues[0]
    if not step.actions and last.ends and step.mode not in (None, last.mode) and opener.kinds & k.AND:
        step.actions = last.actions  # "…or two hours after it opened"
    left, right = last.parts[0].wait, part.wait
    if not step.actions and last.actions == ("message",) and part.kinds & (k.FIRST | k.SECOND | k.THIRD):
        step.assume_message()  # "the second reminder is at 15, the first at 5"
    is_listed = part.kinds & k.AND or part.sentence.statement.words[opener.start] in ",、"
    if left and right and right.start - left.end <= _LIST_GAP and is_listed and not part.kinds & (k.WAIT | k.TOTAL):
        _share_message(step, last)


def _says_it_again(step: Step) -> bool:
    """As "repeat it 10 minutes later"."""
    if step.messages or step.ends or step.repeats:
        return False
    return bool(step.kinds & k.REPEAT and step.kinds & k.STEP)


def _share_message(step: Step, last: Step) -> None:
    """In "check in at 5 and at 15 minutes" two waits have one action, whichever side of them it stands."""
    if not step.actions and last.actions == ("message",):
        step.assume_message(last.messages)
    earlier: Step | None = last
    while earlier and not earlier.actions and step.actions == ("message",) and step.link in ("unmarked", "baseline"):
        earlier.assume_message(step.messages)
        earlier = earlier.follows


def _inherit_mode(step: Step, frame: Kinds) -> None:
    last, whole = step.follows, step.sentence.kinds
    around = whole | frame
    if step.kinds & k.RUNNING and around & k.IDLE and not around & k.FIXED and not step.kinds & k.CHAT:
        step.mode = "idle"  # "when they go quiet: 5 minutes in, remind them"
    if step.mode or step.link in ("reminder", "before_end"):
        return
    if last and (step.link in ("previous", "sequel") or last.sentence is step.sentence):
        step.mode = last.mode
        step.mode_is_stated = last.mode_is_stated or not last.mode
    step.mode = step.mode or mode_of(whole) or mode_of(frame)
    if not step.mode and last:  # a rule that merely stands next to another may well be of the other mode
        step.mode, step.mode_is_stated = last.mode, last.mode == "idle" and step.sentence.line == last.sentence.line
        if last.mode == "fixed" and step.kinds & (k.USER | k.IF | k.NEGATORS):
            step.doubt = WHICH_MODE
    names_both = frame & k.IDLE and frame & k.FIXED and not whole & (k.IDLE | k.FIXED)
    if names_both or (step.mode == "idle" and step.kinds & (k.BEGIN | k.FROM_EVENT) and step.kinds & k.CHAT):
        step.mode_is_stated = False
    # "If the user…" under a fixed rule is more likely a silence in words that the table lacks.
    if step.mode == "fixed" and step.link in ("unmarked", "baseline") and step.kinds & k.USER and step.kinds & k.IF:
        step.mode_is_stated, step.doubt = False, WHICH_MODE
