"""What the second opinion does to the tables' reading: it clears doubts that it does not share, and adds its own."""

from collections.abc import Iterator, Sequence

from sopguard_validators.timers.opinion.judging import Backing
from sopguard_validators.timers.opinion.thresholds import FIRM, LIKELY, PLAUSIBLE, UNLIKELY
from sopguard_validators.timers.rules.sequence import Passage
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.rules.wording import Wording
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_HINTS = k.DURATION | k.SILENCE | k.REPLY
_SETS_A_WAIT = k.IDLE | k.FIXED | k.CHAINS | k.USER | k.CHAT | k.NEGATORS | k.AFTER | k.AFTERWARD | k.IF | k.BEFORE_END
_FEW_WORDS = 3


def clear_doubts(steps: Sequence[Step], backing: Backing) -> None:
    """It weighs only the waits that it is shown, so a doubt about a count, a condition or a further step stands."""
    for step in steps if backing.chance >= FIRM else ():
        is_beyond_it = step.ambiguity or step.repeats or step.may_hide_a_step or step.may_be_conditional
        if step.doubt and step.actions and not step.is_conditional and not is_beyond_it:
            step.doubt, step.is_certain = None, True


def shared_loose_ends(found: Sequence[Sentence], backing: Backing) -> Iterator[Sentence]:
    """Those of the tables' loose ends that it does not take for business."""
    least = PLAUSIBLE if backing.chance >= FIRM else UNLIKELY
    return (sentence for sentence in found if sentence.statement.timeliness >= least)


def disputed(backing: Backing) -> list[Sentence]:
    """Where it reads a wait otherwise than the tables do. The more words they lack, the more backing they need."""
    part = backing.weakest
    if not part or backing.chance >= (LIKELY if part.unknown_words > _FEW_WORDS else PLAUSIBLE):
        return []
    return [part.sentence] if part.kinds & (k.DURATION | k.IDLE | k.TYPICAL) else []


def untraced(steps: Sequence[Step]) -> list[Sentence]:
    """For a schedule that it cannot trace. It is not shown a row whose unit is in the header, so that is no fault."""
    return [step.sentence for step in steps if step.sentence.statement.durations][:1]


def overlooked(sentences: Sequence[Sentence], passages: Sequence[Passage], wording: Wording) -> Iterator[Sentence]:
    """Sentences that it takes to be about timeouts, and of which the tables made nothing."""
    steps = (step for passage in passages for step in passage.steps)
    read = {part.sentence for step in steps if step.is_certain or step.doubt for part in step.parts}
    remarks = {*wording.framing, *wording.optional, *(each.span for passage in passages for each in passage.remarks)}
    for sentence in sentences:
        statement = sentence.statement
        if statement.possible & _HINTS and sentence not in read and statement.timeliness >= LIKELY:
            is_a_remark = sentence.span in remarks and not statement.durations
            if not is_a_remark and _speaks_of_waiting(sentence):
                yield sentence


def _speaks_of_waiting(sentence: Sentence) -> bool:
    """Among the hundreds of lines of a long prompt, the weights alone would always find a few."""
    said = sentence.kinds
    if said & (k.REFUSED | k.PAST) or sentence.introduces:
        return False
    if said & k.DURATION:
        return bool(said & _SETS_A_WAIT)
    return bool(said & k.IDLE and said & (k.VAGUE | k.ENDINGS | k.REMIND) and not said & (k.THINGS | k.BEFORE))
