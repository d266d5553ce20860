"""The report of an action must give what its call returned, and not an older value or one that was only looked at."""

from collections.abc import Iterable, Sequence

from sopguard_validators.claims import reasons
from sopguard_validators.claims.checks.twins import is_told
from sopguard_validators.claims.checks.values import has_ground_in_prose
from sopguard_validators.claims.concepts import CHANGES, EARLIER, MONEY
from sopguard_validators.claims.inquiry import Inquiry, Mention
from sopguard_validators.claims.operands import first, is_pair
from sopguard_validators.claims.records import Field
from sopguard_validators.claims.sentences import Sentence, terms_in
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.values import Value, comparable, is_count, is_sum_of, same

_MOST = 12
_LONGEST_LABEL = 3
_MOVED = frozenset({"charge", "pay", "refund", "total"})
_LEFT = frozenset({"balance", "remain", "unit"})


def check_report(inquiry: Inquiry) -> Claim | None:
    sentence = inquiry.sentence
    is_item = bool(inquiry.line.lead_ins) or ("colon" in sentence.cues and len(sentence.terms) <= _LONGEST_LABEL)
    is_of_it = is_item or sentence.tells_deed or "now" in sentence.cues
    if not inquiry.is_report or not (is_of_it or sentence.terms & _MOVED):
        return None
    start = _start_of_the_new(sentence)
    for mention in inquiry.mentions[:_MOST]:
        value, own = mention.value, []
        if not mention.is_exact or mention.is_count or mention.label & EARLIER - {"original"}:
            continue
        if value.kind == "money":
            own = _amounts_instead(inquiry, mention)
        elif mention.start >= start and (is_of_it or value.kind in ("id", "number")):
            own = _values_instead(inquiry, mention)
        if own and not has_ground_in_prose(inquiry, mention):
            return reasons.misplaced(sentence, mention.text, own[-1])
    new = terms_in(token for token in sentence.tokens if token.start >= start)
    for clause, holders in inquiry.words_on_record if is_of_it else ():
        own = _fields_instead(inquiry, holders) if holders[0].words.terms <= new and not clause.terms & EARLIER else []
        if own and not is_told(inquiry, own, holders[0]):
            return reasons.misplaced(sentence, str(holders[0].raw), own[-1])
    return None


def _start_of_the_new(sentence: Sentence) -> int:
    """In "your stay on June 20 was moved to June 24", what comes before the "to" may be old."""
    verb = next((token for token in sentence.tokens if token.term in CHANGES - {"new", "original"}), None)
    if not verb:
        return 0
    after = (token.start for token in sentence.tokens if token.start > verb.start and token.cues & {"to", "colon"})
    return next(after, len(sentence.text))


def _values_instead(inquiry: Inquiry, mention: Mention) -> list[Field]:
    """None if the reply sets the new value beside the old. An item of a list stands for itself."""
    own = _fields_instead(inquiry, inquiry.evidence.in_fields.holding(mention.value))
    rivals = [known for field in own for known in field.words.values if comparable(mention.value, known)]
    told = [bool(inquiry.case.values.holding(rival)) for rival in rivals]
    is_beside = any(
        comparable(v, rival) and same(v, rival) for v in inquiry.sentence.values[:_MOST] for rival in rivals
    )
    stands_alone = bool(inquiry.line.lead_ins) and not inquiry.terms & EARLIER
    return [] if is_beside or all(told) or (any(told) and not stands_alone) else own


def _fields_instead(inquiry: Inquiry, holders: Sequence[Field]) -> list[Field]:
    """What the action's records have in the place where only others have a value."""
    evidence = inquiry.evidence
    places = {field.place for field in holders}
    if None in places or any(field.record in evidence.touched for field in holders):
        return []
    return [field for field in evidence.touched_fields if field.place in places]


def _amounts_instead(inquiry: Inquiry, mention: Mention) -> list[Field]:
    """The amounts that the call returned, if what was charged or refunded is none of them, nor follows from them."""
    value, clause, evidence = mention.value, mention.clause, inquiry.evidence
    holders = evidence.in_fields.holding(value)
    worked_out = {token.term for token in clause.tokens if "computed" in token.cues}
    is_moved = clause.terms & _MOVED - worked_out or worked_out == {"total"}  # and not "saved you a total of"
    is_other = clause.terms & _LEFT or "original" in mention.label or clause.cues & {"past", "already"} == {"past"}
    if not is_moved or is_other or value in inquiry.case.told_values:
        return []
    if any(field.record in evidence.touched for field in holders) or (value.amount % 1 and not holders):
        return []  # a figure with cents that `check_values` let pass is hardly a chance hit
    of_money = evidence.fields_with(MONEY | {"price"})
    priced = [
        field for field in of_money if field.value and comparable(value, field.value) and not is_count(field.value)
    ]
    own = [field for field in priced if field.record in evidence.returned]
    subjects = {field.record.subject for field in own}
    old_and_new = _amounts(field for field in priced if field.record.subject in subjects)
    rates = first((known for known in evidence.in_prose.holders if known.kind == "money"), _MOST)
    is_sum = is_sum_of(value, _amounts(own)) or any(is_sum_of(value, [rate]) for rate in rates)
    is_difference = is_pair(value.amount, (each.amount for each in old_and_new))
    return [] if is_sum or is_difference or len(old_and_new) == _MOST else own


def _amounts(fields: Iterable[Field]) -> list[Value]:
    return first((field.value for field in fields if field.value), _MOST)
