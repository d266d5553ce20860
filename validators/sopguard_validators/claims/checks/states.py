"""A claim must not put a record in another state, or give it a field of the record next to it."""

from itertools import permutations

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import RULED_OUT_BY, THINGS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.mood import UNREAL, is_past
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.statements import Clause

_STATIVE = frozenset({"is", "past", "perfect", "finite_past"})


def check_state(inquiry: Inquiry) -> Claim | None:
    records = [passage for passage in inquiry.facts if passage.is_record]
    for clause in inquiry.claim.clauses:
        state = _state(clause)
        if state not in RULED_OUT_BY or not records:
            continue
        closeness = {record: inquiry.evidence.mass(clause.terms & record.terms - {state}) for record in records}
        meant = [record for record in records if closeness[record] == max(closeness.values()) > 0]
        if meant and all(state not in record.affirmed and record.affirmed & RULED_OUT_BY[state] for record in meant):
            return reasons.CONTRADICTED.given(inquiry.claim, meant[0])
    return None


def _state(clause: Clause) -> str:
    """The first word after "is" or "has been", in a clause that says how things stand."""
    if clause.negations or clause.is_condition or clause.cues & UNREAL:
        return ""
    if not is_past(clause) and ("you" not in clause.cues or clause.values):
        return ""
    verb = next((index for index, token in enumerate(clause.tokens) if token.cues & _STATIVE), len(clause.tokens))
    return next((token.term for token in clause.tokens[verb:] if token.term), "")


def check_item(inquiry: Inquiry) -> Claim | None:
    records = {passage: _fields(passage) for passage in inquiry.nearest if passage.is_record}
    for clause in inquiry.claim.clauses:
        if clause.negations or clause.cues & {"and", "or"} or any(clause.words <= r.terms | THINGS for r in records):
            continue
        for one, other in permutations(records, 2):
            first = _taken_from(clause, records[one], records[other])
            second = _taken_from(clause, records[other], records[one])
            told = clause.terms & (one.affirmed | other.affirmed)
            if first and second and first.isdisjoint(second) and not any(told <= third.affirmed for third in records):
                return reasons.CONTRADICTED.given(inquiry.claim, one)
    return None


_Fields = dict[frozenset[str], frozenset[str]]
"""The terms of each field's value, by the terms of its key."""


def _fields(record: Passage) -> _Fields:
    fields = record.statement.clauses
    return {field.key: field.terms - field.key for field in fields if field.key and field.terms - field.key}


def _taken_from(clause: Clause, one: _Fields, other: _Fields) -> set[frozenset[str]]:
    """The keys that both records have, where the clause has the first one's value."""
    return {key for key in one.keys() & other.keys() if clause.terms & (one[key] - other[key])}
