"""A timer fires for every conversation, so a rule that holds only for some of them cannot be one."""

from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Run
from sopguard_validators.timers.syntax.sentences import Sentence

_OF_THE_TIMER = (
    k.IDLE | k.FIXED | k.WAITS | k.ACTIONS | k.REPLY | k.MAYBE_SILENCE | k.STILL | k.TIMER | k.COUNT | k.RUNNING
)
_LONGEST_PROVISO = 16


def read_condition(step: Step) -> None:
    """Mark a step whose own words carry a condition, or put a doubt on one whose words may."""
    part = step.parts[0]
    counts_messages = step.count and not part.wait and part.kinds & k.SILENCE  # "after two unanswered messages"
    if part.kinds & k.QUALIFIER or counts_messages:
        step.is_conditional = True
    elif part.kinds & (k.UNLESS | k.ONLY | k.UNRESOLVED | k.IF):
        for clause in part.run.clauses():
            _read_clause(step, clause, comes_first=part.wait is not None and clause.start <= part.wait.start)


def _read_clause(step: Step, clause: Run, comes_first: bool) -> None:
    said = clause.kinds
    tests_something = said & k.IF and not said & _OF_THE_TIMER
    if (
        (said & k.UNLESS and not said & (k.IDLE | k.REPLY | k.WAITS))
        or _singles_out(clause)
        or (tests_something and comes_first and said & (k.THING | k.NUMBER) and not said & k.THEY)
    ):
        step.is_conditional = True
    elif said & k.UNRESOLVED and not step.kinds & k.SILENCE:
        step.doubt = "does it apply to every conversation that is still open? A timer cannot tell what is resolved."
    elif tests_something and said & k.NOUNS and not said & k.THEY:
        step.doubt = "does it apply to every conversation? A timer cannot test a condition."


def may_hide_a_condition(step: Step) -> bool:
    """Whether it opens on a clause that the tables cannot account for, such as "while the storm alert lasts"."""
    part = step.parts[0]
    if not part.wait or step.is_conditional or not part.kinds & (k.IF | k.AT | k.ONLY | k.UNTIL):
        return False
    for clause in part.run.clauses():
        said = clause.kinds
        is_apart = clause.end <= part.wait.start and not said & (_OF_THE_TIMER & ~k.ACTIONS)
        opens_like_one = clause.cues[0].kinds & (k.IF | k.AT | k.ONLY) and clause.cues[0].start == clause.start
        if is_apart and opens_like_one and Part(part.sentence, clause, said, None).unknown_words > 1:
            return True
    return False


def _singles_out(clause: Run) -> bool:
    """Only some users or some days, as opposed to "only after 10 minutes" and "only once"."""
    harmless = _OF_THE_TIMER | k.TIMES | k.IF | k.QUOTE | k.AFTER | k.AFTERWARD | k.THEN
    return not clause.first(k.TIMER) and any(
        len(clause.cues) > 1 and not clause.next(index, harmless, 2) and not clause.previous(index, harmless, 1)
        for index, _ in clause.each(k.ONLY)
    )


def introduces_a_condition(sentence: Sentence) -> bool:
    """A lead-in such as "For VIP customers:". A bare heading such as "Opening hours" is only a topic."""
    if not sentence.introduces or not sentence.statement.possible & k.QUALIFIER or sentence.statement.durations:
        return False
    names_whom = k.IDLE | k.FIXED | k.TIMER | k.ONLY | k.IF | k.AT | k.COMMA | k.USER
    return bool(sentence.kinds & k.QUALIFIER and sentence.kinds & names_whom)


def adds_a_condition(sentence: Sentence) -> bool:
    """A remark such as "This applies only to VIPs"."""
    said = sentence.kinds
    if not said & (k.STEP | k.TIMER | k.REMIND) or len(sentence.statement.words) > _LONGEST_PROVISO:
        return False
    if said & k.UNLESS:
        return not said & (k.REPLY | k.SILENCE)
    return bool(said & k.QUALIFIER and not said & k.REGARDLESS and (said & (k.STEP | k.TIMER) or said & k.REFUSED))
