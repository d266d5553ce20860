"""How much a wait that no step claims resembles a timeout rule all the same.

The patterns that find steps need every key word to be in a table. A tally of marks still works when one is not. It
never makes a timer: it only keeps the reader from being sure that there is none.
"""

from sopguard_validators.timers.rules.parts import Part
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds

# Rounded from a logistic regression over the tuning cases, read with words dropped from the tables at random.
_MARKS_OF_A_RULE = {
    k.QUOTE: 4,
    k.ENDINGS | k.BYE: 3,
    k.REMIND: 3,
    k.SAY: 3,
    k.TOTAL | k.FROM_REMINDER | k.FROM_PREVIOUS | k.SECOND | k.BEFORE_END: 2,
    k.CHAT: 2,
    k.USER: 2,
    k.STAFF | k.ROUTE: 2,
    k.FROM_EVENT: 1,
    k.REPLY | k.IDLE | k.MAYBE_SILENCE: 2,
    k.FIXED | k.RUNNING: 2,
    k.LACK | k.NOT_AFTER: 1,
    k.IF: 1,
}
_MARKS_OF_BUSINESS = {
    k.THING | k.THING_SILENCE: 4,
    k.WITHIN: 5,
    k.REFUSED | k.DONT: 6,
    k.PAST: 12,
    k.QUALIFIER | k.CLOCK: 2,
    k.CAP: 2,
    k.OTHER_SILENCE: 3,
}
_DAY = 86400


def resemblance(part: Part) -> int:
    """Above 0, its words have more of a timeout rule than of business."""
    statement = part.sentence.statement
    score = _tally(_MARKS_OF_A_RULE, part.kinds) - _tally(_MARKS_OF_BUSINESS, part.kinds)
    if part.wait and part.wait.value >= _DAY:
        score -= 4
    if statement.mentions & k.BEFORE and not part.kinds & k.BEFORE_END:  # "an hour before the appointment"
        score -= 6
    subject = statement.run.first(k.NOUNS | k.CHAT | k.VERBS | k.IDLE)
    return score - 3 if subject and subject.kinds & (k.THING | k.STAFF) else score


def most_resemblance(possible: Kinds) -> int:
    """An upper bound from the kinds that a sentence could have, which spares most sentences the tagging."""
    return _tally(_MARKS_OF_A_RULE, possible)


def _tally(marks: dict[Kinds, int], said: Kinds) -> int:
    return sum(points for kinds, points in marks.items() if said & kinds)
