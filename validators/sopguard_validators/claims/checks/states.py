"""A status must not be one that the record rules out."""

from itertools import takewhile

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import DONE_BY, LIGHT, RULED_OUT_BY
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.records import Field, words_of
from sopguard_validators.claims.sentences import DENIAL, FINITE, cues_in, terms_in, union
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.tokens import Token

_ADJECTIVES = frozenset({"pending", "transit", "ready", "activate"})
_STAGES = frozenset({"send", "ship", "transit", "deliver"})
_UNSURE = DENIAL | {"opposite", "universal", "other", "partial"}
_LONGEST_SUBJECT = 20


def check_state(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.sentence.facts if inquiry.evidence.fields else ():
        for index, token in enumerate(clause.tokens[1:_LONGEST_SUBJECT], 1):
            before = clause.tokens[:index]
            if not token.term or not _is_predicate(inquiry, token, before) or clause.cues & {"or", "only"}:
                continue
            # A reply may quote the status in the record's own language.
            states = words_of(inquiry.sentence.text[token.start : token.end], inquiry.evidence.spoken).terms
            state = token.term if "concept" in token.cues else min(states, default="")
            if field := _other_status(inquiry, state, before):
                return reasons.CONTRADICTED.given(inquiry.sentence, field.record.source)
    return None


def _is_predicate(inquiry: Inquiry, token: Token, before: list[Token]) -> bool:
    """As in "is pending", "has now been shipped" and "status: paid", but not "I have confirmed the details"."""
    if cues_in([*before, token]) & _UNSURE or "we" in cues_in(before[-3:]):
        return False
    links = cues_in(takewhile(lambda each: not each.term and not each.value, reversed(before)))
    is_state = "done" in token.cues or token.term in _ADJECTIVES or inquiry.case.is_uninflected or "already" in links
    return before[-1].term == "status" or (is_state and bool((links | cues_in(before[-2:])) & (FINITE | {"colon"})))


def _other_status(inquiry: Inquiry, state: str, before: list[Token]) -> Field | None:
    evidence, subject = inquiry.evidence, terms_in(before)
    ruled_out = RULED_OUT_BY.get(state, frozenset())
    if state in _STAGES - {"deliver"} and ("status" in subject or "now" in cues_in(before)):
        ruled_out |= {"deliver"}  # a delivered parcel was shipped, but that is not its status
    if not ruled_out or any(state in call.terms for call in evidence.writes):
        return None
    about = [field for field in evidence.fields_with([state, "status"]) if inquiry.is_about(field.record)]
    if inquiry.is_report and "already" in cues_in(before):
        about = [field for field in about if field.record in evidence.touched]
    if any(state in field.words.terms or (state in field.named and field.raw is True) for field in about):
        return None
    for field in about:
        is_other = "status" in field.named and field.words.terms & ruled_out and not field.is_denied
        if is_other and subject - (LIGHT - {"charge", "issue", "pay"}) <= _subject_of(inquiry, field):
            return None if state == "pay" and "pay" not in field.named else field
    return None


def _subject_of(inquiry: Inquiry, status: Field) -> frozenset[str]:
    """The words for the thing that has a status. A refund may be pending where its order is cancelled."""
    record = status.record
    names = (field.named | field.words.terms for field in record.fields[:_LONGEST_SUBJECT] if field.is_identifying)
    called = words_of(record.call, inquiry.evidence.spoken).terms - (DONE_BY.keys() - {"book", "order"})
    return union([status.named, record.named, called, *names])
