"""Which sentences are worth reading closely, and which of those still look like a rule when the reading is done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sopguard_validators.timers.rules.parts import parts_of
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_AMOUNTS = k.WAITS | k.NUMBER | k.SAME
_NOT_OURS = k.THINGS | k.OTHER_SILENCE | k.REFUSED | k.PAST | k.WITHIN | k.CLOCK
_LEAD_IN = 3
"""How many sentences before a wait can frame it."""


def find_suspects(sentences: Sequence[Sentence]) -> set[int]:
    """The index of each sentence whose words could make a timeout rule, or frame a wait that follows."""
    suspects = set()
    next_amount = len(sentences) + _LEAD_IN
    for sentence in reversed(sentences):
        index, possible = sentence.index, sentence.statement.possible
        next_amount = index if possible & _AMOUNTS else next_amount
        could_matter = next_amount - index <= _LEAD_IN or possible & (k.ENDINGS | k.REMIND)
        is_unfinished = possible & k.ENDINGS and _has_blank(sentence)
        if (could_matter and _could_frame(possible)) or is_unfinished or _could_act(possible, index + 1 in suspects):
            suspects.add(index)
    return suspects


def _could_frame(possible: Kinds) -> bool:
    negates_or_dates_a_reply = possible & k.REPLY and possible & (k.NOT | k.NOT_AFTER | k.DONT | k.LACK | k.LAST)
    dates_the_chat = possible & (k.BEGIN | k.LAST) and possible & (k.AFTER | k.AFTERWARD | k.CHAT | k.USER)
    frames = k.SILENCE | k.START | k.REGARDLESS | k.TIMER | k.RESTART | k.STACKED
    return bool(possible & frames or negates_or_dates_a_reply or dates_the_chat)


def _could_act(possible: Kinds, precedes_a_suspect: bool) -> bool:
    if not possible & _AMOUNTS:
        return precedes_a_suspect and bool(possible & (k.ENDINGS | k.WAIT | k.TOTAL) and possible & k.COMMA)
    if (
        possible & (k.TYPICAL | k.RUNNING)
        or (possible & k.WAIT and possible & k.REPLY)
        or (possible & k.CAP and possible & k.CHAT)
    ):
        return True
    is_addressed = possible & k.USER and possible & (k.IF | k.NOT | k.LACK)
    return bool(possible & (k.SAY | k.ROUTE | k.STAFF) and is_addressed) or (
        precedes_a_suspect and bool(possible & (k.SAY | k.USER) and possible & k.DURATION)
    )


def find_loose_ends(sentences: Sequence[Sentence], suspects: set[int], steps: Sequence[Step]) -> Iterator[Sentence]:
    """Sentences that seem to be about timers, and hold a number or a blank that no step accounts for."""
    claimed = Counter(part.sentence.index for step in steps for part in step.parts)
    examined = suspects.union(claimed)
    for index in sorted(examined.union(index + 1 for index in examined) - {len(sentences)}):
        sentence = sentences[index]
        if index in claimed:
            if _has_spare_number(sentence) or _has_spare_step(sentence, claimed[index]):
                yield sentence
        elif (sentence.statement.possible & _AMOUNTS or _has_blank(sentence)) and not sentence.kinds & _NOT_OURS:
            is_led = index - 1 in examined and _is_led(sentence, sentences[index - 1], index - 1 in claimed)
            if is_led or _looks_timed(sentence):
                yield sentence


def _has_blank(sentence: Sentence) -> bool:
    return "{" in sentence.statement.words or "??" in sentence.statement.folded


def _has_spare_number(sentence: Sentence) -> bool:
    """A bare number after "at" or "another" may be one more step."""
    return bool(sentence.kinds & k.NUMBER) and any(
        cue.kinds & k.NUMBER and before.end == cue.start and before.kinds & (k.AFTER | k.MARK | k.MORE | k.WAIT)
        for before, cue in pairwise(sentence.statement.run.cues)
    )


def _has_spare_step(sentence: Sentence, steps: int) -> bool:
    """More of its waits have a timer's action beside them than were read as steps."""
    if len(sentence.statement.durations) <= steps:
        return False
    return sum(bool(part.wait and part.kinds & k.TYPICAL) for part in parts_of(sentence)) > steps


def _looks_timed(sentence: Sentence) -> bool:
    said = sentence.kinds
    if not said & (k.DURATION | k.NUMBER):  # "close_after: ${MINUTES}"
        return bool(said & (k.ENDINGS | k.REMIND) and said & k.AFTER and not said & k.QUOTE and _has_blank(sentence))
    if not said & (k.IDLE | k.START):
        return False
    if said & k.DURATION:
        return bool(said & (k.TYPICAL | k.TIMER | k.USER | k.CHAT))
    return bool(said & (k.ENDINGS | k.REMIND) and said & (k.TIMER | k.AFTER | k.BEFORE))


def _is_led(sentence: Sentence, before: Sentence, before_is_a_step: bool) -> bool:
    said = sentence.kinds
    if not said & k.DURATION and not (said & k.NUMBER and before_is_a_step):
        return False
    if before_is_a_step:
        return before.line == sentence.line and bool(said & (k.TYPICAL | k.CHAINS | k.THEN))
    if not before.kinds & k.IDLE or before.kinds & (_NOT_OURS | k.WAITS):
        return False
    return bool(said & k.TYPICAL) or before.line == sentence.line or before.introduces
