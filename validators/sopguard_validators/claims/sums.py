"""Whether an amount that no source gives could be a sum, a multiple or a share of those that they do.

A hit proves nothing, since enough sums reach any number. It only leaves the claim open.
"""

import re
from collections import defaultdict
from itertools import combinations, pairwise, permutations

from sopguard_validators.claims.concepts import MONEY, PERIOD_KEYS
from sopguard_validators.claims.dates import days_between
from sopguard_validators.claims.inquiry import Inquiry
from sopguard_validators.claims.operands import MOST_OPERANDS, Operands, first, is_pair
from sopguard_validators.claims.sentences import UNREAL
from sopguard_validators.claims.values import DAY, Value, comparable, is_count

_SIGN = re.compile(r"[-+×/−]|\bx\b|\s\*\s")
_FEW = 8
_WORKING = 3
"""A reply with this many amounts shows its working, so no step of it is hidden."""
_LARGEST_COUNT = 10_000


def could_be_amount(value: Value, inquiry: Inquiry, operands: Operands) -> bool:
    """A figure that is put as a result may take several steps. Any other, one step from what was said."""
    target, written = _cents(value), _left_side(value, inquiry)
    if not target or written == target:  # the first is too small to reckon with in hundredths
        return bool(target)
    is_result = written is None and _is_result(inquiry, operands)  # an equation hides no steps
    values = operands.around(inquiry, value)
    if is_result:
        values += [*_column_sums(operands), *_of_named_records(inquiry, operands), *operands.of_policy]
    figures = (each for each in values if comparable(value, each) and (each.kind == value.kind or not is_count(each)))
    amounts = first(cents for cents in map(_cents, figures) if cents != target)
    shown = first((_cents(each) for each in operands.shown if each.kind == value.kind and each != value), _FEW - 1)
    counts = _counts(inquiry, operands, values if is_result else [])
    shares = {each.amount / 100 for each in values if each.kind == "percent"} | {n / 100 for n in amounts if n < 100}
    factors = {*counts, *(base + sign * share for share in shares for base, sign in ((0, 1), (1, 1), (1, -1)))} - {0}
    before_factor = {round(target / factor) for factor in factors if factor % 1 or target % factor == 0}

    if any(round(amount * factor) == target for amount in amounts for factor in factors):
        return True
    if not before_factor.isdisjoint(_signed_sums(shown)) or (value.kind != "money" and _is_remainder(target, inquiry)):
        return True
    if value.kind == "percent":
        return is_result and any(
            abs(10_000 * part / whole - target) < 100 for part in amounts for whole in amounts if whole
        )
    if not is_result:
        is_supposed = value.kind == "measure" or not inquiry.cues.isdisjoint(UNREAL)
        return not before_factor.isdisjoint(_fares(inquiry, operands)) or (is_supposed and is_pair(target, amounts))
    parts = {round(amount * count) for amount in amounts for count in counts}
    if len(shown) < _WORKING - 1 and (operands.columns or inquiry.case.asks_for_sum):
        parts |= set(map(sum, combinations(amounts, 2)))
    is_split = any(round(target * count) in amounts for count in counts - {1})
    return is_split or is_pair(target, parts) or any(is_pair(each, amounts) for each in before_factor)


def _left_side(value: Value, inquiry: Inquiry) -> int | None:
    """The cents that "$171 + 2 × $25 =" comes to, if the sentence has no figures but those of such an equation."""
    text, values = inquiry.sentence.text, inquiry.sentence.values
    if not 3 <= len(values) <= _FEW or values[-1] != value or "=" not in text:
        return None
    tokens = [token for token in inquiry.sentence.tokens if token.value]
    *signs, last = (text[one.end : other.start].strip("* ") or "×" for one, other in pairwise(tokens))
    if last != "=" or not set(signs) <= set("+-x×") or _SIGN.search(text, 0, tokens[0].start):
        return None
    parts = [values[0].amount]
    for sign, figure in zip(signs, values[1:], strict=False):
        parts.append(figure.amount * (1 if sign == "+" else -1 if sign == "-" else parts.pop()))
    return abs(round(100 * sum(parts)))


def _is_result(inquiry: Inquiry, operands: Operands) -> bool:
    """An item of a list says for itself whether it is a sum, unless it is a bare figure."""
    words = inquiry.sentence if inquiry.sentence.terms else inquiry
    moved = MONEY - {"amount", "balance"} if operands.columns else frozenset({"extra", "remain"})
    if any(name.record.parent for name in inquiry.names):
        moved -= {"charge"}  # what a listed item costs is on record
    was_asked_for = inquiry.case.asks_for_sum and not inquiry.line.lead_ins
    return was_asked_for or "computed" in words.cues or not words.terms.isdisjoint(moved)


def _of_named_records(inquiry: Inquiry, operands: Operands) -> list[Value]:
    """A reply that names items of a list draws on the records that it names, and any other on all of them."""
    named = inquiry.case.named_records
    if not any(record.parent for record in named):
        return operands.recorded
    fields = (field for field in reversed(inquiry.evidence.fields) if not named.isdisjoint(field.record.lineage))
    return first((field.value for field in fields if field.value), 2 * MOST_OPERANDS)


def _column_sums(operands: Operands) -> list[Value]:
    columns = ([field.value.amount for field in column if field.value] for column in operands.columns)
    return first((Value("number", sum(column)) for column in columns if any(column)), _FEW)


def _fares(inquiry: Inquiry, operands: Operands) -> set[int]:
    """A journey's price is often given with no word of adding: one, two or all of its legs. An offer takes a rate."""
    prices = defaultdict(list)
    for field in inquiry.evidence.fields:
        is_price = not (field.named | field.record.named).isdisjoint(MONEY | {"price"})
        is_near = inquiry.is_about(field.record) or not inquiry.case.named_records.isdisjoint(field.record.lineage)
        if is_price and field.value and is_near:
            prices[field.record.name, field.key].append(_cents(field.value))
    legs = [each[-MOST_OPERANDS:] for each in prices.values()]
    rates = (rate for rate in (operands.of_policy if inquiry.cues & UNREAL else ()) if rate.kind == "money")
    return {*map(_cents, rates), *(n for each in legs for n in (*each, sum(each), *map(sum, combinations(each, 2))))}


def _counts(inquiry: Inquiry, operands: Operands, sizes: list[Value]) -> set[float]:
    """What a price may be multiplied by: the counts that were said, and the nights, guests and quantities on record."""
    case, evidence = inquiry.case, inquiry.evidence
    said = [each for each in (*operands.shown, *operands.spoken) if each.kind in ("number", "duration", "measure")]
    fields = evidence.fields_with(PERIOD_KEYS | {"quantity", "unit"} | case.terms & evidence.case_terms)
    recorded = [field.value for field in fields if field.value and field.value.kind == "number"]
    recorded += (each for each in operands.recorded if each.kind in ("duration", "measure") or is_count(each))
    counts = {1, *map(len, operands.columns), *days_between(operands.recorded, 4), *(each.written for each in said)}
    counts |= {each.amount / DAY for each in said if each.kind == "duration" and each.amount > DAY}
    counts.update(
        first((each.written for each in recorded if 0 < each.written < _LARGEST_COUNT and each.written % 1 == 0), _FEW)
    )
    # 26 kg where 23 are free, or 300 cards at a price for 100.
    pairs = permutations(
        first((each.written for each in sizes if each.kind in ("number", "measure") and each.written), 4), 2
    )
    counts |= {each for one, other in pairs if one > other for each in (one - other, one / other) if each % 1 == 0}
    return {count for count in counts if 0 < count < _LARGEST_COUNT}


def _is_remainder(target: int, inquiry: Inquiry) -> bool:
    """What was used, or is left, is the difference of two readings in one record."""
    records = [record for record in inquiry.evidence.records if len(record.lineage) <= 2][-_FEW:]
    readings = ({_cents(field.value) for field in record.fields if field.value} for record in records)
    return any(reading + target in each for each in readings for reading in each)


def _signed_sums(amounts: list[int]) -> set[int]:
    totals = {0}
    for amount in amounts:
        totals |= {total + sign * amount for total in totals for sign in (1, -1)}
    return totals - {0}


def _cents(value: Value) -> int:
    return round(value.amount * 100)
