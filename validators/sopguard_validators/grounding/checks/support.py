"""When the rules can establish a claim: it restates a passage, reads out a record, or does a sum."""

from collections.abc import Sequence

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.checks.figures import working
from sopguard_validators.grounding.checks.polarity import polarity_agrees
from sopguard_validators.grounding.concepts import LIGHT
from sopguard_validators.grounding.evidence import Passage
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.mood import admitted_failure, is_past
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause, Statement, content, opening, union
from sopguard_validators.grounding.values import Value, comparable, same

_MEANINGFUL = frozenset(
    ["condition", "exception", "postcondition", "regardless", "because", "therefore", "universal", "partial", "only", "hedge", "bound", "or", "past"]
)
_THINGS = frozenset({"account", "card", "item", "number", "order", "parcel", "status"})


def restates(claim: Statement, known: Statement) -> bool:
    """Whether a claim says what a statement, or some of its clauses, say: nothing added, and no limit left out."""
    matched = [next((theirs for theirs in known.clauses if _same_clause(ours, theirs)), None) for ours in claim.clauses]
    limits = [clause for clause in known.clauses if clause.is_condition or not clause.cues.isdisjoint({"only", "but"})]
    return all(matched) and all(limit in matched for limit in limits) and _keeps_subject(claim, known, matched[0])


def _keeps_subject(claim: Statement, known: Statement, first: Clause | None) -> bool:
    """A later clause can be lifted out only if nothing before it governs it."""
    return first is known.clauses[0] or bool(
        first and opening(first.tokens) & {"and", "stop"} and len(first.terms) >= 2
    )


def _same_clause(ours: Clause, theirs: Clause) -> bool:
    mine, known = content(ours.tokens), content(theirs.tokens)
    return (
        [token.term for token in mine] == [token.term for token in known]
        and all(same(a, b) and a.unit == b.unit for a, b in zip(ours.values, theirs.values, strict=True))
        and ours.negations == theirs.negations
        and _limits(ours) == _limits(theirs)
    )


def _limits(clause: Clause) -> list[tuple[frozenset[str], str]]:
    """The small words that change what a clause means. "Before" is not "after", so each counts by its spelling."""
    return [(token.cues & _MEANINGFUL, token.spelling) for token in clause.tokens if token.cues & _MEANINGFUL]


def check_stated(inquiry: Inquiry) -> Claim | None:
    for passage in inquiry.nearest:
        if not passage.is_record and restates(inquiry.claim, passage.statement):
            return reasons.STATED.given(inquiry.claim, passage)
    return None


def check_recorded(inquiry: Inquiry) -> Claim | None:
    claim = inquiry.claim
    if claim.cues & (_MEANINGFUL - {"past", "bound"}):
        return None
    records = [passage for passage in inquiry.nearest if passage.is_case and passage.is_record]
    shown = [next((record for record in records if _shows(record, clause)), None) for clause in claim.clauses]
    return reasons.RECORDED.given(claim, shown[0]) if all(shown) else None


def _shows(record: Passage, clause: Clause) -> bool:
    fields = record.statement.clauses
    if not all(_has_value(fields, clause, value) for value in clause.values):
        return False
    found, unseen = clause.words & record.terms, clause.words - record.terms
    if not _is_mere_wording(clause, unseen) or len(found) + len(clause.values) < max(2, len(unseen)):
        return False
    negated = [field for field in fields if field.negations and field.words & found]
    if bool(negated) != bool(clause.negations) or not all(polarity_agrees(clause, field) for field in negated):
        return False
    if not (negated or clause.values or found & record.affirmed):
        return False
    return record.outcome != "pending" or "pending" in clause.words


def _has_value(fields: Sequence[Clause], clause: Clause, value: Value) -> bool:
    """Whether a field has the value, and the clause does not name another field of its kind instead."""
    holding = [len(field.words & clause.words) for field in fields if any(same(value, known) for known in field.values)]
    alike = [
        len(field.words & clause.words) for field in fields if any(comparable(value, known) for known in field.values)
    ]
    return bool(holding) and max(holding) >= max(alike, default=0)


def _is_mere_wording(clause: Clause, unseen: frozenset[str]) -> bool:
    """ "Your parcel is due on" only frames a date. "Has been paid" and "is available" say something of their own."""
    asserted = {token.term for token in clause.tokens if token.cues & {"participle", "finite_past", "own_past"}}
    frames_value = any(value.kind != "id" for value in clause.values) and not is_past(clause)
    return unseen <= (LIGHT - asserted - {"available", "complete", "confirm"} if frames_value else _THINGS - asserted)


def check_failure(inquiry: Inquiry) -> Claim | None:
    call = admitted_failure(inquiry)
    claim = inquiry.claim
    if not call or not ("fail" in claim.words or any(map(is_past, claim.clauses))):
        return None
    told = claim.terms <= call.terms | _THINGS | {"complete", "fail", "system", "check"}
    return reasons.FAILURE_REPORTED.given(claim, call) if told else None


def check_calculated(inquiry: Inquiry) -> Claim | None:
    claim = inquiry.claim
    if claim.cues & {"universal", "regardless", "negation"}:
        return None
    workings = []
    for clause in claim.clauses:
        for value in clause.values:
            if not value.soft and not inquiry.evidence.holding(value) and not inquiry.said.gave(value):
                workings.append(working(inquiry, clause, value))
    known = union(passage.terms for passage in inquiry.nearest) | inquiry.case_terms | inquiry.said.terms | LIGHT
    if not workings or not all(workings) or inquiry.evidence.mass(claim.words - known) > 1:
        return None
    passage = next(
        (passage for passage in (*inquiry.nearest, *inquiry.evidence.case) if passage.statement.values), None
    )
    return reasons.CALCULATED.given(claim, passage, working="; ".join(filter(None, workings))) if passage else None
