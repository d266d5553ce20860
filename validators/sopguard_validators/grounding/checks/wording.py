"""A claim that follows a passage closely must keep its polarity, its conditions, its scope and its subject."""

from collections.abc import Iterator
from itertools import pairwise

from sopguard_validators.findings import quote
from sopguard_validators.grounding import reasons
from sopguard_validators.grounding.evidence import Passage, Place
from sopguard_validators.grounding.inquiry import Inquiry
from sopguard_validators.grounding.shapes import Claim
from sopguard_validators.grounding.statements import CONDITIONAL, Clause, content, union

_QUALIFYING = CONDITIONAL | {"hedge", "only", "partial"}


def _main_clauses(inquiry: Inquiry) -> Iterator[Clause]:
    return (clause for clause in inquiry.claim.clauses if not clause.is_condition and "regardless" not in clause.cues)


def _about(clause: Clause) -> frozenset[str]:
    """A price is a charge, whether or not the word is used."""
    priced = any(value.kind == "money" and value.amount for value in clause.values) and "bound" not in clause.cues
    return clause.terms | {"charge"} if priced else clause.terms


def polarity_agrees(ours: Clause, theirs: Clause) -> bool | None:
    """None if either negates something that the other does not mention, since that may be its opposite."""
    counts = []
    for one, other in ((ours, theirs), (theirs, ours)):
        if any(negated.isdisjoint(_about(other)) for negated in one.negations):
            return None
        counts.append(len(one.negations))
    return counts[0] % 2 == counts[1] % 2 or all(counts)


def check_polarity(inquiry: Inquiry) -> Claim | None:
    share = inquiry.evidence.share
    for clause in _main_clauses(inquiry):
        places = inquiry.counterparts(clause)
        if not places or any(polarity_agrees(clause, place.clause) is not False for place in places):
            continue
        passage, theirs = places[0]
        if theirs.is_condition or any(other.is_condition for other in inquiry.claim.clauses):
            continue
        if passage.is_record:
            flipped = bool(theirs.negations or clause.negations) and share(theirs.words, clause.words) >= 0.5
            flipped = flipped and not theirs.values and "modal" not in clause.cues
        else:
            limited = (clause.cues ^ theirs.cues) & {"bound", "only"} or passage.statement.cues & CONDITIONAL
            ours_found = share(clause.words, _about(theirs) | theirs.context)
            theirs_found = share(theirs.words, _about(clause) | inquiry.assertion.sentence | clause.context)
            flipped = ours_found >= 0.7 and theirs_found >= 0.55 and len(clause.words | clause.context) >= 2
            flipped = flipped and not (limited and (clause.negations and "opposite" not in clause.cues or passage.statement.cues & CONDITIONAL or "bound" in theirs.cues))
        if flipped and not any(
            polarity_agrees(clause, other.clause) and clause.words & theirs.words <= other.clause.words | other.clause.context and other.clause.words & clause.words
            for other in inquiry.places
            if not other.passage.is_record
        ):
            return reasons.CONTRADICTED.given(inquiry.claim, passage)
    return None


def _followed(inquiry: Inquiry, clause: Clause) -> list[Place]:
    """The policy clauses that a clause restates. Empty unless every close one is policy."""
    places = inquiry.counterparts(clause)
    if len(clause.terms) < 2 or any(place.passage.is_case for place in places):
        return []
    return [place for place in places if inquiry.evidence.share(clause.terms, place.passage.terms) >= 0.6]


def check_condition(inquiry: Inquiry) -> Claim | None:
    for clause in _main_clauses(inquiry):
        dropped = [(place, _dropped(inquiry, clause, place)) for place in _followed(inquiry, clause)]
        if dropped and all(condition for _, condition in dropped):
            (passage, _), condition = dropped[0]
            assert condition
            text = passage.statement.text[condition.tokens[0].start : condition.tokens[-1].end]
            return reasons.DROPPED_CONDITION.given(inquiry.claim, passage, condition=quote(text.strip(",， ")))
    return None


def _dropped(inquiry: Inquiry, clause: Clause, place: Place) -> Clause | None:
    """A condition of the source clause that the answer neither repeats nor has the facts to meet."""
    evidence = inquiry.evidence
    passage, theirs = place
    if theirs.is_condition or polarity_agrees(clause, theirs) is False or "negation" in clause.cues - theirs.cues:
        return None
    if evidence.share(theirs.terms, inquiry.assertion.sentence) < 0.4:
        return None
    clauses = passage.statement.clauses
    position = clauses.index(theirs)
    for index, condition in enumerate(clauses):
        if not condition.is_condition or (index and abs(index - position) > 1) or "ask" in condition.words:
            continue
        terms = condition.terms - theirs.terms
        if not terms:
            continue
        waived = union(other.terms for other in inquiry.claim.clauses if "regardless" in other.cues)
        if waived:
            return condition
        if inquiry.assertion.sentence_cues & (CONDITIONAL | {"hedge"}) or evidence.share(terms, inquiry.answer_terms) >= 0.3:
            continue
        if not _is_met(inquiry, condition, terms):
            return condition
    return None


def _is_met(inquiry: Inquiry, condition: Clause, terms: frozenset[str]) -> bool:
    facts = [fact for passage in inquiry.evidence.case[:50] for fact in passage.statement.clauses]
    touching = [fact for fact in facts if fact.terms & terms]
    if touching:
        excepted = "exception" in condition.cues
        return any((bool(fact.negations) == bool(condition.negations)) != excepted or fact.values for fact in touching)
    return bool(condition.values) and any(fact.values for fact in facts)


def check_scope(inquiry: Inquiry) -> Claim | None:
    for clause in _main_clauses(inquiry):
        places = inquiry.counterparts(clause)
        if places and all(_widens(inquiry, clause, place) for place in places):
            return reasons.WIDENED_SCOPE.given(inquiry.claim, places[0].passage)
    return None


def _widens(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    passage, theirs = place
    share = inquiry.evidence.share
    if passage.is_case or share(clause.terms, passage.terms) < 0.5 or len(clause.terms & passage.terms) < 2:
        return False
    if "negation" in clause.cues or inquiry.assertion.sentence_cues & (_QUALIFYING - {"only"}):
        return False
    left_out = theirs.words - inquiry.answer_terms
    if "universal" in clause.cues and "universal" not in passage.statement.cues:
        return bool(theirs.cues & {"partial", "only", "hedge"} or (left_out and not theirs.negations and passage.statement.language == inquiry.claim.language))
    if "partial" in theirs.cues and share(clause.terms, passage.terms) >= 0.75 and not inquiry.evidence.case:
        return True
    return _adds_to_list(inquiry, clause, place)


def _adds_to_list(inquiry: Inquiry, clause: Clause, place: Place) -> bool:
    """ "Landlines and mobiles", where the source has only landlines and is otherwise copied."""
    added = clause.words - place.passage.terms
    if len(added) != 1 or len(clause.words) < 4 or not place.clause.words <= inquiry.assertion.sentence:
        return False
    for joint, token in pairwise(clause.tokens):
        if token.term in added and joint.cues & {"and", "or"}:
            return not any(len(passage.terms & clause.terms) > 1 for passage in inquiry.evidence.having(token.term))
    return False


def check_subject(inquiry: Inquiry) -> Claim | None:
    """The claim copies a clause but for one word, which it takes from a like clause about something else."""
    for clause in _main_clauses(inquiry):
        places = inquiry.counterparts(clause)
        if reversal := next((place.passage for place in inquiry.places if _reverses(clause, place.passage)), None):
            if reversal is inquiry.nearest[0] and not any(_route(clause) <= _route(*p.statement.clauses) for p in inquiry.nearest):
                return reasons.CONTRADICTED.given(inquiry.claim, reversal)
        if any(clause.words <= place.clause.words | place.clause.context and not place.passage.is_record and clause.words & place.clause.words == clause.words for place in places):
            continue
        for place in places:
            if swapped := _swapped(inquiry, clause, place):
                return reasons.WRONG_SUBJECT.given(inquiry.claim, place.passage, subject=swapped)
    return None


def _route(*clauses: Clause) -> set[tuple[str, str]]:
    return {
        (way, token.term)
        for clause in clauses
        for before, token in pairwise(clause.tokens)
        for way in before.cues & {"from", "to"}
        if token.term
    }


def _reverses(clause: Clause, passage: Passage) -> bool:
    ours = _route(clause)
    turned = {("to" if way == "from" else "from", place) for way, place in ours}
    return len({way for way, _ in ours}) == 2 and len(turned & _route(*passage.statement.clauses)) >= 2


def _slots(clause: Clause) -> dict[str, tuple[str, str]]:
    """Each term's neighbours."""
    terms = ["", *(token.term or "#" for token in content(clause.tokens)), ""]
    return {term: (before, after) for before, term, after in zip(terms, terms[1:], terms[2:], strict=False)}


def _swapped(inquiry: Inquiry, clause: Clause, place: Place) -> str | None:
    passage, theirs = place
    if passage.is_record or len(clause.terms & theirs.terms) < 2 or polarity_agrees(clause, theirs) is False:
        return None
    strange = clause.words - theirs.words
    missing = theirs.words - clause.words
    if not 1 <= len(strange) <= 2 or len(clause.terms & theirs.terms) < len(strange) + 1:
        return None
    ours, slots = _slots(clause), _slots(theirs)
    for token in clause.tokens:
        if token.term not in strange or not token.term.isascii():
            continue
        replaced = [other for other in theirs.tokens if other.term in missing and slots[other.term] == ours[token.term]]
        if not replaced or token.term in inquiry.case_terms:
            continue
        if "name" in token.cues and "name" in replaced[0].cues and token.term not in passage.terms - passage.statement.terms:
            return inquiry.cite(token)
        for _, other in inquiry.places:
            if other is not theirs and token.term in other.words and _slots(other)[token.term] == ours[token.term]:
                return inquiry.cite(token)
    return None
