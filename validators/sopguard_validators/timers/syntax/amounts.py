"""Settle a sentence's bare numbers: a count of repeats, a wait that lost its unit, or neither."""

from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter

from sopguard_validators.text.durations import unit_at
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run

_OPENS_WAIT = k.AFTER | k.AT | k.WITHIN | k.MORE | k.WAIT | k.EVERY | k.TOTAL | k.SILENCE | k.REPLY
_ENDS_WAIT = (
    k.BREAKS | k.ENDINGS | k.MORE | k.LATER | k.AFTER | k.LACK | k.TOTAL | k.SAY | k.BYE | k.QUOTE | k.IF | k.AT
)
_COUNTED = k.TIMES | k.REMIND | k.REPLY
_BLANK_ENDS = frozenset("]}>?…")
_DAYTIME = frozenset(("am", "pm"))
_USUAL_REPEATS = range(2, 7)
_LONGEST_BLANK = 8
_LONGEST_ASIDE = 16


def settle(sentence: Run, words: Sequence[str], mentions: k.Kinds) -> None:
    # From the right, so that in "at 5, 10 and 15 minutes" each number finds a unit beside it.
    for index in reversed(range(len(sentence.cues))):
        cue = sentence.cues[index]
        if cue.kinds & (k.TWICE | k.THRICE):
            cue.kinds, cue.value = k.COUNT, 2 if cue.kinds & k.TWICE else 3
        elif cue.kinds & k.CLOCK or (cue.kinds & k.NUMBER and not _DAYTIME.isdisjoint(words[cue.end : cue.end + 1])):
            _clock(cue, words, mentions)
        elif cue.kinds & k.NUMBER:
            _number(sentence, index, words, mentions)
        elif cue.kinds & k.SAME and not sentence.near(index, k.DURATION, 2):
            cue.kinds |= k.DURATION | k.FROM_PREVIOUS
        elif cue.kinds & k.EVERY and (
            sentence.next(index, k.NOUNS | k.CHAT, 0) or not sentence.near(index, k.WAITS | k.NUMBER | k.SAME, 2)
        ):
            cue.kinds = 0  # "every customer"
        elif cue.kinds & k.CAP and cue.kinds & k.AT and sentence.previous(index, k.STEP | k.SILENCE, 0):
            cue.kinds = k.AT  # "when it reaches 25" sets no limit on the conversation
    if not mentions & k.EVERY and sentence.kinds & k.EVERY:  # it was found further left than its count
        for _, cue in sentence.each(k.NUMBER):
            cue.kinds = k.COUNT if cue.value in _USUAL_REPEATS else cue.kinds
    if mentions & k.AFTER or not _BLANK_ENDS.isdisjoint(words):
        _blank(sentence, words)
    if mentions & k.DURATION and "(" in words:
        _mute_asides(sentence, words)


def _clock(cue: Cue, words: Sequence[str], mentions: k.Kinds) -> None:
    """Beside a real wait, 18:00 is the time of day that the rule applies. Alone, it may be a stopwatch's reading."""
    if mentions & k.DURATION:
        cue.kinds = k.QUALIFIER
    elif cue.kinds & k.CLOCK:
        cue.kinds, cue.unit = k.DURATION if words[cue.start].startswith("00:") else k.DURATION | k.CLOCK, 1


def _number(sentence: Run, index: int, words: Sequence[str], mentions: k.Kinds) -> None:
    cue = sentence.cues[index]
    follows_a_sign = cue.start == 1 and not index and not words[0].isalnum()
    if follows_a_sign or sentence.previous(index, k.STEP, 0):
        cue.kinds = 0  # "step 2", "§ 4"
        return
    counted = sentence.next(index, _COUNTED | k.BREAKS | k.DURATION | k.LACK | k.NOT | k.AFTER, 2)
    if (counted and counted.kinds & _COUNTED) or sentence.previous(index, k.TIMES, 0):
        cue.kinds = k.COUNT
    elif "'" in words[cue.end : cue.end + 1]:
        _make_wait(cue, 60)
    elif "+" in words[cue.end : cue.end + 1] and not sentence.next(index, k.DURATION, 1):
        return  # "89 + parts"
    elif not _pair_with_duration(sentence, index, words):
        _lone_number(sentence, index, words, mentions)


def _pair_with_duration(sentence: Run, index: int, words: Sequence[str]) -> bool:
    """A number just before a duration shares its unit: as a range, as an interval, or in a list."""
    cue = sentence.cues[index]
    partner = sentence.next(index, k.DURATION, 3)
    if not partner:
        return False
    gap = Run([other for other in sentence.ahead(index, 3) if other.start < partner.start], cue.end, partner.start)
    is_all_glue = sum(other.end - other.start for other in gap.cues if other.kinds & (k.COMMA | k.AND | k.AT | k.AFTER))
    if sentence.previous(index, k.BETWEEN, 0) or gap.kinds & k.VAGUE:
        partner.kinds = k.VAGUE
    elif partner.start == cue.end + 1 and partner.value == cue.value * partner.unit:  # "de 5 en 5 minutos"
        cue.kinds = k.EVERY
    elif (
        is_all_glue >= gap.end - gap.start > 0
        and gap.cues[0].kinds & k.BREAKS
        and (words[cue.end] not in "|:)-" or gap.kinds & k.AND)
    ):
        _make_wait(cue, partner.unit)
    else:
        return False
    return True


def _lone_number(sentence: Run, index: int, words: Sequence[str], mentions: k.Kinds) -> None:
    cue = sentence.cues[index]
    stands_alone = cue.end == len(words) or sentence.next(index, _ENDS_WAIT, 0) or _measures_silence(sentence, index)
    is_further = sentence.previous(index, k.MORE, 0) and sentence.previous(index, k.AFTER | k.IF | k.WAIT, 3)
    is_timed = sentence.previous(index, _OPENS_WAIT, 0) or sentence.next(index, k.MORE | k.LATER | k.TOTAL | k.LACK, 0)
    wants_a_count = mentions & k.EVERY and not mentions & (k.TIMES | k.TWICE | k.THRICE) and cue.value in _USUAL_REPEATS
    is_capped = (
        stands_alone
        and sentence.previous(index, k.CAP, 1)
        and mentions & (k.EVERY | k.REMIND)
        and cue.value in _USUAL_REPEATS
    )
    if is_capped or (wants_a_count and not sentence.previous(index, k.AFTER | k.MORE | k.WAIT, 0)):
        cue.kinds = k.COUNT  # "every 10 minutes, three at most"
    elif sentence.previous(index, k.COMMA, 0) and sentence.previous(index, k.TIMER | k.SILENCE | k.WAIT, 4):
        if stands_alone:  # "idle_timeout_seconds: 300"
            _make_wait(cue, named_unit(words[max(0, cue.start - 6) : cue.start]))
    elif (
        (is_further and not sentence.next(index, k.NOUNS, 0))
        or (stands_alone and is_timed and not sentence.previous(index, k.SAY, 0))
        or (mentions & (k.DURATION | k.TIMER) and _opens_an_ending(sentence, index))
        or (mentions & k.DURATION and _marks_a_later_step(sentence, index))
    ):
        _make_wait(cue, 0)


def _opens_an_ending(sentence: Run, index: int) -> bool:
    """As the 50 in "10 minutes to remind, 50 to close"."""
    cue, following = sentence.cues[index], sentence.next(index, ~(k.TIMER | k.AT), 5)
    opens_its_clause = sentence.previous(index, k.BREAKS, 0) if cue.start else sentence.next(index, k.TIMER, 3)
    return bool(opens_its_clause and following and following.kinds & k.ENDINGS and following.start > cue.end)


def _marks_a_later_step(sentence: Run, index: int) -> bool:
    """As the 7 in "remind at 2 minutes, and at 7 you close" and in "close once it is 7 in total"."""
    if (
        sentence.first(k.EVERY)
        or sentence.next(index, k.NOUNS | k.CHAT | k.TIMER, 0)
        or sentence.previous(index, k.SAY, 2)
    ):
        return False
    acts_at_it = sentence.previous(index, k.MARK | k.BREAKS, 2) and sentence.next(index, k.ACTIONS, 1)
    ends_at_it = sentence.previous(index, k.MARK, 0) and sentence.next(index, k.ENDINGS, 3)
    is_measured = sentence.next(index, k.AFTER | k.SILENCE | k.RUNNING, 0) or sentence.next(index, k.TOTAL, 1)
    return bool(acts_at_it or ends_at_it or (is_measured and sentence.first(k.ENDINGS)))


def _measures_silence(sentence: Run, index: int) -> bool:
    """As in "with 5 of silence", and unlike "after 2 unanswered messages"."""
    silence = sentence.next(index, k.SILENCE, 1)
    return silence is not None and silence.start > sentence.cues[index].end and not silence.kinds & k.IGNORED


def _make_wait(cue: Cue, unit: int) -> None:
    cue.kinds, cue.unit, cue.value = k.DURATION, unit, cue.value * (unit or 1)


def _blank(sentence: Run, words: Sequence[str]) -> None:
    """A unit with a gap where its number should be: "[TBD] minutes", "after ___ minutes"."""
    gaps = {cue.end for _, cue in sentence.each(k.AFTER)} | {
        at + 1 for at, word in enumerate(words) if word in _BLANK_ENDS
    }
    gaps -= {cue.start for cue in sentence.cues}
    unit = next((at for at in sorted(gaps) if unit_at(words, at)), None)
    if unit is not None:
        start = max((at for at in range(max(0, unit - _LONGEST_BLANK), unit) if words[at] in "[{<"), default=unit)
        kept = [cue for cue in sentence.cues if not start <= cue.start <= unit]
        sentence.cues = sorted([*kept, Cue(start, unit + 1, k.VAGUE)], key=attrgetter("start"))


def _mute_asides(sentence: Run, words: Sequence[str]) -> None:
    """In "after 25 minutes (the first 10 included), close", the bracket stands between a wait and its action."""
    for opening, bracket in sentence.each(k.COMMA):
        wait = sentence.previous(opening, k.DURATION, _LONGEST_BLANK) if words[bracket.start] == "(" else None
        if not wait:
            continue
        aside = Run(list(takewhile(lambda cue: words[cue.start] != ")", sentence.ahead(opening, _LONGEST_ASIDE))), 0, 0)
        acts = any(cue.kinds & (k.VERBS | k.QUOTE | k.EVERY | k.OR) and not cue.kinds & k.REPLY for cue in aside.cues)
        amounts = [cue for _, cue in aside.each(k.DURATION | k.NUMBER)]
        if not acts and aside.kinds & (k.TOTAL | k.LAST) and len(amounts) == 1 and not aside.kinds & k.NEGATORS:
            _restate(aside, amounts[0], wait)
        elif not acts and not aside.kinds & k.TOTAL and bracket.start - wait.end <= 3:
            for cue in amounts:
                cue.kinds &= ~(k.DURATION | k.NUMBER)


def _restate(aside: Run, total: Cue, wait: Cue) -> None:
    """The bracket in "after another 10 minutes (30 in all)" is no step, but it says what the wait counts from."""
    for cue in aside.cues:
        cue.kinds = 0
    total.kinds, total.value = k.RESTATED, total.value * (1 if total.unit else wait.unit)


def named_unit(words: Sequence[str]) -> int:
    """The seconds in a unit that is named without a number, as a column or a key does, or 0."""
    return next(filter(None, (unit_at(words, start) for start in range(len(words)))), 0)
