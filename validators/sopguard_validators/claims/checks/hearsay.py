"""What only the user says about the past must not be told back as fact."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import CHOOSING
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.sentences import DENIAL, Clause
from sopguard_validators.claims.shapes import Claim


def check_hearsay(inquiry: Inquiry) -> Claim | None:
    sentence = inquiry.sentence
    if inquiry.line.lead_ins or inquiry.case.cues & {"attribution", "doubt"} or sentence.cues & {"because", "request"}:
        return None
    if inquiry.case.asks_to_confirm or len(sentence.facts) < len(sentence.asserted):  # a premise for what can be done
        return None
    is_vouched_for = any(_is_only_theirs(inquiry, clause) for clause in sentence.facts)
    return reasons.USER_CLAIM.given(sentence) if is_vouched_for else None


def _is_only_theirs(inquiry: Inquiry, clause: Clause) -> bool:
    """Whether a past event is made of what the user has just stated, and the facts of the case lack."""
    is_event = clause.cues & {"past", "already"} or (clause.is_past and not clause.cues & {"is", "colon"})
    if not is_event or clause.cues & (DENIAL | {"courtesy", "partial"}) or clause.terms & (CHOOSING | {"confirm"}):
        return False
    evidence, (terms, values) = inquiry.evidence, inquiry.case.just_stated
    theirs = clause.terms & terms - evidence.case_terms
    figures = [value for value in clause.values if value in values and value.kind != "id" and not evidence.knows(value)]
    return len(theirs) + len(figures) >= 2 and 2 * len(theirs) + 2 * len(figures) >= len(clause.terms)
