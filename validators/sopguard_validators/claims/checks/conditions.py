"""A claim that follows a rule must keep the rule's conditions, unless the facts of the case meet them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.polarity import polarity_agrees
from sopguard_validators.claims.concepts import GROUPS, LIGHT
from sopguard_validators.claims.evidence import Place
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import UNREAL
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import CONDITIONAL, Clause, body, cues_of, opening, union
from sopguard_validators.claims.tokens import Token
from sopguard_validators.claims.values import Value, comparable
from sopguard_validators.contract.findings import quote

_MEASURABLE = ("number", "money", "measure", "duration")


def check_condition(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.claim.clauses:
        if clause.is_condition or clause.cues & {"regardless", "advice"} or len(clause.terms) < 2:
            continue
        if _reads_out_a_fact(inquiry, clause):
            continue
        places = [place for place in inquiry.counterparts(clause) if polarity_agrees(clause, place.clause) is not False]
        places = _waivers(inquiry, clause) or places
        dropped = [_dropped(inquiry, clause, place) for place in places]
        if dropped and dropped[0] and all(dropped):
            passage, tokens = places[0].passage, dropped[0].tokens
            text = passage.statement.text[tokens[0].start : tokens[-1].end].strip(",， ")
            return reasons.DROPPED_CONDITION.given(inquiry.claim, passage, condition=quote(text))
    return None


def _reads_out_a_fact(inquiry: Inquiry, clause: Clause) -> bool:
    """ "The account is locked" needs no condition of the rule on locking, if the record says that it is."""
    known = inquiry.evidence.known(clause.terms)
    states = not clause.negations and not clause.cues & UNREAL
    return states and any(known <= fact.terms and known & fact.affirmed for fact in inquiry.facts)


def _waivers(inquiry: Inquiry, clause: Clause) -> list[Place]:
    """Where a claim says "free", its rule is the clause that does, even if the one with the price is worded closer."""
    rules = {place.passage for place in inquiry.counterparts(clause)} if is_free(clause) else set()
    return [place for place in inquiry.places if place.passage in rules and is_free(place.clause)]


def is_free(clause: Clause) -> bool:
    return not union(clause.negations).isdisjoint({"charge", "pay"})


def _dropped(inquiry: Inquiry, clause: Clause, place: Place) -> Clause | None:
    passage, theirs = place
    if is_free(theirs) and not clause.negations and clause.values:
        return None  # "runs daily and is free if booked": the condition is on what the claim leaves out
    both_free = is_free(clause) and is_free(theirs)
    if passage.is_case or ("negation" in clause.cues - theirs.cues and not both_free):
        return None
    if (
        not inquiry.follows(clause, passage.terms, 0.6)
        or inquiry.evidence.share(theirs.terms, inquiry.sentence.terms) < 0.35
    ):
        return None
    waives = "regardless" in inquiry.claim.cues
    for condition, terms in conditions_of(clause, place, waives):
        if not terms or "ask" in condition.words:  # "if the customer asks" tells the bot when to speak
            continue
        figures = {value.key for value in condition.values if not value.soft}
        if waives and not (figures and figures <= inquiry.answer.terms):
            return condition
        if inquiry.speaks_as(passage) and _is_refuted(inquiry, condition, terms, figures):
            return condition
        if not _is_kept(inquiry, place, condition, terms, figures) and not _is_met(inquiry, condition, terms):
            return condition
    return None


def conditions_of(clause: Clause, place: Place, with_deadlines: bool) -> Iterator[tuple[Clause, frozenset[str]]]:
    """What governs a source clause, with the terms that it adds: a clause beside it, a named group, an "only"."""
    clauses = place.passage.statement.clauses
    at = clauses.index(place.clause)
    for index in dict.fromkeys((0, max(at - 1, 0), min(at + 1, len(clauses) - 1))):
        first, last = sorted((index, at))
        apart = any(opening(between.tokens) & {"stop", "but"} for between in clauses[first + 1 : last + 1])
        is_question = index and "ask" in {token.term for token in clauses[index - 1].tokens[-2:]}  # "ask if"
        # In "A if B, and C", B belongs to A.
        is_anothers = 0 < index < at and "and" in opening(place.clause.tokens)
        points_back = "this" in clauses[index].cues and len(clauses[index].terms) < 2  # "during that period"
        if clauses[index].is_condition and not (apart or is_question or is_anothers or points_back):
            yield clauses[index], clauses[index].terms - place.clause.terms
    yield from _branch(place.clause, clauses[at + 1 : at + 2])
    names_one_group = "name" not in clause.cues and "or" not in place.clause.cues
    for one, other in pairwise(place.clause.tokens if names_one_group else ()):
        if "name" in one.cues and other.term in GROUPS and not _is_one_of_several(place.clause, one):
            yield Clause((one, other)), frozenset({one.term}) - clause.terms
    for index, token in enumerate(place.clause.tokens):
        if "only" in token.cues or (with_deadlines and "at_most" in token.cues):
            limit = Clause(place.clause.tokens[index:])
            if "only" in token.cues or limit.values:
                yield limit, limit.terms - clause.terms


def _branch(rule: Clause, following: Sequence[Clause]) -> Iterator[tuple[Clause, frozenset[str]]]:
    """In "free with 24 hours' notice; otherwise $50", only what follows shows that the figure is a condition."""
    for other in following:
        is_otherwise = "otherwise" in other.cues or "lack" in cues_of(body(other.tokens)[:1])
        if is_otherwise and is_free(rule) and rule.values and other.values:
            limit = Clause([token for token, _ in rule.valued[:1]])
            yield limit, limit.terms


def _is_one_of_several(clause: Clause, name: Token) -> bool:
    return any(token is name and "and" in before.cues for before, token in pairwise(clause.tokens))


def _is_refuted(inquiry: Inquiry, condition: Clause, terms: frozenset[str], figures: set[str]) -> bool:
    """The record says no to the very thing that the answer is silent on. No other "if" makes up for that."""
    if condition.negations or "exception" in condition.cues or figures & inquiry.reply.terms:
        return False
    denied = (field.words & terms for field in inquiry.fields if field.negations and not field.values)
    return any(words - LIGHT and words.isdisjoint(inquiry.reply.terms) for words in denied)


def _is_kept(inquiry: Inquiry, place: Place, condition: Clause, terms: frozenset[str], figures: set[str]) -> bool:
    """Whether the answer has the condition in any words, or the question was about that very condition."""
    cues, share = inquiry.sentence.cues, inquiry.evidence.share
    if "hedge" in cues - place.clause.cues or (figures and "total" in cues):
        return True
    if figures and not figures & inquiry.answer.terms:  # a figure cannot be put in other words
        own = [clause for clause in inquiry.claim.clauses if clause.is_condition]
        return bool(cues & CONDITIONAL) and not (own and all(clause.words <= condition.words for clause in own))
    supposed = any(_describes(inquiry, clause, condition, terms) for clause in inquiry.said.clauses)
    names = {token.term for token in condition.tokens if "name" in token.cues}
    repeated = share(terms, inquiry.answer.terms) >= 0.3 and names <= inquiry.answer.terms
    return supposed or repeated or bool(cues & (CONDITIONAL | {"only"}))


def _describes(inquiry: Inquiry, said: Clause, condition: Clause, terms: frozenset[str]) -> bool:
    """A rule for damaged goods answers "what if it is damaged?", and "mine is damaged", without repeating itself."""
    share = inquiry.evidence.share(terms, said.terms)
    if said.is_condition or not condition.cues & (CONDITIONAL | {"only"}):
        return share >= 0.3
    return share >= 0.5 and bool(said.negations) == bool(condition.negations) and "exception" not in condition.cues


def _is_met(inquiry: Inquiry, condition: Clause, terms: frozenset[str]) -> bool:
    """Whether the facts of the case may meet it. Only a fact that speaks against it, or none at all, says no."""
    if _is_shown_met(inquiry, condition):
        return True
    touching = [field for field in inquiry.fields if field.terms & terms]
    if limit := next((value for value in condition.values if value.kind in _MEASURABLE), None):
        totals = [field for field in inquiry.fields if "total" in field.cues or field.words & {"amount", "charge"}]
        return _reaches(condition, limit, touching or (totals if limit.kind == "money" else []))
    if names := {token.term for token in condition.tokens if "name" in token.cues}:
        return bool(names & inquiry.case_terms)
    if inquiry.evidence.share(terms, inquiry.case_terms) < 0.4:
        return False
    wants_negated = bool(condition.negations) != ("exception" in condition.cues)
    return all(field.values or bool(field.negations) == wants_negated for field in touching)


def _is_shown_met(inquiry: Inquiry, condition: Clause) -> bool:
    """Whether the answer sets the customer's own figure, which is on record, against the limit: "you scored 78"."""
    for clause in inquiry.answer.clauses:
        on_record = any(place.passage.is_case for value in clause.values for place in inquiry.evidence.holding(value))
        limits = [limit for limit in condition.values if any(comparable(limit, value) for value in clause.values)]
        if on_record and limits and clause.words & condition.words and _reaches(condition, limits[0], [clause]):
            return True
    return False


def _reaches(condition: Clause, limit: Value, fields: Sequence[Clause]) -> bool:
    """Whether a figure on record is on the right side of the limit. With no clock, any date may be."""
    values = [value for field in fields for value in field.values]
    gaps = [
        value.written - limit.written if value.kind == "number" else value.amount - limit.amount
        for value in values
        if value.kind in (limit.kind, "number")
    ]
    if not gaps:
        return limit.kind == "duration" and any(value.kind == "date" for value in values)
    return min(gaps) <= 0 if "at_most" in condition.cues else max(gaps) >= 0
