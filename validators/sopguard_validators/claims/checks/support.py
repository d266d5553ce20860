"""When the rules can establish a claim: it restates a passage, reads out a record, or does a sum."""

from collections.abc import Sequence

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.case import has_reason
from sopguard_validators.claims.checks.polarity import polarity_agrees
from sopguard_validators.claims.checks.sums import sure_working
from sopguard_validators.claims.concepts import LIGHT, THINGS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import INFLECTED, admitted_failure, is_past
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import CAUSAL, CONDITIONAL, Clause, Statement, body, opening, union
from sopguard_validators.claims.values import Value, comparable, same

_IMMATERIAL = frozenset({"article", "aside", "you", "is", "pause", "courtesy", "preface"})
_BEYOND_A_RECORD = CONDITIONAL | CAUSAL | {"regardless", "universal", "partial", "only", "hedge", "or"}


def restates(claim: Statement, known: Statement) -> bool:
    """Whether a claim has the words of a statement, or of a run of its clauses, with no limit left out."""
    count = len(claim.clauses)
    for start in range(len(known.clauses) - count + 1):
        run = known.clauses[start : start + count]
        if (start == 0 or _stands_free(run[0])) and all(map(_same_clause, claim.clauses, run)):
            rest = (*known.clauses[:start], *known.clauses[start + count :])
            return not any(clause.cues & (CONDITIONAL | {"only", "but"}) for clause in rest)
    return False


def _stands_free(clause: Clause) -> bool:
    """A later clause can be lifted out only if nothing before it governs it."""
    return bool(opening(clause.tokens) & {"and", "stop"}) and len(clause.terms) >= 2


def _same_clause(ours: Clause, theirs: Clause) -> bool:
    if ours.words != theirs.words or _wording(ours) != _wording(theirs):
        return False
    return all(same(a, b) and a.unit == b.unit for a, b in zip(ours.values, theirs.values, strict=True))


def _wording(clause: Clause) -> list[str]:
    """Its stems in order, with a blank for each value. Synonyms are left to a model: a cat is no dog."""
    tokens = clause.tokens if opening(clause.tokens) & (CONDITIONAL | CAUSAL) else body(clause.tokens)
    return ["" if token.value else token.spelling for token in tokens if not token.cues & _IMMATERIAL]


def check_stated(inquiry: Inquiry) -> Claim | None:
    topic = inquiry.answer.terms | inquiry.said.terms
    for passage in inquiry.nearest:
        if not passage.is_record and restates(inquiry.claim, passage.statement):
            lead = passage.statement.clauses[0].context  # its heading, or what its "it" stands for
            if not lead or inquiry.evidence.share(lead, topic) > 0.5:
                return reasons.STATED.given(inquiry.claim, passage)
    return None


def check_recorded(inquiry: Inquiry) -> Claim | None:
    claim = inquiry.claim
    # In reply to "why", two facts in one breath suggest a cause that no record gives.
    implies_cause = inquiry.said.asks_why and len(claim.clauses) > 1 and not has_reason(inquiry)
    if claim.cues & _BEYOND_A_RECORD or implies_cause:
        return None
    records = (passage for passage in inquiry.nearest if passage.is_case and passage.is_record)
    record = next((record for record in records if all(_shows(record, clause) for clause in claim.clauses)), None)
    return reasons.RECORDED.given(claim, record) if record else None


def _shows(record: Passage, clause: Clause) -> bool:
    fields = record.statement.clauses
    if not all(_has_value(fields, clause, value) for value in clause.values):
        return False
    found, unseen = clause.words & record.terms, clause.words - record.terms
    if not _is_mere_wording(clause, unseen) or len(found) + len(clause.values) < max(2, len(unseen)):
        return False
    if _mixes_fields(fields, clause):
        return False
    negated = [field for field in fields if field.negations and field.words & found]
    if bool(negated) != bool(clause.negations) or not all(polarity_agrees(clause, field) for field in negated):
        return False
    says_something = bool(negated or clause.values or found & record.affirmed)
    return says_something and (record.outcome != "pending" or "pending" in clause.words)


def _mixes_fields(fields: Sequence[Clause], clause: Clause) -> bool:
    """With a `pickup desk` and a `dropoff desk` on record, the clause says "pickup" and names the other desk."""
    told = [field for field in fields if (field.words - field.key) & clause.words]
    twins = ((one, other) for one in told for other in fields if one.key & other.key and other not in told)
    return any(
        (other.key - one.key) & clause.words and not (one.key - other.key) & clause.words and not other.values
        for one, other in twins
    )


def _has_value(fields: Sequence[Clause], clause: Clause, value: Value) -> bool:
    """Whether a field has the value, and the clause does not name another field of its kind instead."""
    named = [(len(field.words & clause.words), known) for field in fields for known in field.values]
    holding = max((words for words, known in named if same(value, known)), default=-1)
    return holding >= max((words for words, known in named if comparable(value, known)), default=0)


def _is_mere_wording(clause: Clause, unseen: frozenset[str]) -> bool:
    """ "Your parcel is due on" only frames a date. "Has been paid" and "is available" say something of their own."""
    verbs = {token.term for token in clause.tokens if token.cues & INFLECTED}
    frames_value = any(value.kind != "id" for value in clause.values) and not is_past(clause)
    return unseen <= (LIGHT - {"available", "complete", "confirm"} if frames_value else THINGS) - verbs


def check_failure(inquiry: Inquiry) -> Claim | None:
    claim, call = inquiry.claim, admitted_failure(inquiry)
    if not call or not ("fail" in claim.words or any(map(is_past, claim.clauses))):
        return None
    told = claim.terms <= call.terms | THINGS | {"complete", "fail", "system", "check"}
    return reasons.FAILURE_REPORTED.given(claim, call) if told else None


def check_calculated(inquiry: Inquiry) -> Claim | None:
    claim, evidence = inquiry.claim, inquiry.evidence
    workings = [
        sure_working(inquiry, clause, value)
        for clause in claim.clauses
        for value in clause.values
        if not evidence.holding(value) and not inquiry.said.gave(value) and (not value.soft or len(claim.values) == 1)
    ]
    if (
        not workings
        or not all(workings)
        or claim.cues & (CAUSAL - {"therefore"} | {"universal", "regardless", "negation"})
    ):
        return None
    familiar = union(passage.terms for passage in inquiry.nearest) | inquiry.case_terms | inquiry.said.terms | LIGHT
    passage = next((passage for passage in (*inquiry.nearest, *inquiry.facts) if passage.statement.values), None)
    if not passage or evidence.mass(claim.words - familiar) > 1:
        return None
    return reasons.CALCULATED.given(claim, passage, working="; ".join(filter(None, workings)))
