"""What still looks like part of a timeout rule when the reading is done.

A word that the tables lack can hide a whole step, so a reading is sure only if it leaves nothing of the kind over.
"""

from collections.abc import Iterator, Sequence

from sopguard_validators.timers.rules.parts import parts_of
from sopguard_validators.timers.rules.resemblance import most_resemblance, resemblance
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.rules.suspects import is_plain_business
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_NOT_OURS = k.THINGS | k.OTHER_SILENCE | k.REFUSED | k.PAST | k.CLOCK | k.WITHIN
_BESIDE_A_WAIT = k.AFTER | k.AT | k.MORE | k.WAIT | k.IF | k.SILENCE | k.TYPICAL | k.STILL
_LEADS_A_WAIT = k.AFTER | k.AT | k.WAIT | k.FROM_PREVIOUS | k.MORE
_ENOUGH_RESEMBLANCE = 7


def find_loose_ends(sentences: Sequence[Sentence], suspects: set[int], steps: Sequence[Step]) -> list[Sentence]:
    """Sentences that seem to be about timers, and hold something that no step accounts for."""
    claimed = {part.sentence.index for step in steps for part in step.parts}
    loose = {
        *_half_read(steps),
        *_passed_over(sentences, suspects, claimed),
        *_with_an_unclaimed_wait(sentences, steps, claimed),
    }
    loose -= {part.sentence for step in steps if step.is_conditional for part in step.parts}
    return list(loose)


def _half_read(steps: Sequence[Step]) -> Iterator[Sentence]:
    followed = {step.follows for step in steps}
    yield from (step.sentence for step in steps if _is_half_read(step, step in followed))
    for sentence in {part.sentence for step in steps for part in step.parts}:
        if _has_spare_number(sentence) or _has_spare_unit(sentence):
            yield sentence


def _passed_over(sentences: Sequence[Sentence], suspects: set[int], claimed: set[int]) -> Iterator[Sentence]:
    beside = {index + offset for index in claimed for offset in (-1, 1)}
    led = {index + 1 for index in suspects}
    for index in (suspects | beside | led) - claimed - {-1, len(sentences)}:
        sentence = sentences[index]
        is_worth_reading = index in suspects or sentence.statement.possible & k.AMOUNTS
        if not is_worth_reading or is_plain_business(sentence) or sentence.kinds & _NOT_OURS:
            continue
        is_led = index in led and _is_led(sentence, sentences[index - 1])
        is_a_neighbour = index in beside and _looks_like_a_step(sentence)
        if is_led or is_a_neighbour or _looks_timed(sentence) or (not claimed and _names_a_baseline(sentence)):
            yield sentence


def _with_an_unclaimed_wait(
    sentences: Sequence[Sentence], steps: Sequence[Step], claimed: set[int]
) -> Iterator[Sentence]:
    waits = {(step.sentence, step.parts[0].wait) for step in steps}
    for sentence in sentences:
        possible = sentence.statement.possible
        if not possible & k.WAITS or is_plain_business(sentence):
            continue
        needed = _ENOUGH_RESEMBLANCE - _nearness(sentences, sentence, claimed)
        if most_resemblance(possible) >= needed and sentence.kinds & k.WAITS:
            unclaimed = (part for part in parts_of(sentence) if (sentence, part.wait) not in waits)
            if any(resemblance(part) >= needed for part in unclaimed):
                yield sentence


def _nearness(sentences: Sequence[Sentence], sentence: Sentence, claimed: set[int]) -> int:
    """What its place adds: steps stand together, and an SOP with no step at all is likelier to be hiding one."""
    if sentence.index in claimed:
        return 5
    neighbours = [sentences[index] for index in (sentence.index - 1, sentence.index + 1) if index in claimed]
    if any(neighbour.line == sentence.line for neighbour in neighbours):
        return 5
    return 2 if neighbours else 0 if claimed else 3


def _is_half_read(step: Step, is_followed: bool) -> bool:
    """It may have a condition, or an ending in words that the tables lack."""
    unknown_words = step.parts[-1].unknown_words
    if step.may_be_conditional:
        return True
    if not step.actions:
        return not step.is_certain and bool(step.kinds & k.FIXED) and unknown_words > 1
    if step.ends or is_followed or not unknown_words:
        return False
    return not step.action_is_stated or bool(step.kinds & k.STAFF)


def _has_spare_number(sentence: Sentence) -> bool:
    """A bare number that is no label and no part of a message may be one more step."""
    run = sentence.statement.run
    for index, cue in run.each(k.NUMBER) if sentence.kinds & k.NUMBER else ():
        is_a_label = cue.start <= 1 or run.previous(index, k.STEP | k.NOT | k.LABEL | k.FROM_REMINDER, 0)
        is_in_a_message = run.previous(index, k.SAY, 4)
        is_restated = run.near(index, k.TOTAL, 1) or run.next(index, k.TIMER | k.NOUNS | k.DURATION | k.STEP, 0)
        if not (is_a_label or is_in_a_message or is_restated) and run.near(index, _BESIDE_A_WAIT, 2):
            return True
    return False


def _has_spare_unit(sentence: Sentence) -> bool:
    """A unit whose amount could not be read: "on reaching the full hour"."""
    leads = [cue.end for _, cue in sentence.statement.run.each(_LEADS_A_WAIT)]
    return any(0 <= at - lead <= 3 for at, _ in sentence.statement.bare_units for lead in leads)


def _looks_timed(sentence: Sentence) -> bool:
    said = sentence.kinds
    if not said & (k.WAITS | k.NUMBER):  # "close_after: ${MINUTES}"
        return bool(said & (k.ENDINGS | k.REMIND) and said & k.AFTER and not said & k.QUOTE and sentence.has_blank)
    if not said & (k.IDLE | k.FIXED):
        return bool(said & k.VAGUE and said & k.CHAT and said & (k.AFTER | k.IF))
    if said & k.DURATION:
        return bool(said & (k.TYPICAL | k.TIMER | k.USER | k.CHAT))
    return bool(said & k.TYPICAL or (said & k.VAGUE and said & (k.USER | k.WAIT | k.IF | k.AFTER)))


def _looks_like_a_step(sentence: Sentence) -> bool:
    """Next to a step, less will do."""
    said = sentence.kinds
    if said & k.DURATION:
        return bool(said & (k.TYPICAL | k.CHAINS | k.FIXED | k.CHAT) and not said & k.BEFORE)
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
