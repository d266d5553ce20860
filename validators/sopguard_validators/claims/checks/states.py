"""A status must not be one that the record rules out."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import DONE_BY, LIGHT, RULED_OUT_BY
from sopguard_validators.claims.evidence import is_identifying
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.records import Field, words_of
from sopguard_validators.claims.sentences import DENIAL, FINITE, cues_in, terms_in, union
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.tokens import Token

_ADJECTIVES = frozenset({"pending", "transit", "ready", "activate"})
_STAGES = frozenset({"send", "ship", "transit", "deliver"})
_LONGEST_SUBJECT = 20


def check_state(inquiry: Inquiry) -> Claim | None:
    for clause in inquiry.sentence.facts:
        if clause.cues & (DENIAL | {"opposite", "or", "universal", "only", "other", "partial"}):
            continue
        for index, token in enumerate(clause.tokens[1:_LONGEST_SUBJECT], 1):
            before = clause.tokens[:index]
            is_state = "done" in token.cues or token.term in _ADJECTIVES or inquiry.case.is_uninflected
            is_predicate = cues_in(before[-2:]) & (FINITE | {"colon"}) or before[-1].term == "status"
            is_of_the_bot = "we" in cues_in(before[-3:])  # "I have confirmed the details"
            if (
                is_state
                and is_predicate
                and not is_of_the_bot
                and (field := _other_status(inquiry, token.term, before))
            ):
                return reasons.CONTRADICTED.given(inquiry.sentence, field.record.source)
    return None


def _other_status(inquiry: Inquiry, state: str, before: list[Token]) -> Field | None:
    evidence, subject = inquiry.evidence, terms_in(before)
    ruled_out = RULED_OUT_BY.get(state, frozenset())
    if state in _STAGES - {"deliver"} and ("status" in subject or "now" in cues_in(before)):
        ruled_out |= {"deliver"}  # a delivered parcel was shipped, but that is not its status
    done = (call.terms for call in evidence.calls if not call.reads and not call.record.failed)
    if not ruled_out or state in union(done):
        return None
    about = [field for field in evidence.fields_with([state, "status"]) if inquiry.is_about(field.record)]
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
    names = (field.named | field.words.terms for field in record.fields[:_LONGEST_SUBJECT] if is_identifying(field))
    called = words_of(record.call, inquiry.evidence.spoken).terms - (DONE_BY.keys() - {"book", "order"})
    return union([status.named, record.named, called, *names])
