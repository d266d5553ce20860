"""Which sentences are worth reading closely, and which of those still look like a rule when the reading is done."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sopguard_validators.timers.rules.conditions import may_hide_a_condition
from sopguard_validators.timers.rules.parts import parts_of
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_AMOUNTS = k.WAITS | k.NUMBER | k.SAME
_NOT_OURS = k.THINGS | k.OTHER_SILENCE | k.REFUSED | k.PAST | k.CLOCK | k.WITHIN
_BESIDE_A_WAIT = k.AFTER | k.AT | k.MORE | k.WAIT | k.IF | k.SILENCE | k.TYPICAL | k.STILL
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
    """Sentences that seem to be about timers, and hold something that no step accounts for."""
    claimed = Counter(part.sentence.index for step in steps for part in step.parts)
    hiding = {step.sentence.index for step in steps if may_hide_a_condition(step)}
    beside = {index + offset for index in claimed for offset in (-1, 1)}
    for index in sorted({*suspects, *claimed, *beside, *(index + 1 for index in suspects)} - {-1, len(sentences)}):
        sentence = sentences[index]
        if index in claimed:
            is_loose = index in hiding or _has_spare_number(sentence) or _has_spare_step(sentence, claimed[index])
        elif not (index in suspects or sentence.statement.possible & _AMOUNTS) or sentence.kinds & _NOT_OURS:
            continue
        else:
            is_led = index - 1 in suspects and _is_led(sentence, sentences[index - 1])
            is_loose = is_led or _looks_timed(sentence) or (index in beside and _looks_like_a_step(sentence))
            is_loose = is_loose or (not steps and _names_a_baseline(sentence))
        if is_loose:
            yield sentence


def _has_blank(sentence: Sentence) -> bool:
    return "{" in sentence.statement.words or "??" in sentence.statement.folded


def _has_spare_number(sentence: Sentence) -> bool:
    """A bare number that is no label and no part of a message may be one more step."""
    run = sentence.statement.run
    for index, cue in run.each(k.NUMBER) if sentence.kinds & k.NUMBER else ():
        is_inert = run.previous(index, k.STEP | k.NOT | k.LABEL, 0) or run.previous(index, k.SAY, 4)
        is_restated = run.near(index, k.TOTAL, 1) or run.next(index, k.TIMER | k.NOUNS | k.DURATION | k.STEP, 0)
        if cue.start > 1 and not (is_inert or is_restated) and run.near(index, _BESIDE_A_WAIT, 2):
            return True
    return False


def _has_spare_step(sentence: Sentence, steps: int) -> bool:
    """More of its waits have a timer's action beside them than were read as steps."""
    if len(sentence.statement.durations) <= steps:
        return False
    return sum(bool(part.wait and part.kinds & k.TYPICAL) for part in parts_of(sentence)) > steps


def _looks_timed(sentence: Sentence) -> bool:
    said = sentence.kinds
    if not said & (k.WAITS | k.NUMBER):  # "close_after: ${MINUTES}"
        return bool(said & (k.ENDINGS | k.REMIND) and said & k.AFTER and not said & k.QUOTE and _has_blank(sentence))
    if not said & (k.IDLE | k.START):
        return bool(said & k.VAGUE and said & k.CHAT and said & (k.AFTER | k.IF))
    if said & k.DURATION:
        return bool(said & (k.TYPICAL | k.TIMER | k.USER | k.CHAT))
    return bool(said & k.TYPICAL or (said & k.VAGUE and said & (k.USER | k.WAIT)))


def _looks_like_a_step(sentence: Sentence) -> bool:
    """Next to a step, less will do."""
    said = sentence.kinds
    if said & k.DURATION:
        return bool(said & (k.TYPICAL | k.CHAINS | k.FIXED | k.TIMER | k.CHAT) and not said & (k.FROM_EVENT | k.BEFORE))
    if said & (k.NUMBER | k.COUNT):
        return bool(said & k.ENDINGS and said & (k.IF | k.TIMER | k.AT | k.CHAT))
    return bool(said & (k.SECOND | k.THIRD) and said & (k.REMIND | k.ENDINGS) and said & k.CHAT)


def _names_a_baseline(sentence: Sentence) -> bool:
    """It says what the waits count from, in an SOP where no wait was found."""
    said = sentence.kinds
    return bool(said & k.LAST_MESSAGE and said & k.TIMER) or said & k.FIXED == k.FIXED


def _is_led(sentence: Sentence, before: Sentence) -> bool:
    """A wait just after a lead-in about silence."""
    if not sentence.kinds & k.DURATION or not before.kinds & k.IDLE or before.kinds & (_NOT_OURS | k.WAITS):
        return False
    return bool(sentence.kinds & k.TYPICAL) or before.line == sentence.line or before.introduces
