"""Signs that an open claim is wrong, each from 0 to 1.

They are the checks with their safeguards off. None is precise enough to block on, so the rules leave the claim open,
and the entailment tier weighs them beside its model's scores. They cover what that model cannot see.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sopguard_validators.claims.checks.case import has_reason, unproven_terms
from sopguard_validators.claims.checks.conditions import conditions_of, is_free
from sopguard_validators.claims.concepts import ACTIONS
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import UNREAL, is_hypothetical, is_past
from sopguard_validators.claims.statements import CONDITIONAL, Clause
from sopguard_validators.claims.values import comparable

_LIMITING = CONDITIONAL | {"only"}
_LIMIT_TOKENS = 6
_WORTH_TELLING = 0.5
_WORDINGS = (
    "It seems to leave out a condition.",
    "It seems to leave out a limit.",
    "The source seems to limit what is free.",
    "It seems to say more than the source does.",
    "It seems to give a cause that no record does.",
    "It seems to rest on the user's word.",
    "It seems to report a deed that no call did.",
)


class Suspicions(NamedTuple):
    dropped_condition: float
    """It follows a rule, and the answer has little of the rule's condition."""
    dropped_limit: float
    """The same for a bound such as "after the second box"."""
    always_free: float
    """It says "free" outright, where the rule that does so has a limit."""
    widened: float
    """It says "all", and its rule does not."""
    unexplained: float
    """The user asks why, no record says, and the answer does not admit it."""
    echoed: float
    """It tells the user of their affairs in words that only they used."""
    undone: float
    """It reports as done what the user asked for, or a deed of the bot's, and no call did anything."""

    @property
    def in_words(self) -> str:
        """The strongest, for the reason of a verdict. Empty if none is worth telling."""
        strength, wording = max(zip(self, _WORDINGS, strict=True))
        return wording if strength >= _WORTH_TELLING else ""


def suspicions_of(inquiry: Inquiry) -> Suspicions:
    pairs = list(_with_rules(inquiry))
    unlimited = [] if inquiry.sentence.cues & _LIMITING else pairs
    return Suspicions(
        dropped_condition=max((_left_out(inquiry, *pair, _conditions(*pair)) for pair in unlimited), default=0),
        dropped_limit=max((_left_out(inquiry, *pair, _limits(pair[1])) for pair in unlimited), default=0),
        always_free=_is_always_free(inquiry),
        widened=any(_widens(*pair) for pair in pairs),
        unexplained=_is_unexplained(inquiry),
        echoed=min(max(_echoes(inquiry), default=0), 1),
        undone=_is_undone(inquiry),
    )


def _with_rules(inquiry: Inquiry) -> Iterator[tuple[Clause, Place]]:
    """Each clause of the claim with the closest clause of the sources, where that is policy."""
    for clause in (clause for clause in inquiry.claim.clauses if not clause.is_condition):
        yield from ((clause, place) for place in inquiry.counterparts(clause)[:1] if not place.passage.is_case)


def _stated_flatly(inquiry: Inquiry) -> list[Clause]:
    clauses = inquiry.claim.clauses
    return [clause for clause in clauses if not clause.cues & UNREAL and not is_hypothetical(inquiry, clause)]


def _conditions(clause: Clause, place: Place) -> Iterator[frozenset[str]]:
    return (terms for _, terms in conditions_of(clause, place, with_deadlines=False))


def _limits(place: Place) -> Iterator[frozenset[str]]:
    for theirs in place.passage.statement.clauses:
        if theirs is place.clause or theirs.is_condition:
            starts = (at for at, token in enumerate(theirs.tokens) if token.cues & (_LIMITING | {"bound", "partial"}))
            yield from (Clause(theirs.tokens[at : at + _LIMIT_TOKENS]).terms for at in starts)


def _left_out(inquiry: Inquiry, clause: Clause, place: Place, limits: Iterator[frozenset[str]]) -> float:
    share = inquiry.evidence.share
    missing = max((1 - share(terms, inquiry.reply.terms) for terms in limits if terms), default=0)
    return missing * share(clause.terms, place.passage.terms)


def _is_always_free(inquiry: Inquiry) -> bool:
    if not any(map(is_free, inquiry.claim.clauses)):
        return False
    rules = (rule.statement for rule in inquiry.policies)
    if not (rule := next((rule for rule in rules if any(map(is_free, rule.clauses))), None)):
        return False
    if not inquiry.sentence.cues & (_LIMITING | {"bound"}) and rule.cues & (_LIMITING | {"otherwise", "bound"}):
        return True
    figures = (value for clause in rule.clauses if is_free(clause) or clause.is_condition for value in clause.values)
    unsaid = (value for value in figures if value.key not in inquiry.reply.terms)
    return any(not any(comparable(value, theirs) for theirs in inquiry.said.values) for value in unsaid)


def _widens(clause: Clause, place: Place) -> bool:
    return "universal" in clause.cues - place.passage.statement.cues and "negation" not in clause.cues


def _is_unexplained(inquiry: Inquiry) -> bool:
    if not inquiry.said.asks_why or has_reason(inquiry) or inquiry.reply.cues & {"doubt", "hedge"}:
        return False
    return bool(inquiry.sentence.terms & inquiry.case_terms and _stated_flatly(inquiry))


def _echoes(inquiry: Inquiry) -> Iterator[float]:
    for clause in _stated_flatly(inquiry):
        if not clause.negations and (is_past(clause) or "you" in clause.cues):
            yield inquiry.evidence.mass(unproven_terms(inquiry, clause) & inquiry.said.asserted)


def _is_undone(inquiry: Inquiry) -> bool:
    if any(fact.outcome == "done" for fact in inquiry.facts):
        return False
    told = [clause for clause in _stated_flatly(inquiry) if not clause.negations]
    if any(is_past(clause) and clause.cues & {"we", "own_past"} for clause in told):
        return True
    said, cues = inquiry.said, inquiry.reply.cues
    was_asked = bool(said.terms & ACTIONS) and not any("question" in clause.cues for clause in said.clauses)
    is_news = any(is_past(clause) or "now" in clause.cues or "done" in cues for clause in told)
    return was_asked and is_news and not cues & {"doubt", "hedge"}
