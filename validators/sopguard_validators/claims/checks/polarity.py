"""A claim that follows a passage closely must not say its opposite."""

from collections.abc import Sequence

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import ENDINGS, LIGHT, PAYMENTS, PERMITTING, THINGS
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import UNREAL
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import FINITE, Clause, content, cues_of, opening, union


def polarity_agrees(ours: Clause, theirs: Clause) -> bool | None:
    """None if either negates something that the other does not mention, since that may be its opposite."""
    for one, other in ((ours, theirs), (theirs, ours)):
        if any(negated.isdisjoint(_about(other)) and not _is_reworded(negated, other) for negated in one.negations):
            return None
    if bool(ours.negations) != bool(theirs.negations) and (ours.words ^ theirs.words) & ENDINGS:
        return None
    return bool(ours.negations) == bool(theirs.negations)


def _is_reworded(negated: frozenset[str], other: Clause) -> bool:
    """What is not included may well cost extra."""
    return negated <= PERMITTING and not other.values and other.words.isdisjoint(PAYMENTS | {"extra", "own", "require"})


def _about(clause: Clause) -> frozenset[str]:
    """A price is a charge, whether or not the word is used."""
    priced = any(value.kind == "money" and value.amount for value in clause.values) and "bound" not in clause.cues
    return clause.terms | {"charge"} if priced else clause.terms


def check_polarity(inquiry: Inquiry) -> Claim | None:
    conditions = [clause for clause in inquiry.claim.clauses if clause.is_condition]
    for clause in (clause for clause in inquiry.claim.clauses if not clause.is_condition):
        for place in inquiry.places:
            if polarity_agrees(clause, place.clause) is not False or not _holds_under(conditions, place):
                continue
            if place.passage.is_record:
                flipped = _flips_field(clause, place) and not _is_of_another_item(inquiry, clause, place)
            else:
                flipped = _flips_prose(inquiry, clause, place)
            if flipped and not any(_bears_out(inquiry, clause, place, other) for other in inquiry.places):
                return reasons.CONTRADICTED.given(inquiry.claim, place.passage)
    return None


def _holds_under(conditions: Sequence[Clause], place: Place) -> bool:
    """A claim with a condition may be stating an exception, unless the source speaks of the same circumstances."""
    passage = place.passage
    around = passage.terms | (passage.previous.terms if passage.previous else frozenset())
    plain = not any(clause.negations or clause.values or "exception" in clause.cues for clause in conditions)
    return plain and all(clause.terms <= around for clause in conditions) and not (conditions and passage.is_record)


def _flips_field(clause: Clause, place: Place) -> bool:
    field = place.clause
    if clause.cues & UNREAL or "bound" in clause.cues or any(value.amount for value in field.values):
        return False
    if "require" in clause.words - field.words:  # "it still needs booking"
        return False
    if any(is_switched_off(clause, other) for other in place.passage.statement.clauses):
        return False
    said = [token for token in field.tokens if token.term and "key" not in token.cues]
    if field.key and said and "concept" not in cues_of(said):  # free text, such as "fault: no display"
        return False
    named = field.words - LIGHT - {"activate", "ask"} or field.words
    return bool(named) and named <= clause.words and not (field.values and clause.values and not clause.values[0].soft)


def is_switched_off(clause: Clause, field: Clause) -> bool:
    """Whether a field bears out "roaming is blocked", as `"roaming": false` does."""
    thing = field.words - THINGS
    names_it = bool(thing) and thing <= clause.words - {"block"} and not field.values
    return names_it and "block" in clause.words and bool(field.negations) and not clause.negations


def _is_of_another_item(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """That the lamp has shipped says nothing of the shelf, which has the same field in a record of its own."""
    named = clause.terms - place.clause.terms
    alike = (fact for fact in inquiry.facts if any(field.key == place.clause.key for field in fact.statement.clauses))
    return bool(place.clause.key) and any(named & fact.affirmed > named & place.passage.affirmed for fact in alike)


def _flips_prose(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    theirs = place.clause
    if theirs.is_condition or len(clause.words | clause.context) < 2 or _is_limited(inquiry, clause, place):
        return False
    if _has_both_sides(clause, place):
        return False
    ours = _about(clause) | inquiry.sentence.terms | clause.context
    if any("name" in token.cues and token.term not in ours for token in theirs.tokens):
        return False
    subject = content(theirs.tokens)[:1]
    if subject and subject[0].term not in ours | inquiry.said.terms and (clause.negations or "it" in clause.cues):
        return False  # what holds for one thing may well be denied of another
    own = content(clause.tokens)[:1]
    if subject and own and subject[0].term in inquiry.sentence.terms - clause.about and own[0].term not in theirs.about:
        return False  # "adults pay, but children do not"
    if len(clause.words & _about(theirs)) < 2 and not clause.words <= _about(theirs) | theirs.context:
        return False
    return (
        inquiry.follows(clause, _about(theirs) | theirs.context, 0.65)
        and inquiry.evidence.share(theirs.words, ours | inquiry.answer.terms) >= 0.5
    )


def _has_both_sides(clause: Clause, place: Place) -> bool:
    """The sentence goes on to deny it too: "lunch costs £3 and is free for infants", "leaks and wear are excluded"."""
    clauses = place.passage.statement.clauses
    following = clauses[clauses.index(place.clause) + 1 :][:1]
    if not clause.negations or not following or not following[0].negations:
        return False
    shares_its_verb = "and" in opening(following[0].tokens) and not place.clause.cues & FINITE
    return shares_its_verb or bool(union(clause.negations) & union(following[0].negations))


def _is_limited(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """ "Returns within 30 days" and "no returns after that" agree, and so do a rule and a case outside it."""
    clauses = place.passage.statement.clauses
    at = clauses.index(place.clause)
    conditions = [other for other in clauses[max(at - 1, 0) : at + 2] if other.is_condition]
    if any("exception" in other.cues or not other.terms <= inquiry.claim.terms for other in conditions):
        return True
    ours, theirs = (
        {token.spelling for token in one.tokens if token.cues & {"bound", "only"}} for one in (clause, place.clause)
    )
    return (ours != theirs and bool(theirs or clause.negations)) or bool(clause.negations and "now" in clause.cues)


def _bears_out(inquiry: Inquiry, clause: Clause, against: Place, other: Place) -> bool:
    """Whether another source clause, as close to the claim, is on the claim's side."""
    if bool(clause.negations) != bool(other.clause.negations):
        return False
    same_point = bool(clause.words & against.clause.words & other.clause.words)
    if other.passage is against.passage and other.passage.is_record and not same_point:
        # "No parking is booked" denies the parking, which the record does too, and not the booking's number.
        is_label = not against.clause.words - against.clause.key
        return is_label and bool(clause.negations and other.clause.words) and other.clause.words <= clause.words
    theirs, ours = inquiry.affinity(clause, against.clause), inquiry.affinity(clause, other.clause)
    if other.passage is not against.passage and other.passage.is_record and against.passage.is_record:
        return ours >= theirs  # items of a list differ in little but their names
    return ours >= 0.9 * theirs if same_point or clause.negations else ours > theirs
