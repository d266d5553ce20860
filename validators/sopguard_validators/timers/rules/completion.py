"""A sentence with no wait may finish the step before it: with its action, its message, or how often it repeats."""

from sopguard_validators.text.cues import states_rule
from sopguard_validators.timers.opinion.thresholds import UNLIKELY
from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k

_WORDS_AROUND_A_QUOTATION = 9
_FEW_WORDS = 2


def complete(step: Step, part: Part) -> bool:
    """Give `part` to the step just before it, if it holds what that step lacks."""
    if _is_other_business(step, part):
        return False
    if _gives_the_action(step, part):
        step.take(part)
        if not step.actions:
            step.assume_message()
    elif _gives_the_message(step, part) or _gives_the_count(step, part):
        step.take(part)
    elif _repeats_it(step, part):
        step.take(part)
        step.count = (part.count or 0) + (not part.kinds & k.TOTAL)
        step.doubt = None if part.kinds & (k.MORE | k.TOTAL) else "does that count include the first message?"
    elif _ends_it(step, part):
        said = step.parts[-1].kinds
        if said & k.REMIND or not (said & k.BYE or part.kinds & k.THEN):
            step.doubt, step.may_hide_a_step = "how long after the message does the conversation end?", True
        step.take(part)
    else:
        return False
    step.is_conditional = step.is_conditional or bool(part.kinds & k.QUALIFIER)
    return True


def _is_other_business(step: Step, part: Part) -> bool:
    """Alone, "hang up" is no timeout rule either. But a step that is a bare wait leaves its action to the next line."""
    statement = part.sentence.statement
    if _shares_line(step, part) or statement.timeliness >= UNLIKELY:
        return False
    is_a_bare_wait = not step.actions and step.parts[0].unknown_words <= _FEW_WORDS
    is_listed = step.sentence.role == part.sentence.role == "item"
    return not (is_a_bare_wait or is_listed) or states_rule(statement.folded)


def _gives_the_action(step: Step, part: Part) -> bool:
    """In a list of waits, the item after a wait is what to do, whether or not the tables know its verb."""
    if step.actions or (part.kinds & k.THING and part.kinds & k.IF):
        return False
    is_next_item = step.kinds & k.WAIT and part.sentence.role == step.sentence.role == "item"
    is_a_stray_quotation = not part.kinds & k.VERBS and not _shares_line(step, part) and step.parts[0].unknown_words > 1
    return bool((part.actions and not is_a_stray_quotation) or (is_next_item and step.parts[0].unknown_words <= 1))


def _gives_the_message(step: Step, part: Part) -> bool:
    spare_words = _WORDS_AROUND_A_QUOTATION if _shares_line(step, part) else _WORDS_AROUND_A_QUOTATION // 2
    is_short = len(part.sentence.statement.words) <= spare_words and not part.kinds & (k.IF | k.ENDINGS)
    return bool(part.messages) and not step.messages and is_short


def _gives_the_count(step: Step, part: Part) -> bool:
    return step.repeats and not step.count and part.kinds & (k.COUNT | k.ENDINGS) == k.COUNT


def _repeats_it(step: Step, part: Part) -> bool:
    return step.actions == ("message",) and not step.repeats and bool(part.kinds & k.COUNT and part.kinds & k.REPEAT)


def _ends_it(step: Step, part: Part) -> bool:
    """Say goodbye. Then close the chat."""
    follows_on = _shares_line(step, part) or part.sentence.role == "item" or part.kinds & k.THEN
    is_plain_ending = part.kinds & k.ENDINGS and not part.kinds & (k.SILENCE | k.IF | k.COUNT)
    announces_a_wait = any(cue.unit for _, cue in step.parts[-1].run.each(k.ANNOUNCED))
    return not announces_a_wait and bool(
        follows_on and is_plain_ending and step.actions and not step.kinds & k.ENDINGS and not step.repeats
    )


def _shares_line(step: Step, part: Part) -> bool:
    return part.sentence.line == step.parts[-1].sentence.line
