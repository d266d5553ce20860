"""A claim that follows a passage must not say of everything what the passage says of some things."""

from itertools import pairwise

from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.evidence import Place
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import Clause


def check_scope(inquiry: Inquiry) -> Claim | None:
    if inquiry.assertion.sentence_cues & {"hedge", "partial", "exception"}:
        return None
    for clause in inquiry.claim.clauses:
        if clause.is_condition or "negation" in clause.cues:
            continue
        places = [place for place in inquiry.counterparts(clause) if not place.passage.is_case]
        widened = [place for place in places if _widens(inquiry, clause, place)]
        if widened and not any("universal" in place.clause.cues for place in places) and places[0] in widened:
            return reasons.WIDENED_SCOPE.given(inquiry.claim, widened[0].passage)
    return None


def _widens(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    passage, theirs = place
    if len(clause.terms & passage.terms) < 2 or not inquiry.follows(clause, passage.terms, 0.55):
        return False
    if "universal" in clause.cues and "universal" not in passage.statement.cues:
        left_out = theirs.terms - inquiry.answer_terms
        same_language = passage.statement.language == inquiry.claim.language
        return bool(theirs.cues & {"partial", "only", "hedge"} or (left_out and not ("negation" in theirs.cues) and same_language))
    if "partial" in theirs.cues and inquiry.follows(clause, passage.terms, 0.75) and not inquiry.claim.cues & {"condition", "only"}:
        return not theirs.terms & inquiry.case_terms
    return _adds_to_list(inquiry, clause, place)


def _adds_to_list(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """ "Landlines and mobiles", where the source has only landlines and is otherwise copied."""
    added = clause.words - place.passage.terms
    if not 1 <= len(added) <= 2 or len(clause.words - added) < 3 or not place.clause.words <= inquiry.assertion.sentence:
        return False
    for joint, token in pairwise(clause.tokens):
        if token.term in added and joint.cues & {"and", "or"}:
            return not any(len(passage.terms & clause.terms) > 1 for passage in inquiry.evidence.having(token.term))
    return False
