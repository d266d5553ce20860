"""How much say the second opinion has. It never makes a timer and never holds a model's draft."""

from collections.abc import Sequence

from sopguard_validators.timers.opinion.judging import Backing
from sopguard_validators.timers.opinion.weights import T
from sopguard_validators.timers.rules.sequence import Passage
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.rules.wording import Wording
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.sentences import Sentence

_HINTS = k.WAITS | k.SILENCE | k.ENDINGS | k.REMIND | k.TIMER | k.NUMBER


def settle_doubts(steps: Sequence[Step], backing: Backing | None, opinion) -> None:
    """The tables' likeliest reading is no longer in doubt once the weights firmly agree with all of it."""
    for step in steps:
        step.mode_is_stated |= step.mode == opinion.firm_answer(step.parts[0], "mode", T["smode"])
    if backing and backing.chance >= T["confirm"]:
        for step in steps:
            if step.doubt and not step.ambiguity and not step.is_conditional and step.actions and not step.repeats and not step.may_be_conditional:
                step.doubt, step.is_certain = None, True


def weigh_loose_ends(
    found: Sequence[Sentence], sentences: Sequence[Sentence], passages: Sequence[Passage], wording: Wording, backing: Backing | None
) -> list[Sentence]:
    is_firm = backing and backing.chance >= T["confirm"]
    loose = {sentence for sentence in found if sentence.statement.timeliness >= (T["lb"] if is_firm else T["business"])}
    if backing and backing.weakest and backing.chance < (T["unsure2"] if backing.weakest.unknown_words > T["unk"] else T["unsure"]):
        loose.add(backing.weakest.sentence)
    if backing is None and T["none"]:
        loose.update([step.sentence for passage in passages for step in passage.steps][:1])
    known = {part.sentence.span for passage in passages for step in passage.steps if step.is_certain or step.doubt or step.is_conditional for part in step.parts}
    remarks = {*wording.framing, *wording.optional, *(each.span for passage in passages for each in passage.remarks)}
    known.update(each.span for each in sentences if each.span in remarks and not each.statement.durations)
    for sentence in sentences:
        if sentence.statement.possible & _HINTS and sentence.span not in known and sentence.statement.timeliness >= T["loose"] and not sentence.kinds & (k.REFUSED | k.PAST):
            loose.add(sentence)
    return sorted(loose, key=lambda sentence: sentence.index)
