"""A claim that follows a passage must not say of everything what the passage says of some things."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import Clause, content, cues_of, union


def check_scope(inquiry: Inquiry) -> Claim | None:
    if inquiry.sentence.cues & {"hedge", "partial", "exception"}:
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
    if len(clause.about & passage.terms) < 2 or not clause.terms & passage.terms:
        return False
    if "universal" in clause.cues and "universal" not in passage.statement.cues:
        is_limited = theirs.cues & {"partial", "only", "hedge"} and inquiry.follows(clause, passage.terms, 0.55)
        return bool(is_limited) or _drops_limit(inquiry, clause, place)
    if len(clause.terms & passage.terms) < 2 or not inquiry.follows(clause, passage.terms, 0.55):
        return False
    if "partial" in theirs.cues and not inquiry.claim.cues & {"condition", "only"}:
        return (
            _drops_partial(clause, theirs)
            and inquiry.follows(clause, passage.terms, 0.75)
            and not theirs.terms & inquiry.case_terms
        )
    return _adds_to_list(inquiry, clause, place)


def _drops_limit(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """ "In every room" for "in the baby room": the source is followed but for a few words, which "every" replaces."""
    passage, theirs = place
    if "negation" in theirs.cues or passage.statement.language != inquiry.claim.language:
        return False
    at = next(index for index, token in enumerate(clause.tokens) if "universal" in token.cues)
    rest = clause.tokens[at + 1 :]
    # "Everything that is on it" has a limit of its own, and "every three months" is a rate.
    if not content(rest) or "this" in rest[0].cues or content(rest)[0].value:
        return False
    topic = clause.terms - {token.term for token in content(rest)[:3]} or clause.terms
    if inquiry.evidence.share(topic, passage.terms) < 0.5 or passage.statement.cues & {"regardless"}:
        return False
    left_out = inquiry.evidence.mass(theirs.terms - inquiry.sentence.terms)
    return 0 < left_out <= 5 and not theirs.terms <= inquiry.answer.terms


def _drops_partial(clause: Clause, theirs: Clause) -> bool:
    """Whether the claim speaks of the very thing of which the source says "some" or "selected"."""
    at = next(index for index, token in enumerate(theirs.tokens) if "partial" in token.cues)
    limited = {token.term for token in content(theirs.tokens[at : at + 4])}
    return bool(limited) and limited <= clause.words and "article" not in cues_of(theirs.tokens[max(at - 1, 0) : at])


def _adds_to_list(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """ "Landlines and mobiles", where the source has only landlines and is otherwise copied."""
    denied = union(negated for theirs in place.passage.statement.clauses for negated in theirs.negations)
    left_out = denied - place.clause.terms if not clause.negations else frozenset()
    added = clause.words - (place.passage.terms - left_out)
    if not 1 <= len(added) <= 2 or len(place.clause.words) < 3 or not place.clause.terms <= clause.terms:
        return False
    for before, joint, token in zip(clause.tokens, clause.tokens[1:], clause.tokens[2:], strict=False):
        if token.term in added and joint.cues & {"and", "or"} and before.term in place.clause.words:
            if token.term in left_out or "only" in place.clause.cues - clause.cues:
                return True
            return not any(len(passage.terms & clause.terms) > 1 for passage in inquiry.evidence.having(token.term))
    return False
