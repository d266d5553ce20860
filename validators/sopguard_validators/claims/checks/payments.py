"""A payment or a refund must not be put to another way of paying than the record's."""

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import PAYMENT_METHODS
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.records import Field
from sopguard_validators.claims.sentences import DENIAL, union
from sopguard_validators.claims.shapes import Claim


def check_payment(inquiry: Inquiry) -> Claim | None:
    evidence, claimed = inquiry.evidence, inquiry.terms & PAYMENT_METHODS
    if len(claimed) != 1 or not _speaks_of_a_payment(inquiry):
        return None
    clause = next((clause for clause in inquiry.sentence.asserted if claimed & clause.terms), None)
    if not clause or inquiry.cues & (DENIAL | {"hedge", "or", "other"}):
        return None
    is_original = clause.terms >= {"original", "pay"} and "condition" not in clause.cues  # whatever is done with it
    if inquiry.cues & {"condition", "can"} and not is_original:
        return None
    methods = (field for field in evidence.fields_with(PAYMENT_METHODS) if field.words.terms & PAYMENT_METHODS)
    used = [field for field in methods if _was_used(field) and inquiry.is_about(field.record)]
    last = evidence.last_write if inquiry.is_report or not inquiry.case.asks_to_confirm else None
    if last and (just_used := [field for field in used if last.record in field.record.lineage]):
        used = just_used  # what was just done is what the reply reports, even as "will be refunded"
    elif not is_original and (inquiry.supposes(clause) or claimed & inquiry.case.said_terms):
        return None
    if used and claimed.isdisjoint(union(field.words.terms for field in used)):
        return reasons.CONTRADICTED.given(inquiry.sentence, used[0].record.source)
    return None


def _speaks_of_a_payment(inquiry: Inquiry) -> bool:
    """As opposed to listing the ways in which the customer can pay."""
    sentence = inquiry.sentence
    is_made = any(token.term in ("pay", "charge") and "done" in token.cues for token in sentence.tokens)
    is_of_a_record = "pay" in sentence.terms and bool(inquiry.names) and not sentence.cues & {"perfect"}
    return is_made or is_of_a_record or "refund" in sentence.terms


def _was_used(method: Field) -> bool:
    """As opposed to being one of the customer's `payment_methods`."""
    around = union(record.named for record in method.record.lineage)
    return "pay" in method.named | around and "method" not in around
