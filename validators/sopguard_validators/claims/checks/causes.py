"""Two facts side by side are not a cause and its effect."""

from collections.abc import Iterator

from sopguard_validators.claims import reasons
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import UNREAL, admitted_failure, is_about_case, is_hypothetical, is_past
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import CAUSAL, Clause, opening, union

_REASON_KEYS = frozenset({"reason", "fail", "reject", "message", "remark"})


def check_cause(inquiry: Inquiry) -> Claim | None:
    if admitted_failure(inquiry) or "doubt" in inquiry.sentence.cues:
        return None
    evidence = inquiry.evidence
    clauses = inquiry.claim.clauses
    happened = any(is_past(clause) or is_about_case(inquiry, clause) for clause in clauses)
    happened = happened or (inquiry.said.asks_why and bool(inquiry.facts) and not inquiry.claim.cues & UNREAL)
    for cause, effect in _links(inquiry):
        if any(_explains(inquiry, passage, cause, effect, happened) for passage in (*inquiry.nearest, *inquiry.facts)):
            continue
        known = union(passage.terms for passage in inquiry.nearest)
        if happened or (evidence.share(cause, known) > 0.7 and evidence.share(effect, known) > 0.7):
            return reasons.UNKNOWN_CAUSE.given(inquiry.claim)
    return None


def _links(inquiry: Inquiry) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """The terms of each cause that the claim gives, and of its effect."""
    clauses = inquiry.claim.clauses
    for index, clause in enumerate(clauses):
        if not clause.cues & CAUSAL or is_hypothetical(inquiry, clause):
            continue
        if clause.values and not clause.words and "because" in clause.cues:
            continue  # "the battery is down to 12%"
        if index == 0 and clause.tokens[0].start > 0 and "because" in opening(clause.tokens):
            continue  # it explains a part that is no claim, such as "I cannot say"
        others = (
            union(other.terms for other in (clauses[:index] or clauses[index + 1 :]))
            or (inquiry.previous or inquiry.said).terms
        )
        cause, effect = (others, clause.terms) if "therefore" in clause.cues else (clause.terms, others)
        if cause - effect and effect - cause:
            yield cause - effect, effect - cause


def _explains(
    inquiry: Inquiry, passage: Passage, cause: frozenset[str], effect: frozenset[str], happened: bool
) -> bool:
    statement = passage.statement
    if passage.is_record:
        return any(_gives_reason(inquiry, passage, field, cause) for field in statement.clauses)
    if passage.is_case:
        links = statement.cues & (CAUSAL | {"so", "bound"}) or "reason" in statement.words
        return bool(
            cause & passage.terms and (links or any(cause & c.terms and effect & c.terms for c in statement.clauses))
        )
    if happened and statement.cues & {"hedge"}:
        return False
    around = passage.terms | (passage.previous.terms if passage.previous and not happened else frozenset())
    if statement.language != inquiry.claim.language and not happened:
        return True
    if not cause & around or not (effect & around or statement.cues & CAUSAL):
        return False
    if not happened:
        return True
    # A firm rule explains an event once the facts of the case meet it.
    met = not inquiry.facts or bool(cause & inquiry.case_terms) or bool(statement.cues & CAUSAL)
    return (
        met
        and inquiry.evidence.share(cause, around) >= 0.3
        and inquiry.evidence.share(effect, around | inquiry.case_terms) >= 0.5
    )


def _gives_reason(inquiry: Inquiry, record: Passage, field: Clause, cause: frozenset[str]) -> bool:
    given = field.terms - field.key
    is_reason = bool(field.key & _REASON_KEYS or field.cues & CAUSAL)
    if is_reason or field.key == {"number"}:  # a code, which policy may spell out
        codes = given - field.words
        if any(codes & policy.terms and cause & policy.terms for policy in inquiry.policies):
            return True
    if "type" in field.key and "charge" in field.terms:  # what kind of charge it is, is what it is for
        return bool(cause & given)
    if not is_reason or not given:
        return False
    # A reason in other words, or in another language, is for a model to compare, unless the claim's is another field.
    return bool(cause & given) or ("reason" in field.key and not cause & (record.terms - field.terms))
