"""A timer fires for every conversation, so a rule that holds only for some of them cannot be one."""

from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Run
from sopguard_validators.timers.syntax.sentences import Sentence

_OF_THE_TIMER = (
    k.IDLE | k.FIXED | k.WAITS | k.ACTIONS | k.REPLY | k.MAYBE_SILENCE | k.STILL | k.TIMER | k.COUNT | k.RUNNING
)
_OPENS_A_CONDITION = k.IF | k.AT | k.ONLY
_EVERY_CONVERSATION = "does it apply to every conversation? A timer cannot test a condition."
_LONGEST_PROVISO = 16
_SUBJECT = 3
"""How far into a sentence the word can stand that says what it is about."""


def read_condition(step: Step) -> None:
    """Mark a step whose own words carry a condition, or put a doubt on one whose words may."""
    part = step.parts[0]
    counts_messages = step.count and not part.wait and part.kinds & k.SILENCE  # "after two unanswered messages"
    if part.kinds & k.QUALIFIER or counts_messages:
        step.is_conditional = True
    elif part.kinds & (k.UNLESS | k.ONLY | k.UNRESOLVED | k.IF):
        for clause in _own_clauses(part):
            _read_clause(step, clause, comes_first=part.wait is not None and clause.start <= part.wait.start)
    if part.wait and not step.is_conditional and part.kinds & _OPENS_A_CONDITION:
        unread = [clause for clause in part.run.clauses() if _may_be_a_condition(part, clause)]
        step.may_be_conditional = bool(unread)
        if any(_opens_with(clause, k.IF | k.ONLY) for clause in unread):
            step.doubt = _EVERY_CONVERSATION


def _own_clauses(part: Part) -> list[Run]:
    """In "take PDFs only, and close the chat after…", what stands before the "and" is another order."""
    clauses = part.run.clauses()
    joints = [cue.start for _, cue in part.run.each(k.AND) if part.wait and cue.start < part.wait.start]
    before = [clause for clause in clauses if joints and clause.end <= joints[-1]]
    is_an_order = before and not _opens_with(before[0], _OPENS_A_CONDITION) and not before[0].kinds & (k.IF | k.USER)
    return clauses[len(before) :] if is_an_order else clauses


def _read_clause(step: Step, clause: Run, comes_first: bool) -> None:
    said = clause.kinds
    tests_something = said & k.IF and not said & _OF_THE_TIMER
    makes_an_exception = said & k.UNLESS and not said & (k.IDLE | k.REPLY | k.WAITS)
    tests_the_business = tests_something and comes_first and said & (k.THING | k.NUMBER) and not said & k.THEY
    if makes_an_exception or _singles_out(clause) or (tests_the_business and _opens_with(clause, k.IF)):
        step.is_conditional = True
    elif said & k.UNRESOLVED and not step.kinds & k.SILENCE:
        step.doubt = "does it apply to every conversation that is still open? A timer cannot tell what is resolved."
    elif tests_something and said & k.NOUNS and not said & k.THEY:
        step.doubt = _EVERY_CONVERSATION


def _may_be_a_condition(part: Part, clause: Run) -> bool:
    """Whether it is a leading clause that the tables cannot account for, such as "while the storm alert lasts"."""
    said = clause.kinds
    is_apart = part.wait and clause.end <= part.wait.start and not said & (_OF_THE_TIMER & ~k.ACTIONS)
    has_content = Part(part.sentence, clause, said, None).unknown_words > 1
    return bool(is_apart and _opens_with(clause, _OPENS_A_CONDITION) and has_content)


def _opens_with(clause: Run, wanted: k.Kinds) -> bool:
    return bool(clause.cues[0].kinds & wanted) and clause.cues[0].start == clause.start


def _singles_out(clause: Run) -> bool:
    """Only some users or some days, as opposed to "only after 10 minutes" and "only once"."""
    harmless = _OF_THE_TIMER | k.TIMES | k.IF | k.QUOTE | k.AFTER | k.AFTERWARD | k.THEN
    return not clause.first(k.TIMER) and any(
        clause.end - clause.start > 2
        and not clause.next(index, harmless, 2)
        and not clause.previous(index, harmless, 1)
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
    if said & k.UNLESS:  # "avoid jargon unless you explain it" makes an exception to another rule
        subject = sentence.statement.run.first(k.STEP | k.TIMER | k.VERBS | k.UNLESS)
        opens_on_it = subject is not None and subject.start <= _SUBJECT and not subject.kinds & k.SAY
        return opens_on_it and not said & (k.REPLY | k.SILENCE)
    is_of_the_rule = said & (k.TIMER | k.REFUSED) or (said & k.STEP and not said & k.THING)
    return bool(said & k.QUALIFIER and is_of_the_rule and not said & k.REGARDLESS)
