"""Settle a sentence's bare numbers: a count of repeats, a wait that lost its unit, or neither."""

from collections.abc import Sequence
from functools import lru_cache

from sopguard_validators.languages.tables import languages
from sopguard_validators.text.durations import UNIT_SECONDS
from sopguard_validators.timers.cues import (
    BREAKS,
    ENDINGS,
    Cue,
    first_of,
    following,
    kinds,
    kinds_of,
    preceding,
)

_OPENS_WAIT = kinds("after", "at", "within", "more", "wait", "every", "total", "silence", "reply")
_ENDS_WAIT = BREAKS | ENDINGS | kinds("more", "later", "after", "lack", "total", "say", "quote", "if", "at")
_COUNTED = kinds("times", "remind", "reply")
_BLANK_ENDS = frozenset("]}>?…")
_DAYTIME = frozenset(("am", "pm"))


def settle(cues: list[Cue], words: Sequence[str]) -> None:
    has_duration = bool(first_of(cues, kinds("duration")))
    for index in reversed(range(len(cues))):
        cue = cues[index]
        if cue.kinds & kinds("twice", "thrice"):
            cue.value = 2 if "twice" in cue.kinds else 3
            cue.become("count")
        elif "clock" in cue.kinds or ("number" in cue.kinds and _DAYTIME.intersection(words[cue.end : cue.end + 1])):
            _clock(cues, index, has_duration)
        elif "number" in cue.kinds:
            _number(cues, index, words)
    _blank(cues, words)


def _clock(cues: list[Cue], index: int, has_duration: bool) -> None:
    """Beside a real wait, 18:00 is the time of day that the rule applies. Beside a stopwatch, it may be the wait."""
    if has_duration:
        cues[index].become("qualifier")
    elif "clock" in cues[index].kinds and kinds_of(cues) & kinds("timer", "silence"):
        cues[index].become("duration", "clock")
        cues[index].unit = 1


def _number(cues: list[Cue], index: int, words: Sequence[str]) -> None:
    cue = cues[index]
    before, after = kinds_of(preceding(cues, index, 0)), kinds_of(following(cues, index, 0))
    counted = first_of(following(cues, index, 2), _COUNTED | BREAKS | kinds("duration", "lack", "not", "after"))
    if (counted and counted.kinds & _COUNTED) or "times" in before:
        cue.become("count")
        return
    listed = following(cues, index, 3)
    partner = first_of(listed, kinds("duration"))
    gap = [other for other in listed if partner and other.start < partner.start]
    in_a_list = (
        partner and gap and gap[-1].end == partner.start and kinds_of(gap) <= kinds("comma", "and", "at", "after")
    )
    stands_alone = cue.end == len(words) or after & _ENDS_WAIT
    labelled = "comma" in before and first_of(preceding(cues, index, 4), kinds("timer", "silence", "wait"))
    if partner and in_a_list and after & BREAKS and words[cue.end] not in "|:)-":
        cue.become("duration")
        cue.unit = partner.unit
        cue.value *= partner.unit or 1
    elif "cap" in before and stands_alone:
        cue.become("count")
    elif stands_alone and (before & _OPENS_WAIT or after & kinds("more", "later", "total", "lack") or labelled):
        cue.become("duration")
        cue.unit = named_unit(words[max(0, cue.start - 6) : cue.start]) if labelled else 0
        cue.value *= cue.unit or 1


def _blank(cues: list[Cue], words: Sequence[str]) -> None:
    """A unit with a gap where its number should be: "[TBD] minutes", "after ___ minutes"."""
    if _BLANK_ENDS.isdisjoint(words) and not first_of(cues, kinds("after")):
        return
    covered = {index for cue in cues for index in range(cue.start, cue.end)}
    opens = {cue.end for cue in cues if "after" in cue.kinds}
    for index in range(1, len(words)):
        is_gap = words[index - 1] in _BLANK_ENDS or index in opens
        if is_gap and index not in covered and named_unit(words[index : index + 2], first_only=True):
            opening = max((at for at in range(max(0, index - 8), index) if words[at] in "[{<"), default=index)
            cues[:] = [cue for cue in cues if not opening <= cue.start <= index]
            cues.append(Cue(opening, index + 1, kinds("vague")))
            cues.sort(key=lambda cue: cue.start)
            return


def named_unit(words: Sequence[str], *, first_only: bool = False) -> int:
    """The seconds in a unit that is named without a number, as a column or a key does, or 0."""
    starts = range(1 if first_only else len(words))
    return next(filter(None, (_unit(tuple(words[start : start + 2])) for start in starts)), 0)


@lru_cache(maxsize=1 << 12)
def _unit(words: tuple[str, ...]) -> int:
    for language in languages():
        if (found := language.units.match(words, 0)) and found[1].split()[0] in UNIT_SECONDS:
            return UNIT_SECONDS[found[1].split()[0]]
    return 0
