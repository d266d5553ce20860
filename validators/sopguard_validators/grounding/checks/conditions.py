"""A claim that follows a rule must keep the rule's conditions, unless the facts of the case meet them."""

from collections.abc import Iterator

from sopguard_validators.findings import quote
from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.checks.polarity import polarity_agrees
from sopguard_validators.grounding.evidence import Place
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import CONDITIONAL, Clause, opening
from sopguard_validators.grounding.values import Value


def check_condition(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.claim.clauses:
        if clause.is_condition or "regardless" in clause.cues or len(clause.terms) < 2:
            continue
        places = [
            place
            for place in inquiry.counterparts(clause)
            if not place.clause.is_condition and polarity_agrees(clause, place.clause) is not False
        ]
        dropped = [_dropped(inquiry, clause, place) for place in places]
        if dropped and dropped[0] and all(dropped):
            passage, tokens = places[0].passage, dropped[0].tokens
            text = passage.statement.text[tokens[0].start : tokens[-1].end].strip(",， ")
            return reasons.DROPPED_CONDITION.given(inquiry.claim, passage, condition=quote(text))
    return None


def _dropped(inquiry: Inquiry, clause: Clause, place: Place) -> Clause | None:
    passage, theirs = place
    if passage.is_case or "negation" in clause.cues - theirs.cues:
        return None
    if (
        not inquiry.follows(clause, passage.terms, 0.6)
        or inquiry.evidence.share(theirs.terms, inquiry.assertion.sentence) < 0.35
    ):
        return None
    for condition in _conditions(place, "regardless" in inquiry.claim.cues):
        terms = condition.terms - (clause.terms if condition not in passage.statement.clauses else theirs.terms)
        if not terms or "ask" in condition.words:
            continue
        if "regardless" in inquiry.claim.cues and not (
            condition.values and all(v.key in inquiry.answer_terms for v in condition.values)
        ):
            return condition
        if _is_supposed(inquiry, terms) or (condition.values and "total" in inquiry.assertion.sentence_cues):
            continue
        if not _is_kept(inquiry, condition, terms) and not _is_met(inquiry, condition, terms):
            return condition
    return None


def _conditions(place: Place, unlimited: bool) -> Iterator[Clause]:
    """The clauses that govern a source clause, and the part of it after an "only"."""
    clauses = place.passage.statement.clauses
    at = clauses.index(place.clause)
    for index, other in enumerate(clauses):
        first, last = sorted((index, at))
        apart = any(opening(between.tokens) & {"stop", "but"} for between in clauses[first + 1 : last + 1])
        if other.is_condition and not apart and (index == 0 or last - first == 1):
            yield other
    tokens = place.clause.tokens
    for index, token in enumerate(tokens):
        if "only" in token.cues or (
            unlimited and "at_most" in token.cues and any(later.value for later in tokens[index:])
        ):
            yield Clause(tokens[index:])


def _is_supposed(inquiry: Inquiry, terms: frozenset[str]) -> bool:
    """Whether the user asked about that very condition: "what if it is sold out?"."""
    asked = (clause for statement in inquiry.said.statements for clause in statement.clauses if clause.is_condition)
    return any(inquiry.evidence.share(terms, clause.terms) >= 0.3 for clause in asked)


def _is_kept(inquiry: Inquiry, condition: Clause, terms: frozenset[str]) -> bool:
    """Whether the answer has the condition, in any words. A figure in it cannot be put in other words."""
    cues = inquiry.assertion.sentence_cues
    figures = {value.key for value in condition.values if not value.soft}
    if figures and not figures & inquiry.answer_terms and "hedge" not in cues:
        own = [clause for clause in inquiry.claim.clauses if clause.is_condition]
        return bool(cues & CONDITIONAL) and not (own and all(clause.words <= condition.words for clause in own))
    return bool(cues & (CONDITIONAL | {"hedge", "only"})) or inquiry.evidence.share(terms, inquiry.answer_terms) >= 0.3


def _is_met(inquiry: Inquiry, condition: Clause, terms: frozenset[str]) -> bool:
    """Whether the facts of the case may meet it. Only a fact that speaks against it, or none at all, says no."""
    facts = [fact for passage in inquiry.facts for fact in passage.statement.clauses]
    figure = next(
        (value for value in condition.values if value.kind in ("number", "money", "measure", "duration")), None
    )
    touching = [fact for fact in facts if fact.terms & terms]
    if figure:
        return _reaches(
            condition, figure, touching or [fact for fact in facts if figure.kind == "money" and _is_total(fact)]
        )
    excepted = "exception" in condition.cues
    if touching and inquiry.evidence.share(terms, inquiry.case_terms) >= 0.4:
        return all((bool(fact.negations) == bool(condition.negations)) != excepted or fact.values for fact in touching)
    return False


def _is_total(fact: Clause) -> bool:
    return "total" in fact.cues or bool(fact.words & {"amount", "subtot", "charge", "order"})


def _reaches(condition: Clause, limit: Value, facts: list[Clause]) -> bool:
    """Whether a figure on record is on the right side of the condition's. A date may be, for all that rules can tell."""
    values = [value for fact in facts for value in fact.values]
    gaps = [
        value.count - limit.count if value.kind == "number" else value.amount - limit.amount
        for value in values
        if value.kind in (limit.kind, "number")
    ]
    if not gaps:
        return limit.kind == "duration" and any(value.kind == "date" for value in values)
    return min(gaps) <= 0 if "at_most" in condition.cues else max(gaps) >= 0
