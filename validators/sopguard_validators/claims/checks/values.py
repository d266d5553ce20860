"""A value, an id or a contact must be in a source, or follow from one, or be the user's own, read back."""

import re

from sopguard_validators.claims import reasons
from sopguard_validators.claims.concepts import PERIOD_KEYS
from sopguard_validators.claims.dates import could_be_date, could_be_period, could_be_time
from sopguard_validators.claims.inquiry import Inquiry, Mention
from sopguard_validators.claims.operands import Operands
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.records import spaced
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.claims.sums import could_be_amount
from sopguard_validators.claims.values import CONTACTS, HOUR, Value, comparable, is_count, quantity, same
from sopguard_validators.contract.findings import quote
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.text.durations import can_be_unit
from sopguard_validators.text.fold import fold

_MOST_SEARCHES = 50
"""For one answer, which keeps its cost linear. Past that, a value is left open."""
_SERIAL = re.compile(r"[a-z]+([1-9]\d{3,10})")
_THOUSANDS_OR_DECIMALS = re.compile(r"\d\.\d{3}(?!\d)")


def check_values(inquiry: Inquiry, operands: Operands) -> Claim | None:
    for mention in inquiry.mentions:
        value = mention.value
        is_on_record = value.kind != "duration" and inquiry.evidence.in_fields.holding(value)  # the quickest look
        if _needs_no_source(inquiry, mention) or is_on_record:
            continue
        if is_read_back(inquiry, mention) or _is_known(inquiry, mention):
            continue
        if value.kind in CONTACTS:
            return reasons.UNKNOWN_CONTACT.given(inquiry.sentence, value=quote(mention.text))
        if not _could_follow(inquiry, mention, operands):
            return reasons.UNKNOWN_VALUE.given(inquiry.sentence, value=quote(mention.text))
    return None


def is_read_back(inquiry: Inquiry, mention: Mention) -> bool:
    """The user may have given only the day of a date."""
    said = inquiry.case.said_values
    return any(map(said.holding, (*_readings(mention), *(quantity(day) for _, _, day in mention.value.days))))


def has_ground_in_prose(inquiry: Inquiry, mention: Mention) -> bool:
    return is_read_back(inquiry, mention) or bool(inquiry.evidence.in_prose.holding(mention.value))


def _could_follow(inquiry: Inquiry, mention: Mention, operands: Operands) -> bool:
    value = mention.value
    operands.searches += 1
    if value.kind == "id" or (value.kind == "number" and mention.label & {"end", "number"}):  # "ending in 4412"
        return False
    if operands.searches > _MOST_SEARCHES or _is_rounded(inquiry, mention, operands):
        return True
    reckonings = {"date": could_be_date, "time": could_be_time, "duration": could_be_period}
    return reckonings.get(value.kind, could_be_amount)(value, inquiry, operands)


def _is_rounded(inquiry: Inquiry, mention: Mention, operands: Operands) -> bool:
    """As in "about $150" and "over $200" of a figure on record. A limit of the policy must be exact."""
    value, cues = mention.value, mention.clause.cues
    known = operands.recorded if cues & {"approximate", "bound"} else []
    known = known + operands.around(inquiry, value) if "approximate" in cues else known
    slack = HOUR / 2 if value.kind == "time" else value.amount / 10
    return any(comparable(value, other) and 0 < abs(other.amount - value.amount) <= slack for other in known)


def _is_known(inquiry: Inquiry, mention: Mention) -> bool:
    """A bare number in a record is a period only if its key says so, or names what the sentence is about."""
    evidence = inquiry.evidence
    if mention.value.kind != "duration":
        return any(map(evidence.knows, _readings(mention)))
    for field in evidence.in_fields.holding(mention.value):
        has_unit = any(map(can_be_unit, WORD.findall(fold(spaced(field.key))))) or field.named & PERIOD_KEYS
        if has_unit or not field.named or field.named & inquiry.terms or isinstance(field.raw, str):
            return True
    return any(_may_give_period(passage, mention.value, inquiry) for passage in evidence.passages_with(mention.value))


def _may_give_period(passage: Passage, period: Value, inquiry: Inquiry) -> bool:
    """A bare number may be one, but the "3 free bags" of another rule are no ground for "3 business days"."""
    is_related = period.unit != "workdays" or not passage.terms.isdisjoint(inquiry.terms) or "|" in passage.text
    return is_related or any(known.kind != "number" and same(period, known) for known in passage.values)


def _readings(mention: Mention) -> list[Value]:
    """The language of a short reply can be mistaken, and with it what the point in 22.000 means."""
    value = mention.value
    if value.kind == "id" and (digits := _SERIAL.fullmatch(value.label)):  # "Visa_9074831" for credit_card_9074831
        return [value, quantity(int(digits[1]))]
    if not _THOUSANDS_OR_DECIMALS.search(mention.text):
        return [value]
    return [value._replace(amount=value.amount * scale, written=value.written * scale) for scale in (1, 1e3, 1e-3)]


def _needs_no_source(inquiry: Inquiry, mention: Mention) -> bool:
    value = mention.value
    if value.kind == "number":
        is_year = 1900 < value.amount < 2100 and not mention.label & {"total", "price", "amount", "charge", "number"}
        return is_count(value) or (is_year and value.label != "")
    if value.kind in ("date", "time"):
        return mention.clause.mood == "asks"  # "Would May 21 suit you?"
    if value.kind == "duration":
        return mention.clause.mood == "asks" and not inquiry.sentence.is_question and value.amount <= 300
    return value.kind == "money" and value.amount == 0
