"""Make one schedule of all the firings: drop what is only said twice, and note where the SOP contradicts itself."""

from collections.abc import Iterable, Sequence

from sopguard_validators.contract.config import Action, Mode
from sopguard_validators.contract.findings import quote
from sopguard_validators.text.durations import describe
from sopguard_validators.timers.rules.steps import WHICH_MODE, Step
from sopguard_validators.timers.rules.timeline import Expected, place
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_ANY_ACTION: tuple[Action, ...] = ("message", "close", "handoff")


def expected_firings(steps: Sequence[Step], sentences: Sequence[Sentence]) -> list[Expected]:
    """In the SOP's order. `sentences` are all those that may speak of timers, whether or not they gave a step."""
    _excuse_introductions(steps)
    firings = _merge_restatements(_resolve_actionless(place(steps)))
    _note_conflicts(firings)
    _note_denials(firings, sentences)
    _note_open_questions(steps, sentences)
    return firings


def _excuse_introductions(steps: Sequence[Step]) -> None:
    """To say "remind silent customers" is no ambiguous rule, if another sentence gives the reminder's wait."""
    timed = {step.actions[:1] for step in steps if step.seconds is not None}
    for step in steps:
        wait = step.parts[0].wait
        is_a_further_step = (
            step.follows and step.follows.seconds and step.kinds & (k.STILL | k.THEN | k.SECOND | k.MORE)
        )
        if step.seconds is None and not (wait and wait.value) and step.actions[:1] in timed and not is_a_further_step:
            step.ambiguity = None


def _resolve_actionless(firings: list[Expected]) -> list[Expected]:
    """A wait with no action is fine as a restatement or as a link in a chain. Otherwise its action is unknown."""
    acted = {(firing.mode, delay): firing for firing in firings if firing.actions for delay in firing.delays}
    latest = dict(sorted(acted))
    extended = {firing.after for firing in firings}
    followed = {firing.step.follows for firing in firings}
    for firing in firings:
        step = firing.step
        if firing.actions:
            continue
        is_midway = step in followed and firing.delay < latest.get(firing.mode, 0)
        if same := acted.get((firing.mode, firing.delay)):
            same.restated_by.append(step)
            if len(same.delays) > 1 and step.link == "baseline":  # "(30 minutes in all)" settles a doubt
                same.delays, same.step.doubt = (firing.delay,), None
        elif firing in extended and step.parts[0].unknown_words <= (2 if step.kinds & k.WAIT else 0):
            continue
        elif step.is_certain and is_midway and step.parts[0].unknown_words:
            step.assume_message()  # anything else would end the conversation too soon
            firing.actions = step.actions
        elif firing.mode == "idle" or firing.after or firing in extended:
            firing.actions, firing.is_optional = _ANY_ACTION, True
            step.doubt, step.is_certain = "what happens then: a message, a close or a handoff?", False
        else:
            step.is_certain = False
    return [firing for firing in firings if firing.actions]


def _merge_restatements(firings: list[Expected]) -> list[Expected]:
    """A rule said twice fires once, and a goodbye at the moment of a close is that close."""
    merged: dict[tuple[Mode, float], Expected] = {}
    dropped = set()
    for firing in sorted(firings, key=lambda firing: (firing.is_optional, not firing.ends)):
        first = merged.setdefault((firing.mode, firing.delay), firing)
        if first is not firing and _is_the_same_event(first, firing):
            first.restated_by.append(firing.step)
            first.step.messages = first.step.messages or firing.step.messages
            dropped.add(firing)
    kept = [firing for firing in firings if firing not in dropped]
    return sorted(kept, key=lambda firing: (firing.step.sentence.index, firing.step.parts[0].run.start))


def _is_the_same_event(first: Expected, other: Expected) -> bool:
    if first.ends or other.ends:
        return not other.ends or other.actions[0] == first.actions[0]
    source = first.step.sentence.source
    return len({firing.step.messages[0].of(source) for firing in (first, other) if firing.step.messages}) < 2


def _note_conflicts(firings: list[Expected]) -> None:
    """Nothing fires after a close or a handoff, so an SOP that puts a step there contradicts itself."""
    endings = sorted((each for each in firings if each.ends and not each.step.doubt), key=lambda each: each.delay)
    earliest = {ending.mode: ending for ending in reversed(endings)}.values()
    for firing in firings:
        if firing.delay <= 0 and firing.step.is_certain:
            firing.step.ambiguity = "when is it due? As written, it comes before any time has passed."
        for ending in earliest:
            if ending is not firing and firing.step.is_certain and _cuts_off(ending, firing):
                over = f"By {ending.step.wording} the conversation is over at {describe(ending.delay)}."
                if firing.step.mode_is_stated and ending.step.mode_is_stated:
                    firing.step.ambiguity = f"which rule holds? {over}"
                else:
                    firing.step.doubt = f"{WHICH_MODE} {over}"


def _cuts_off(ending: Expected, firing: Expected) -> bool:
    if ending.mode == firing.mode and firing.ends and ending.delay == firing.delay:
        return True
    return ending.mode in ("fixed", firing.mode) and min(firing.delays) > max(ending.delays)


def _note_denials(firings: list[Expected], sentences: Iterable[Sentence]) -> None:
    """To say "never close within 20 idle minutes" contradicts a close at 5."""
    closes = [firing for firing in firings if firing.mode == "idle" and firing.actions[0] == "close"]
    first = min(closes, key=lambda firing: firing.delay, default=None)
    for sentence in sentences:
        said, durations = sentence.kinds, sentence.statement.durations
        if not first or not said & k.KEPT_OPEN or not durations or sentence is first.step.sentence:
            continue
        longest = max(duration.seconds for duration in durations)
        is_general = said & k.IDLE and not said & (k.QUALIFIER | k.UNLESS | k.THING | k.PAST)
        if is_general and (longest > first.delay or (longest == first.delay and not said & (k.BEFORE | k.UNTIL))):
            first.step.ambiguity = f"which rule holds? {quote(sentence.text)} keeps the conversation open."


def _note_open_questions(steps: Sequence[Step], sentences: Iterable[Sentence]) -> None:
    """The author says, on the line of a rule, that some of it is still to be decided."""
    noted = {
        each.line: each
        for each in sentences
        if each.statement.possible & k.UNSETTLED and each.statement.mentions & k.UNSETTLED
    }
    for step in steps if noted else ():
        if (note := noted.get(step.sentence.line)) and abs(note.index - step.sentence.index) <= 1:
            step.ambiguity = step.ambiguity or f"what was decided? {quote(note.text)} leaves it open."
