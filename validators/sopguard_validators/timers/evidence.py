"""Decide whether a wait belongs to a timeout rule. Most durations in an SOP are business facts or staff targets."""

from enum import Enum, auto

from sopguard_validators.timers.cues import ACTIONS, ENDINGS, Kinds, kinds
from sopguard_validators.timers.parts import Part
from sopguard_validators.timers.steps import FIXED, IDLE, Step, actions_of, mode_of

_DEFINITE = ENDINGS | kinds("remind")
_CONTINUES = kinds("from_previous", "from_reminder", "before_end", "still", "then", "total", "wait", "every", "more")
_ELSEWHERE = kinds("thing", "within", "from_event", "announced")


class Evidence(Enum):
    NONE = auto()
    WEAK = auto()
    """It may be a timeout rule: the rules engine gives up, and a model's reading goes to review."""
    STRONG = auto()


def weigh(part: Part, frame: Kinds, previous: Step | None, presumed: bool) -> Evidence:
    """`frame` is what the heading and lead-in say; `previous` is a step that stands just before."""
    said = part.kinds
    acts = bool(actions_of(part))
    if "refused" in said and not said & ACTIONS:
        return Evidence.WEAK if presumed and said & kinds("until", "before", "unless") else Evidence.NONE
    if not said & IDLE:
        if "other_silence" in said or ("thing_action" in said and not acts):
            return Evidence.NONE
        if "thing_silence" in said:
            return Evidence.WEAK if "remind" in said or (presumed and acts) else Evidence.NONE
    if not part.wait:
        return Evidence.STRONG
    if "vague" in part.wait.kinds:
        return _of_vague_wait(part, frame, previous)
    if said & IDLE:
        return _of_silence(part, acts, presumed)
    found = _of_context(part, frame, previous, acts)
    if found is Evidence.NONE and presumed and (said & _DEFINITE or "maybe_silence" in said or (acts and previous)):
        return Evidence.WEAK
    return found


def _of_silence(part: Part, acts: bool, presumed: bool) -> Evidence:
    said = part.kinds
    if acts:
        is_elsewhere = "thing" in part.sentence.kinds and not part.sentence.kinds & kinds("user", "chat", "party")
        return Evidence.WEAK if is_elsewhere and said & ENDINGS and "thing_action" in said else Evidence.STRONG
    if said & kinds("thing", "thing_action") or part.sentence.kinds & kinds("refused", "thing_action"):
        return Evidence.WEAK if presumed and "user" in said and "refused" not in part.sentence.kinds else Evidence.NONE
    return Evidence.STRONG


def _of_vague_wait(part: Part, frame: Kinds, previous: Step | None) -> Evidence:
    said = part.kinds
    about_silence = (part.sentence.kinds | frame) & IDLE
    if about_silence and (said & _DEFINITE or (said & ACTIONS and part.sentence.kinds & IDLE)):
        return Evidence.STRONG
    if (
        said & _DEFINITE
        and not said & kinds("thing")
        and (previous or ("close" in said and "chat" in said) or said & FIXED)
    ):
        return Evidence.STRONG
    return Evidence.NONE


def _of_context(part: Part, frame: Kinds, previous: Step | None, acts: bool) -> Evidence:
    """A wait with no silence beside it."""
    said, sentence = part.kinds, part.sentence
    same_sentence = previous is not None and previous.parts[-1].sentence is sentence
    if mode_of(said) == "fixed":
        return _of_fixed(said, acts)
    if said & kinds("from_reminder", "before_end") and acts and "thing" not in said:
        return (
            Evidence.STRONG if previous or said & ENDINGS or "chat" in said or "before_end" in said else Evidence.WEAK
        )
    framed = bool(frame & (IDLE | FIXED | kinds("timer")) or sentence.kinds & IDLE or sentence.kinds & FIXED)
    if previous or framed:
        on_its_line = previous is not None and previous.parts[-1].sentence.line == sentence.line
        continues = bool(said & _CONTINUES)
        if acts and (continues or same_sentence or not said & _ELSEWHERE or (on_its_line and said & _DEFINITE)):
            is_plain = framed or continues or on_its_line or said & _DEFINITE
            return Evidence.STRONG if is_plain else Evidence.WEAK
        if (
            not acts
            and "thing" not in said
            and (continues or (same_sentence and "within" not in said) or sentence.role == "row")
        ):
            return Evidence.STRONG if framed or on_its_line or said & kinds("wait", "from_previous") else Evidence.NONE
        if not acts and framed and not said & _ELSEWHERE and (said & kinds("after", "afterward", "at", "timer")):
            return Evidence.STRONG
    if "maybe_silence" in said and acts and "thing" not in said:
        return Evidence.WEAK
    if "close" in said and "chat" in said and "from_event" not in said:
        return Evidence.WEAK
    if said & _DEFINITE and not sentence.kinds & _ELSEWHERE and said & kinds("after", "afterward", "every"):
        return Evidence.WEAK
    return (
        Evidence.WEAK
        if "timer" in said and "thing" not in sentence.kinds and not said & _ELSEWHERE and "chat" in said
        else Evidence.NONE
    )


def _of_fixed(said: Kinds, acts: bool) -> Evidence:
    if acts:
        is_a_target = "within" in said and not said & ENDINGS
        return Evidence.NONE if is_a_target else Evidence.STRONG
    return Evidence.NONE if said & kinds("thing", "within") else Evidence.STRONG
