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
_ENDS_WAIT = (
    BREAKS | ENDINGS | kinds("more", "later", "after", "lack", "total", "say", "quote", "if", "at", "cap", "bye")
)
_COUNTED = kinds("times", "remind", "reply")
_BLANK_ENDS = frozenset("]}>?…")
_INTERVALS = kinds("duration", "vague", "number", "same")
_NEARBY = 60
_USUAL_REPEATS = 6
_DAYTIME = frozenset(("am", "pm"))


def settle(cues: list[Cue], words: Sequence[str]) -> None:
    has_duration = bool(first_of(cues, kinds("duration")))
    for index in reversed(range(len(cues))):
        cue = cues[index]
        if cue.kinds & kinds("twice", "thrice"):
            cue.value = 2 if "twice" in cue.kinds else 3
            cue.become("count")
        elif "clock" in cue.kinds or ("number" in cue.kinds and _DAYTIME.intersection(words[cue.end : cue.end + 1])):
            _clock(cue, words, has_duration)
        elif "same" in cue.kinds and not first_of(
            [*following(cues, index, 2), *preceding(cues, index, 2)], kinds("duration")
        ):
            cue.become("duration", "same", "from_previous")
        elif "number" in cue.kinds:
            _number(cues, index, words)
        elif "every" in cue.kinds and not first_of(
            [*following(cues, index, 2), *preceding(cues, index, 2)], _INTERVALS
        ):
            cue.become()  # "every customer"
    _blank(cues, words)


def _clock(cue: Cue, words: Sequence[str], has_duration: bool) -> None:
    """Beside a real wait, 18:00 is the time of day that the rule applies. Alone, it may be a stopwatch's reading."""
    if has_duration:
        cue.become("qualifier")
    elif "clock" in cue.kinds:
        cue.kinds = kinds("duration") if words[cue.start].startswith("00:") else kinds("duration", "clock")
        cue.unit = 1


def _number(cues: list[Cue], index: int, words: Sequence[str]) -> None:
    cue = cues[index]
    before, after = kinds_of(preceding(cues, index, 0)), kinds_of(following(cues, index, 0))
    counted = first_of(following(cues, index, 2), _COUNTED | BREAKS | kinds("duration", "lack", "not", "after"))
    if cue.start <= 1 and "mark" in before and "times" in after or "step" in before:  # "article 7"
        return
    if (counted and counted.kinds & _COUNTED) or "times" in before:
        cue.become("count")
        return
    if words[cue.end : cue.end + 1] == ["'"]:  # 5' is five minutes
        cue.become("duration")
        cue.value, cue.unit = cue.value * 60, 60
        return
    listed = following(cues, index, 3)
    partner = first_of(listed, kinds("duration"))
    gap = [other for other in listed if partner and other.start < partner.start]
    in_a_list = (
        partner and gap and gap[-1].end == partner.start and kinds_of(gap) <= kinds("comma", "and", "at", "after")
    )
    stands_alone = cue.end == len(words) or after & _ENDS_WAIT
    if (
        "more" in before
        and not after & kinds("thing", "user")
        and first_of(preceding(cues, index, 3), kinds("after", "if", "wait"))
    ):
        stands_alone = True
    labelled = "comma" in before and first_of(preceding(cues, index, 4), kinds("timer", "silence", "wait"))
    if partner and ("between" in before or kinds_of(gap) & kinds("vague")):
        partner.become("vague")
    elif partner and partner.start == cue.end + 1 and partner.value == cue.value * partner.unit:  # "de 5 en 5 minutos"
        cue.become("every")
    elif partner and in_a_list and after & BREAKS and words[cue.end] not in "|:)-":
        cue.become("duration")
        cue.unit = partner.unit
        cue.value *= partner.unit or 1
    elif (stands_alone and "cap" in before) or (
        not before & kinds("after", "more", "wait") and _is_the_count(cues, cue)
    ):
        cue.become("count")
    elif stands_alone and (before & _OPENS_WAIT or after & kinds("more", "later", "total", "lack") or labelled):
        cue.become("duration")
        cue.unit = named_unit(words[max(0, cue.start - 6) : cue.start]) if labelled else 0
        cue.value *= cue.unit or 1


def _is_the_count(cues: list[Cue], number: Cue) -> bool:
    """ "Every 10 minutes, three in all": a repeat needs a count, and this is the only number to hand."""
    said = kinds_of(cues[:_NEARBY])
    return "every" in said and not said & kinds("count", "twice", "thrice") and 2 <= number.value <= _USUAL_REPEATS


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
