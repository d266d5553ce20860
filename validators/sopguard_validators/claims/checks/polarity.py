"""A sentence that repeats a rule or a yes-or-no field must not turn it round."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import LIGHT
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.records import Field, words_of
from sopguard_validators.claims.sentences import DENIAL, FINITE, Clause, union
from sopguard_validators.claims.shapes import Claim, Source

_QUALIFIED = frozenset({"condition", "postcondition", "only", "partial", "bound", "because", "but"})
_TURNING = DENIAL | {"opposite"}
_MOST = 30


def check_polarity(inquiry: Inquiry) -> Claim | None:
    for clause in () if inquiry.cues & _QUALIFIED else inquiry.sentence.asserted[:_MOST]:
        if _is_plain(clause) and (source := _opposite_rule(inquiry, clause) or _opposite_flag(inquiry, clause)):
            return reasons.CONTRADICTED.given(inquiry.sentence, source)
    return None


def _is_plain(clause: Clause) -> bool:
    """Two negations may or may not cancel."""
    return sum(bool(token.cues & _TURNING) for token in clause.tokens) <= 1


def _opposite_rule(inquiry: Inquiry, clause: Clause) -> Source | None:
    """A rule with nearly the same words and the other sign, where no such rule has the same sign."""
    if clause.cues & {"colon", "past", "now"} or inquiry.line.lead_ins:
        return None
    opposite = None
    for passage in (near for near in inquiry.nearest if 3 * len(near.terms & clause.terms) >= len(clause.terms) > 1):
        for rule in passage.sentence.asserted[:_MOST]:
            shared = len(rule.terms & clause.terms)
            if shared < 2 or 3 * shared < 2 * len(clause.terms):
                continue
            if rule.is_denied == clause.is_denied:
                return None
            denied = rule if rule.is_denied else clause
            is_same = 3 * shared >= 2 * len(rule.terms) and rule.values == clause.values
            is_same = is_same and next(token.term for token in clause.tokens if token.term) in rule.terms
            if is_same and _is_absolute(passage, rule) and _denied_term(denied) in rule.terms & clause.terms:
                opposite = opposite or passage.source
    return opposite


def _is_absolute(passage: Passage, rule: Clause) -> bool:
    is_unqualified = not passage.lead_in or passage.lead_in.text.startswith("#")
    return is_unqualified and _is_plain(rule) and not passage.sentence.cues & _QUALIFIED


def _denied_term(clause: Clause) -> str:
    """The first word from the negation on, or else the last before it."""
    start = next(index for index, token in enumerate(clause.tokens) if token.cues & _TURNING)
    return next(token.term for token in (*clause.tokens[start:], *reversed(clause.tokens)) if token.term)


def _opposite_flag(inquiry: Inquiry, clause: Clause) -> Source | None:
    says_whether = clause.cues & (FINITE | _TURNING | {"assent"}) or "include" in clause.terms
    if inquiry.supposes(clause) or not says_whether or any(v.kind in ("money", "percent") for v in clause.values):
        return None
    flags = [
        field
        for field in inquiry.evidence.fields_with(clause.terms)
        if isinstance(field.raw, bool) or field.raw in ("yes", "no")
        if field.named and field.named <= clause.terms and inquiry.is_about(field.record)
    ]
    if not flags or any(_is_off(inquiry, field) == clause.is_denied for field in flags):
        return None
    record = flags[0].record
    if clause.is_denied and _denied_term(clause) not in flags[0].named | {"include", "buy"}:
        return None
    own = union(field.words.terms for field in record.fields[:_MOST]) | flags[0].named
    return record.source if clause.terms <= own | {"buy", "include"} | LIGHT - {"available"} else None


def _is_off(inquiry: Inquiry, flag: Field) -> bool:
    """`"is_closed": true` denies "open"."""
    return (flag.raw in (False, "no")) != bool(words_of(flag.key, inquiry.evidence.spoken).cues & _TURNING)
